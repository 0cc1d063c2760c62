// The values of a program's variables, and of expressions over them.
#pragma once

#include "generators/rules/program.h"

namespace opfuzz::notation {

// The items of a list, or one number. Whole numbers are exact up to 2^53, and saturate at 2^63.
using Value = SmallVector<double, 6>;

// One number stands for each item of a list.
inline double item_of(const Value& value, bool is_list, size_t i) {
  return !is_list ? value[0] : i < value.size() ? value[i] : 0;
}

inline bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// A span with its ends evaluated.
struct Ends {
  const Span* span = nullptr;
  Value low;
  Value high;
  bool low_is_list = false;
  bool high_is_list = false;

  Range at(size_t i) const;
  bool holds(size_t i, double number) const;
};

class Environment {
 public:
  struct Cell {
    Value value;
    bool is_known = false;
  };

  explicit Environment(const Program& program) : program_(program), cells_(program.cell_count) {}

  // Which value of a positional variable is meant.
  size_t position = 0;
  // Set by a division by zero, a missing item and the like, for which 0 then stands in.
  bool has_fault = false;

  Cell& cell(Index variable) { return cell(variable, position); }
  Cell& cell(Index variable, size_t at) { return cells_[place(variable, at)]; }
  const Cell& cell(Index variable, size_t at) const { return cells_[place(variable, at)]; }

  // These return false if a variable is not known.
  bool evaluate(Index index, Value& result);
  bool evaluate(const Span& span, Ends& result);
  bool evaluate(const Constraint& constraint, SmallVector<Ends, 2>& result);

 private:
  size_t place(Index index, size_t at) const {
    const Variable& variable = program_.variables[index];
    return variable.cell + (variable.is_positional ? at : 0);
  }
  bool concatenate(const Node& node, Value& result);
  bool take_from_list(const Node& node, Value& result);
  bool combine(const Node& node, Value& result);
  double apply(Op op, bool is_whole, double a, double b);
  double fault();

  const Program& program_;
  std::vector<Cell> cells_;
};

// Whether a variable's value meets a constraint with these options.
bool satisfies(const Variable& variable, const Value& value, const Constraint& constraint,
               std::span<const Ends> options);

// Whether a tensor can be filled from `domain` at all.
bool has_room(const Domain& domain, DType dtype, const Dims& shape);

}  // namespace opfuzz::notation
