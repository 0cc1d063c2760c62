#include "fuzz/learn/ties.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "fuzz/learn/moves.h"

namespace opfuzz {
namespace {

constexpr int kProbesForTripling = 1500;
constexpr int kProbesForOtherSteps = 200;
constexpr int kMostRounds = 3;

// Reads the symbols off the moves of one example. Each move that scales its cells is a factor of
// them, and so equal sizes, halves and products all come out alike.
class Reader {
 public:
  Reader(const Sketch& example, const Examiner& examiner)
      : examiner_(examiner), ties_{example, example.cells(examiner.signature), {}, {}} {
    for (size_t c = 0; c < ties_.cells.size(); ++c) {
      ties_.terms.push_back({.coefficient = value_of(c)});
      positive_ |= value_of(c) > 0 ? only(c) : 0;
      all_ |= only(c);
    }
  }

  Ties read() && {
    std::vector<Move> moves;
    // Tripling outruns the room that a size of 2 leaves. Doubling keeps a power of two.
    collect({3, 0}, positive_, kProbesForTripling, moves);
    collect({2, 0}, positive_, kProbesForOtherSteps, moves);
    std::ranges::stable_sort(moves, std::greater(), [](Move move) { return std::popcount(move); });
    const std::vector<Move> slacks = take_slacks(moves);
    for (const Move move : moves) add_factor(move);
    for (const Move move : slacks) add_slack(move);

    const Move rest = all_ & ~covered_;
    moves.clear();
    collect({1, 1}, rest, kProbesForOtherSteps, moves);
    Move placed = 0;
    for (const Move move : moves) {
      if ((move & placed) == 0) add_shifted(move);
      placed |= move;
    }
    // A cell that cannot grow may still be able to shrink.
    for_cells(rest, [&](size_t c) {
      if (ties_.terms[c].factors.empty()) add_shifted(only(c));
    });
    for_cells(with_slack_, [&](size_t c) { try_sum(c); });
    return std::move(ties_);
  }

 private:
  int64_t value_of(size_t cell) const { return ties_.example.get(ties_.cells[cell]); }

  template <class Visit>
  void for_cells(Move move, Visit visit) const {
    for (; move != 0; move &= move - 1) visit(static_cast<size_t>(std::countr_zero(move)));
  }

  MoveSearch search(MoveSearch::Step step, Move movable, int budget) const {
    return {ties_.example, ties_.cells, examiner_, step, movable, budget};
  }

  void collect(MoveSearch::Step step, Move movable, int budget, std::vector<Move>& moves) {
    MoveSearch searcher = search(step, movable, budget);
    // The cheap search goes first for all cells, so that one constant cannot use up the budget.
    for (const bool follow_messages : {false, true}) {
      for_cells(movable & ~covered_, [&](size_t seed) {
        if (follow_messages && holds_cell(covered_, seed)) return;
        const Move move = searcher.smallest_with(seed, follow_messages);
        if (move != 0 && std::ranges::count(moves, move) == 0) moves.push_back(move);
        covered_ |= move;
      });
    }
  }

  // A move within a larger one is another factor, unless its cells may also grow by just 1.
  std::vector<Move> take_slacks(std::vector<Move>& moves) {
    MoveSearch by_one = search({1, 1}, all_, kProbesForOtherSteps);
    std::vector<Move> slacks;
    for (const Move move : moves) {
      const auto contains = [&](Move other) { return other != move && (other & move) == move; };
      if ((move & with_slack_) != 0 || std::ranges::none_of(moves, contains) ||
          !by_one.allows(move))
        continue;
      slacks.push_back(move);
      with_slack_ |= move;
    }
    std::erase_if(moves, [&](Move move) { return std::ranges::count(slacks, move) > 0; });
    return slacks;
  }

  size_t add_symbol(int64_t value) {
    ties_.values.push_back(value);
    return ties_.values.size() - 1;
  }

  void add_factor(Move move) {
    int64_t value = 0;
    for_cells(move & ~with_slack_,
              [&](size_t c) { value = std::gcd(value, ties_.terms[c].coefficient); });
    const size_t symbol = add_symbol(std::max<int64_t>(value, 1));
    for_cells(move, [&](size_t c) {
      Term& term = ties_.terms[c];
      term.factors.push_back(symbol);
      term.coefficient = std::max<int64_t>(term.coefficient / ties_.values[symbol], 1);
    });
  }

