// Which sizes and integers of an accepted case have to change together.
#pragma once

#include "fuzz/learn/sketch.h"

namespace opfuzz {

// coefficient * (the product of the factors) + (the slack) + constant. All of these name symbols.
struct Term {
  int64_t coefficient = 1;
  std::vector<size_t> factors;
  std::optional<size_t> slack;  // where the operator asks for at least so much
  int64_t constant = 0;
  bool is_sum = false;  // the factors are added instead, and the coefficient is 1

  bool operator==(const Term&) const = default;

  int64_t value(std::span<const int64_t> symbols) const;
  bool uses(size_t symbol) const;
  // The symbol that it is, if it is nothing more.
  std::optional<size_t> only_symbol() const;
};

// Each cell of an example, in terms of symbols that can be chosen apart.
struct Ties {
  Sketch example;
  std::vector<Cell> cells;
  std::vector<Term> terms;      // one for each cell
  std::vector<int64_t> values;  // of the symbols, in the example

  Sketch with(std::span<const int64_t> symbols) const;
  Sketch with(size_t symbol, int64_t value) const;
  // Keeps the value if the operator allows it.
  bool try_value(const Examiner& examiner, size_t symbol, int64_t value);
  std::vector<size_t> cells_of(size_t symbol) const;
};

// Lowers each size that can be lowered alone, since room to spare would hide a tie.
void tighten(Sketch& example, const Examiner& examiner);

// Nothing, for a case of more than 64 cells.
std::optional<Ties> find_ties(Sketch example, const Examiner& examiner);

}  // namespace opfuzz
