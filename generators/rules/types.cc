// Which values are lists and which are whole, and the mistakes that this and the names reveal.
#include <algorithm>

#include "generators/rules/draft.h"

namespace opfuzz::notation {
namespace {

// Shorter names are all near one another.
constexpr size_t kShortestMisspelling = 4;

void type_node(const Program& program, Node& node) {
  if (node.op == Op::constant) return;
  if (node.op == Op::variable) {
    node.category = program.variables[node.variable].category;
    node.is_list = program.variables[node.variable].is_list;
    return;
  }
  const size_t first = node.op == Op::choose ? 1 : 0;
  const size_t last = takes_list(node.op) ? 1 : node.operands.size();
  node.category = Category::boolean;
  node.is_list = node.op == Op::list;
  for (size_t i = first; i < last; ++i) {
    node.category = std::max(node.category, program.nodes[node.operands[i]].category);
    node.is_list |= program.nodes[node.operands[i]].is_list;
  }
  if (takes_list(node.op)) node.is_list = node.op == Op::slice;
  if (node.op >= Op::product) node.category = std::max(node.category, Category::integer);
  if (node.op == Op::length) node.category = Category::integer;
  if (node.op >= Op::equal) node.category = Category::boolean;
}

// Whether the variable's constraints told anything new.
bool type_variable(const Program& program, const Usage& usage, Variable& variable) {
  const auto before = std::pair(variable.category, variable.is_list);
  for (const Constraint& constraint : variable.constraints) {
    for (const Span& span : constraint.options) {
      const bool gives_value = span.is_point() && constraint.kind == Constraint::Kind::among;
      if (!usage.has_own_category && !gives_value)
        variable.category = std::max(variable.category, Category::integer);
      for (const Index end : {span.low, span.high}) {
        if (end == kNone) continue;
        if (!usage.has_own_category)
          variable.category = std::max(variable.category, program.nodes[end].category);
        if (variable.kind == Variable::Kind::own) variable.is_list |= program.nodes[end].is_list;
      }
    }
  }
  return before != std::pair(variable.category, variable.is_list);
}

void require_number(const Node& node, std::string_view hint = "") {
  if (node.is_list)
    fail(node.origin, cat(node.text, " is a list where one number is needed", hint));
}

void require_list(const Node& node) {
  if (!node.is_list) fail(node.origin, cat(node.text, " is one number where a list is needed"));
}

void require_whole(const Node& node, std::string_view user) {
  if (node.category == Category::floating)
    fail(node.origin, cat(user, " needs whole numbers, and cannot take ", node.text));
}

void check_node(const Program& program, const Node& node) {
  const auto operand = [&](size_t i) -> const Node& { return program.nodes[node.operands[i]]; };
  if (node.op == Op::splice || takes_list(node.op)) require_list(operand(0));
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (node.op == Op::list && operand(i).op != Op::splice)
      require_number(operand(i), "; a * before it stands for its items");
    if (takes_list(node.op) && i > 0) {
      require_number(operand(i));
      require_whole(operand(i), "a position in a list");
    }
  }
  if (node.op == Op::choose) {
    require_number(operand(0));
    if (operand(1).is_list != operand(2).is_list)
      fail(node.origin, cat(node.text, " is a list in one case and a number in the other"));
  }
  const bool divides = node.op == Op::divide || node.op == Op::modulo;
  if (divides && operand(1).op == Op::constant && operand(1).constant == 0)
    fail(node.origin, cat(node.text, " divides by zero"));
}

void check_not_empty(const Program& program, const Span& span, Origin origin) {
  if (span.is_point() || span.low == kNone || span.high == kNone) return;
  const Node& low = program.nodes[span.low];
  const Node& high = program.nodes[span.high];
  if (low.op != Op::constant || high.op != Op::constant) return;
  const bool is_open = span.low_is_open || span.high_is_open;
  if (!(low.constant < high.constant) && (is_open || low.constant != high.constant))
    fail(origin, cat("the range from ", low.text, " to ", high.text, " is empty"));
}

void check_value(const Program& program, const Variable& variable, const Node& value) {
  if (value.op == Op::list) {
    for (const Index item : value.operands) check_value(program, variable, program.nodes[item]);
    return;
  }
  const bool is_bit = value.op == Op::constant && (value.constant == 0 || value.constant == 1);
  const bool is_flag = variable.category == Category::boolean;
  if (is_flag && value.category != Category::boolean && !is_bit)
    fail(value.origin, cat(variable.name, " is true or false, and cannot be ", value.text));
  if (variable.category == Category::integer) require_whole(value, variable.name);
}

void check_constraint(const Program& program, const Variable& variable,
                      const Constraint& constraint) {
  for (const Span& span : constraint.options) {
    check_not_empty(program, span, constraint.origin);
    for (const Index end : {span.low, span.high}) {
      if (end != kNone && !variable.is_list) require_number(program.nodes[end]);
    }
    if (!span.is_point()) continue;
    check_value(program, variable, program.nodes[span.low]);
    if (constraint.kind == Constraint::Kind::broadcasts && variable.is_list)
      require_list(program.nodes[span.low]);
  }
}

void check_types(const Draft& draft) {
  const Program& program = draft.program;
  for (const Node& node : program.nodes) check_node(program, node);
  for (const Variable& variable : program.variables) {
    for (const Constraint& constraint : variable.constraints)
      check_constraint(program, variable, constraint);
  }
  for (const LengthCondition& condition : draft.length_conditions) {
    const Variable length{.name = std::string(program.nodes[condition.subject].text)};
    check_constraint(program, length, condition.constraint);
  }
  for (const Slot& slot : program.slots) {
    for (const Description& description : slot.items) {
      for (const Index end : {description.range.low, description.range.high}) {
        if (end != kNone) require_number(program.nodes[end]);
      }
    }
  }
}

Category first_guess(const Variable& variable, const Usage& usage) {
  if (!variable.constraints.empty()) return Category::boolean;
  const bool is_any_number = variable.kind == Variable::Kind::argument && !usage.in_shape;
  return is_any_number ? Category::floating : Category::integer;
}

}  // namespace

