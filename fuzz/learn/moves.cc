#include "fuzz/learn/moves.h"

#include <algorithm>
#include <set>

namespace opfuzz {
namespace {

// A multiple of every vector width.
constexpr int64_t kWholeVectors = 16;
constexpr int kMostCausesFollowed = 8;

}  // namespace

MoveSearch::MoveSearch(const Sketch& example, std::span<const Cell> cells, const Examiner& examiner,
                       Step step, Move movable, int budget)
    : example_(example),
      cells_(cells),
      examiner_(examiner),
      step_(step),
      movable_(movable),
      budget_(budget) {}

Sketch MoveSearch::moved(Move move, Step step) const {
  Sketch sketch = example_;
  for (size_t c = 0; c < cells_.size(); ++c) {
    if (holds_cell(move, c))
      sketch.set(cells_[c], sketch.get(cells_[c]) * step.factor + step.shift);
  }
  return sketch;
}

Reply MoveSearch::ask(Move move) {
  if (const auto known = replies_.find(move); known != replies_.end()) return known->second;
  if (--budget_ < 0) return {Outcome::refused, kTooLargeToAsk};
  Reply reply = examiner_.ask(moved(move, step_));
  // An overrun that whole vectors cure is a fault in a loop's tail, and no mismatch.
  if (examiner_.is_unchecked && reply.is_unsafe() && step_.factor > 1 &&
      examiner_.ask(moved(move, {kWholeVectors, 0})).is_clean())
    reply = {Outcome::clean};
  return replies_[move] = reply;
}

template <class Test>
Move MoveSearch::cells_where(Test test) const {
  Move move = 0;
  for (size_t c = 0; c < cells_.size(); ++c) move |= test(cells_[c]) ? only(c) : 0;
  return move & movable_;
}

// The same dimension of all tensors of the same shape.
Move MoveSearch::twins_of(size_t cell) const {
  const Cell& own = cells_[cell];
  const std::vector<Tensor>& tensors = example_.input.tensors;
  return only(cell) | cells_where([&](const Cell& other) {
           return own.kind == Cell::Kind::size && other.kind == own.kind &&
                  other.place == own.place &&
                  tensors[other.owner].shape == tensors[own.owner].shape;
         });
}

std::vector<Move> MoveSearch::likely_moves(size_t seed) const {
  const Cell& own = cells_[seed];
  const int64_t value = example_.get(own);
  const auto from_last = [&](const Cell& cell) {
    return example_.input.tensors[cell.owner].shape.size() - cell.place;
  };
  const auto aligned = [&](auto place_of) {
    return only(seed) | cells_where([&](const Cell& other) {
             return own.kind == Cell::Kind::size && other.kind == own.kind &&
                    place_of(other) == place_of(own);
           });
  };
  const Move last = aligned(from_last);
  const Move first = aligned([](const Cell& cell) { return cell.place; });
  const Move equal = cells_where([&](const Cell& other) { return example_.get(other) == value; });
  const Move related = cells_where([&](const Cell& other) {
    const int64_t size = example_.get(other);
    return step_.factor == 1 || size % value == 0 || value % size == 0;
  });
  const std::array groups{only(seed), twins_of(seed), last & equal, first & equal, last, first};
  std::vector<Move> moves(groups.begin(), groups.end());
  for (const Move group : groups) {
    for (size_t c = 0; c < cells_.size(); ++c) {
      if (holds_cell(group == only(seed) ? movable_ : related, c))
        moves.push_back(group | twins_of(c));
      if (holds_cell(related, c) && group == only(seed)) moves.push_back(group | only(c));
    }
  }
  moves.insert(moves.end(), {equal, related, movable_});
  return moves;
}

// An operator checks one tie after another, so a cell that leads to a new message has mended one.
Move MoveSearch::follow_causes(size_t seed) {
  std::set<uint32_t> seen{kTooLargeToAsk, ask(only(seed)).cause};
  std::vector<Move> open{only(seed)};
  for (int left = kMostCausesFollowed; left > 0 && !open.empty(); --left) {
    const Move move = open.back();
    open.pop_back();
    for (size_t c = 0; c < cells_.size(); ++c) {
      if (!holds_cell(movable_ & ~move, c)) continue;
      for (const Move more : {only(c), twins_of(c) & movable_}) {
        if (allows(move | more)) return move | more;
        const uint32_t cause = ask(move | more).cause;
        // A message that the new cells draw by themselves means a broken tie, not a mended one.
        if (cause != ask(more).cause && seen.insert(cause).second) open.push_back(move | more);
      }
    }
  }
  return 0;
}

Move MoveSearch::minimised(Move move, size_t seed) {
  const auto drop = [&](Move part) {
    const Move rest = move & ~part;
    if (rest == move || !holds_cell(rest, seed) || !allows(rest)) return false;
    move = rest;
    return true;
  };
  for (const Move known : found_) drop(known);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t a = 0; a < cells_.size(); ++a)
      changed = drop(only(a)) || drop(twins_of(a)) || changed;
    for (size_t a = 0; a < cells_.size() && !changed; ++a) {
      for (size_t b = 0; b < a && holds_cell(move, a); ++b)
        changed = drop(only(a) | only(b)) || changed;
    }
  }
  return move;
}

Move MoveSearch::smallest_with(size_t seed, bool follow_messages) {
  if (allows(only(seed))) return found_.emplace_back(only(seed));
  std::vector<Move> moves = found_;
  std::erase_if(moves, [&](Move move) { return !holds_cell(move, seed); });
  if (moves.empty()) moves = likely_moves(seed);
  const auto allowed = std::ranges::find_if(moves, [&](Move move) { return allows(move); });
  const Move move = allowed != moves.end() ? *allowed : follow_messages ? follow_causes(seed) : 0;
  return move == 0 ? 0 : found_.emplace_back(minimised(move, seed));
}

}  // namespace opfuzz
