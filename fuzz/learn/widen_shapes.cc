// Which sizes and how many dimensions an operator allows.
#include <algorithm>
#include <numeric>

#include "fuzz/learn/mismatch.h"
#include "fuzz/learn/widen.h"

namespace opfuzz {
namespace {

constexpr auto kSizes =
    std::to_array<int64_t>({1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24, 32, 33, 64, 96, 128});
constexpr int64_t kMostBatchDimensions = 4;

// What the operator says to each of a symbol's values, while the others keep theirs.
class Census {
 public:
  Census(const Ties& ties, size_t symbol, const Examiner& examiner) {
    std::vector<int64_t> values(kSizes.begin(), kSizes.end());
    const int64_t own = ties.values[symbol];
    if (own > 0 && std::ranges::count(values, own) == 0)
      values.insert(std::ranges::lower_bound(values, own), own);
    for (const int64_t value : values) {
      const Sketch sketch = ties.with(symbol, value);
      const Reply reply = examiner.ask(sketch);
      if (reply.is_refusal() && reply.cause == kTooLargeToAsk) break;
      tried_.push_back(value);
      // An overrun on arguments that match is a fault, and must stay within reach.
      const bool is_mismatch =
          examiner.is_unchecked && reply.is_unsafe() && mismatch_in(sketch, examiner);
      if (!reply.is_refusal() && !is_mismatch) allowed_.push_back(value);
    }
    const std::vector<size_t> cells = ties.cells_of(symbol);
    const bool may_be_negative = std::ranges::all_of(cells, [&](size_t c) {
      return ties.cells[c].kind == Cell::Kind::integer && ties.terms[c].slack != symbol;
    });
    for (int64_t value = 0; value >= (may_be_negative ? -3 : 0); --value) {
      const bool is_allowed = value == own || examiner.allows(ties.with(symbol, value));
      // Below a gap at 0 lie numbers that only pass for want of a check.
      if (!is_allowed && value <= own) break;
      if (!is_allowed) continue;
      allowed_.insert(allowed_.begin(), value);
    }
    if (allowed_.empty() || own < allowed_.front()) allowed_.insert(allowed_.begin(), own);
  }

  // The largest number that all allowed values are multiples of, if they leave none of those out.
  int64_t multiple() const {
    const int64_t step =
        std::accumulate(allowed_.begin(), allowed_.end(), int64_t{0}, std::gcd<int64_t, int64_t>);
    return step > 1 && allowed_.size() > 2 && is_run(step) ? step : 1;
  }

  // In units of `step`.
  Span span(int64_t step) const {
    if (!is_run(step)) return {allowed_.front(), allowed_.back(), allowed_};
    const bool has_end = std::ranges::any_of(
        tried_, [&](int64_t value) { return value > allowed_.back() && value % step == 0; });
    return {allowed_.front() / step,
            has_end ? std::optional(allowed_.back() / step) : std::nullopt};
  }

 private:
  bool is_run(int64_t step) const {
    const auto is_gap = [&](int64_t value) {
      return value % step == 0 && value > allowed_.front() && value < allowed_.back() &&
             !std::ranges::binary_search(allowed_, value);
    };
    return std::ranges::none_of(tried_, is_gap) &&
           std::ranges::none_of(std::array{0, -1, -2}, is_gap);
  }