void infer_types(Draft& draft) {
  Program& program = draft.program;
  for (size_t i = 0; i < program.variables.size(); ++i) {
    if (!draft.usages[i].has_own_category)
      program.variables[i].category = first_guess(program.variables[i], draft.usages[i]);
  }
  for (bool changed = true; changed;) {
    for (Node& node : program.nodes) type_node(program, node);
    changed = false;
    for (size_t i = 0; i < program.variables.size(); ++i)
      changed |= type_variable(program, draft.usages[i], program.variables[i]);
  }
  check_types(draft);
}

// A name that ties nothing together is legal, as when an operator lacks the argument that used it.
// So only those are refused that look like a slip.
void check_names(const Draft& draft) {
  const std::vector<Variable>& variables = draft.program.variables;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Variable& variable = variables[i];
    const Usage& usage = draft.usages[i];
    if (variable.kind != Variable::Kind::own || usage.in_shape) continue;
    const std::string& name = variable.name;
    const Index namesake = draft.find_parameter(name);
    if (namesake != kNone && variable.constraints.empty()) {
      const bool is_tensor = draft.program.signature[namesake].type == Type::tensor;
      fail(variable.origin, is_tensor ? cat(name, " is a tensor; did you mean ", name, ".shape?")
                                      : cat(name, " is not a number"));
    }
    const bool is_numbered = name.back() >= '0' && name.back() <= '9';
    if (usage.mentions > 1 || name.size() < kShortestMisspelling || is_numbered) continue;
    std::vector<std::string> others;
    for (size_t j = 0; j < variables.size(); ++j) {
      const bool is_known = draft.usages[j].in_shape || draft.usages[j].is_described;
      if (is_known && variables[j].name.size() >= kShortestMisspelling - 1)
        others.push_back(variables[j].name);
    }
    const std::string hint = suggestion(name, others);
    if (!hint.empty() || usage.stands_alone)
      fail(variable.origin, cat("unknown name ", quote(name), hint));
  }
}

}  // namespace opfuzz::notation
