// A move is a set of cells that the operator lets grow together.
#pragma once

#include <map>

#include "fuzz/learn/sketch.h"

namespace opfuzz {

using Move = uint64_t;  // a bit for each cell
inline constexpr size_t kMostCells = 64;

constexpr Move only(size_t cell) { return Move{1} << cell; }
constexpr bool holds_cell(Move move, size_t cell) { return (move & only(cell)) != 0; }

// Searches for the moves of one step, such as "times 3" or "plus 1".
class MoveSearch {
 public:
  struct Step {
    int64_t factor;
    int64_t shift;
  };

  // Only the cells of `movable` take part. After `budget` probes, no other move is allowed.
  MoveSearch(const Sketch& example, std::span<const Cell> cells, const Examiner& examiner,
             Step step, Move movable, int budget);

  bool allows(Move move) { return examiner_.allows(ask(move)); }
  // A move with `seed` in it, from which no other cell can be left out; or 0.
  Move smallest_with(size_t seed, bool follow_messages);

 private:
  Reply ask(Move move);
  Sketch moved(Move move, Step step) const;
  template <class Test>
  Move cells_where(Test test) const;
  Move twins_of(size_t cell) const;
  std::vector<Move> likely_moves(size_t seed) const;
  Move follow_causes(size_t seed);
  Move minimised(Move move, size_t seed);

  const Sketch& example_;
  std::span<const Cell> cells_;
  const Examiner& examiner_;
  Step step_;
  Move movable_;
  int budget_;
  std::map<Move, Reply> replies_;
  std::vector<Move> found_;
};

}  // namespace opfuzz