  std::vector<int64_t> tried_;
  std::vector<int64_t> allowed_;
};

// The cells of a symbol that stands alone, for any size, and at most once in a tensor.
std::vector<Cell> batch_cells(const Draft& draft, size_t symbol) {
  const Span& span = draft.symbols[symbol];
  if (span.low > 1 || span.high || draft.bounds_a_range(symbol)) return {};
  std::vector<Cell> cells;
  for (const size_t c : draft.ties.cells_of(symbol)) {
    const Cell& cell = draft.ties.cells[c];
    if (cell.kind != Cell::Kind::size || !draft.ties.terms[c].only_symbol() ||
        (!cells.empty() && cells.back().owner == cell.owner))
      return {};
    cells.push_back(cell);
  }
  return cells;
}

// The symbols from the cell `first` on that follow each other in the same tensors.
std::vector<size_t> run_from(const Draft& draft, size_t first, const std::vector<Cell>& places) {
  std::vector<size_t> symbols;
  for (size_t c = first; c < draft.ties.cells.size(); ++c) {
    const auto symbol = draft.ties.terms[c].only_symbol();
    const auto follows = [&](const Cell& own, const Cell& start) {
      return own.owner == start.owner && own.place == start.place + symbols.size();
    };
    if (!symbol || !std::ranges::equal(batch_cells(draft, *symbol), places, follows)) break;
    symbols.push_back(*symbol);
  }
  return symbols;
}

}  // namespace

Span lengths_around(int64_t own, int64_t most, const std::function<bool(size_t)>& allows) {
  int64_t low = own;
  int64_t high = own;
  while (low > 0 && allows(low - 1)) --low;
  most = std::max(most, own + 1);
  while (high < most && allows(high + 1)) ++high;
  return {low, high < most ? std::optional(high) : std::nullopt};
}

void widen_symbols(Draft& draft, const Examiner& examiner) {
  Ties& ties = draft.ties;
  for (size_t symbol = 0; symbol < ties.values.size(); ++symbol) {
    const Census census(ties, symbol, examiner);
    const bool is_factor = std::ranges::none_of(ties.terms, [&](const Term& term) {
      return term.slack == symbol || (term.is_sum && term.uses(symbol));
    });
    const int64_t multiple = is_factor ? census.multiple() : 1;
    draft.symbols.push_back(census.span(multiple));
    ties.values[symbol] /= multiple;
    for (Term& term : ties.terms) {
      if (std::ranges::count(term.factors, symbol) > 0) term.coefficient *= multiple;
    }
  }
}

void widen_ranks(Draft& draft, const Examiner& examiner) {
  const Reply usual = examiner.ask(draft.ties.example);
  std::vector<bool> has_batch(draft.tensors.size());
  for (size_t c = 0; c < draft.ties.cells.size(); ++c) {
    const auto symbol = draft.ties.terms[c].only_symbol();
    const std::vector<Cell> places = symbol ? batch_cells(draft, *symbol) : std::vector<Cell>();
    if (places.empty() ||
        std::ranges::any_of(places, [&](const Cell& cell) { return has_batch[cell.owner]; }))
      continue;
    const std::vector<size_t> symbols = run_from(draft, c, places);
    if (symbols.empty()) continue;
    const Span length =
        lengths_around(std::ssize(symbols), kMostBatchDimensions, [&](size_t count) {
          Sketch other = draft.ties.example;
          for (const Cell& cell : places) {
            Dims& shape = other.input.tensors[cell.owner].shape;
            const auto at = shape.begin() + static_cast<ptrdiff_t>(cell.place);
            shape.insert(shape.erase(at, at + std::ssize(symbols)), count, 2);
          }
          const Reply reply = examiner.ask(other);
          // An operator that checks nothing also takes dimensions that it never looks at.
          return examiner.allows(reply) &&
                 (!examiner.is_unchecked || reply.results != usual.results);
        });
    if (length.is_single()) continue;
    draft.batches.push_back({symbols, length});
    for (const Cell& cell : places) has_batch[cell.owner] = true;
  }
}

void widen_to_broadcasts(Draft& draft, const Examiner& examiner) {
  const Ties& ties = draft.ties;
  // Where nothing is checked, a size of 1 is only a smaller mismatch.
  for (size_t c = 0; c < ties.cells.size() && !examiner.is_unchecked; ++c) {
    const Cell cell = ties.cells[c];
    const auto symbol = ties.terms[c].only_symbol();
    if (cell.kind != Cell::Kind::size || !symbol || ties.cells_of(*symbol).size() < 2 ||
        ties.values[*symbol] < 2 || draft.symbols[*symbol].is_single())
      continue;
    Sketch other = ties.example;
    other.set(cell, 1);
    if (!examiner.ask(other).is_clean()) continue;
    // A batch that broadcasts may also be shorter.
    const auto starts_here = [&](const Draft::Batch& batch) { return batch.symbols[0] == symbol; };
    Dims& shape = other.input.tensors[cell.owner].shape;
    shape.erase(shape.begin() + static_cast<ptrdiff_t>(cell.place));
    if (std::ranges::none_of(draft.batches, starts_here) || examiner.allows(other))
      draft.broadcast_cells.push_back(c);
  }
}

}  // namespace opfuzz
