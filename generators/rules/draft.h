// A program while it is compiled, with what only the compiler needs to know.
#pragma once

#include "generators/rules/program.h"

namespace opfuzz::notation {

// How the texts use one variable.
struct Usage {
  size_t mentions = 0;
  bool in_shape = false;
  bool stands_alone = false;     // it is all that describes some argument
  bool has_own_category = true;  // else its constraints decide
  bool is_described = false;     // by a line, and not only by conditions
  Index tensor_list = kNone;     // the length of a list that a positional variable is used in
};

struct LengthCondition {
  Index subject;  // the node `len(...)`
  Constraint constraint;
};

struct Draft {
  Program& program;
  std::vector<Usage> usages;  // one for each variable
  std::vector<LengthCondition> length_conditions;
  std::vector<std::pair<Index, Index>> equal_lengths;

  Index add_node(Node node);
  Index add_variable(Variable variable);
  Index find_parameter(std::string_view name) const;
  std::vector<std::string> parameter_names() const;

  // These add the variable when it is first asked for.
  Index named(std::string_view name, Origin origin);
  Index shape_of(Index parameter, Origin origin);
  Index length_of(Index parameter, Origin origin);
};

constexpr bool is_numeric(Type type) {
  return type == Type::integer || type == Type::floating || type == Type::boolean ||
         type == Type::scalar;
}

// The stages of compiling, in order. Each throws RuleError.
void read_lines(Draft& draft);
void check_names(const Draft& draft);
void infer_types(Draft& draft);
void tie_lengths(Draft& draft);
void schedule(Draft& draft);

}  // namespace opfuzz::notation