  // An operator that checks nothing takes an argument that is too large, but was not meant to.
  void add_slack(Move move) {
    const auto symbol = examiner_.is_unchecked ? std::nullopt : std::optional(add_symbol(0));
    for_cells(move, [&](size_t c) {
      Term& term = ties_.terms[c];
      term.slack = symbol;
      term.constant = value_of(c) - term.value(ties_.values);
    });
  }

  // Room for a product is room for a sum too, so the moves cannot tell which is asked for.
  void try_sum(size_t cell) {
    Term& term = ties_.terms[cell];
    if (term.factors.size() < 2) return;
    const Term product = term;
    term = {.factors = product.factors, .slack = product.slack, .is_sum = true};
    term.constant = value_of(cell) - term.value(ties_.values);
    std::vector<int64_t> larger = ties_.values;
    for (const size_t factor : term.factors) larger[factor] += 3;
    if (!examiner_.allows(ties_.with(larger))) term = product;
  }

  void add_shifted(Move move) {
    int64_t least = INT64_MAX;
    for_cells(move, [&](size_t c) { least = std::min(least, value_of(c)); });
    const size_t symbol = add_symbol(least);
    for_cells(move, [&](size_t c) {
      ties_.terms[c] = {.factors = {symbol}, .constant = value_of(c) - least};
    });
  }

  const Examiner& examiner_;
  Ties ties_;
  Move all_ = 0;
  Move positive_ = 0;
  Move covered_ = 0;
  Move with_slack_ = 0;
};

// A size of 1 broadcasts and divides everything, so it hides ties. Larger ones than need be do too.
void settle_near_two(Ties& ties, const Examiner& examiner) {
  for (size_t symbol = 0; symbol < ties.values.size(); ++symbol) {
    const std::vector<size_t> cells = ties.cells_of(symbol);
    const int64_t value = ties.values[symbol];
    const bool is_lone_integer = cells.size() == 1 && ties.cells[cells[0]].kind != Cell::Kind::size;
    if (value < 1 || (is_lone_integer && value <= 2)) continue;
    for (const int64_t target : {2, 3, 4, 8}) {
      if ((value > 1 && value <= target) || ties.try_value(examiner, symbol, target)) break;
    }
  }
}

}  // namespace

int64_t Term::value(std::span<const int64_t> symbols) const {
  int64_t total = is_sum ? 0 : coefficient;
  for (const size_t factor : factors)
    total = is_sum ? total + symbols[factor] : total * symbols[factor];
  return total + (slack ? symbols[*slack] : 0) + constant;
}

bool Term::uses(size_t symbol) const {
  return slack == symbol || std::ranges::count(factors, symbol) > 0;
}

std::optional<size_t> Term::only_symbol() const {
  const bool is_bare = coefficient == 1 && factors.size() == 1 && !slack && constant == 0;
  return is_bare ? std::optional(factors[0]) : std::nullopt;
}

Sketch Ties::with(std::span<const int64_t> symbols) const {
  Sketch sketch = example;
  for (size_t c = 0; c < cells.size(); ++c) sketch.set(cells[c], terms[c].value(symbols));
  return sketch;
}

Sketch Ties::with(size_t symbol, int64_t value) const {
  std::vector<int64_t> symbols = values;
  symbols[symbol] = value;
  return with(symbols);
}

bool Ties::try_value(const Examiner& examiner, size_t symbol, int64_t value) {
  Sketch other = with(symbol, value);
  if (!examiner.ask(other).is_clean()) return false;
  example = std::move(other);
  values[symbol] = value;
  return true;
}

std::vector<size_t> Ties::cells_of(size_t symbol) const {
  std::vector<size_t> found;
  for (size_t c = 0; c < terms.size(); ++c) {
    if (terms[c].uses(symbol)) found.push_back(c);
  }
  return found;
}

void tighten(Sketch& example, const Examiner& examiner) {
  constexpr int64_t kMostTried = 16;
  for (const Cell cell : example.cells(examiner.signature)) {
    for (int64_t value = 2; value < std::min(example.get(cell), kMostTried); ++value) {
      Sketch lower = example;
      lower.set(cell, value);
      if (examiner.ask(lower).is_clean()) example = std::move(lower);
    }
  }
}

std::optional<Ties> find_ties(Sketch example, const Examiner& examiner) {
  if (example.cells(examiner.signature).size() > kMostCells) return std::nullopt;
  for (int round = 1;; ++round) {
    Ties ties = Reader(example, examiner).read();
    if (round == kMostRounds) return ties;
    Ties settled = ties;
    settle_near_two(settled, examiner);
    tighten(settled.example, examiner);
    if (settled.example.input == example.input) return ties;
    example = std::move(settled.example);
  }
}

}  // namespace opfuzz
