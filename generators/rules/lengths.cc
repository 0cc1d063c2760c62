// The lengths of lists. Lists that meet item by item share one variable for their length, and
// `len(...)` becomes arithmetic on such variables, so that it does not wait for the items.
#include <algorithm>
#include <numeric>

#include "generators/rules/draft.h"

namespace opfuzz::notation {
namespace {

// The constraint that gives the variable's value as a whole.
Index find_definition(const Program& program, const Variable& variable) {
  const auto found = std::ranges::find_if(variable.constraints, [&](const Constraint& constraint) {
    if (constraint.kind == Constraint::Kind::broadcasts) return true;
    if (!variable.is_list) return constraint.is_equation();
    return constraint.kind == Constraint::Kind::among &&
           std::ranges::all_of(constraint.options, [&](const Span& span) {
             return span.is_point() && program.nodes[span.low].is_list;
           });
  });
  return found == variable.constraints.end()
             ? kNone
             : static_cast<Index>(found - variable.constraints.begin());
}

class Lengths {
 public:
  explicit Lengths(Draft& draft) : draft_(draft), program_(draft.program) {}

  void tie() {
    add_length_variables();
    const auto written = static_cast<Index>(program_.nodes.size());
    for (Index node = 0; node < written; ++node) tie_node(node);
    for (size_t i = 0; i < program_.variables.size(); ++i) {
      if (program_.variables[i].is_list) tie_list(static_cast<Index>(i));
    }
    for (LengthCondition& condition : draft_.length_conditions) apply(condition);
    for (const auto& [a, b] : draft_.equal_lengths) unite(a, b);
    merge();
    add_schema_lengths();
  }

 private:
  void add_length_variables() {
    const size_t count = program_.variables.size();
    for (size_t i = 0; i < count; ++i) {
      const Variable& list = program_.variables[i];
      if (!list.is_list) continue;
      const Index length = list.kind == Variable::Kind::argument
                               ? draft_.length_of(list.parameter, list.origin)
                               : draft_.add_variable({.name = cat("len(", list.name, ")"),
                                                      .kind = Variable::Kind::length,
                                                      .origin = list.origin,
                                                      .is_positional = list.is_positional});
      program_.variables[i].length = length;
    }
    roots_.resize(program_.variables.size());
    std::iota(roots_.begin(), roots_.end(), 0);
  }

  Index root(Index variable) const {
    while (roots_[variable] != variable) variable = roots_[variable];
    return variable;
  }

  // Messages name the root, so a name that the rule's author wrote is preferred.
  void unite(Index a, Index b) {
    a = root(a);
    b = root(b);
    if (program_.variables[a].name.find_first_of(".'") != std::string::npos) std::swap(a, b);
    roots_[b] = a;
  }

  Index add(Node node, Index list) {
    node.text = program_.nodes[list].text;
    node.origin = program_.nodes[list].origin;
    return draft_.add_node(std::move(node));
  }

  // A node for the length of the list `node`.
  Index length_of(Index node) {
    const Op op = program_.nodes[node].op;
    const SmallVector<Index, 3> operands = program_.nodes[node].operands;
    if (op == Op::variable) {
      const Index length = program_.variables[program_.nodes[node].variable].length;
      return add({.op = Op::variable, .variable = length}, node);
    }
    if (is_itemwise(op)) return length_of(operands[program_.nodes[operands[0]].is_list ? 0 : 1]);
    if (op != Op::list) return add({.op = Op::length, .operands = {node}}, node);
    Index total = kNone;
    const auto count = [&](Index part) {
      total = total == kNone ? part : add({.op = Op::add, .operands = {total, part}}, node);
    };
    double singles = 0;
    for (const Index item : operands) {
      if (program_.nodes[item].op == Op::splice) {
        count(length_of(program_.nodes[item].operands[0]));
      } else {
        ++singles;
      }
    }
    if (singles > 0 || total == kNone) count(add({.constant = singles}, node));
    return total;
  }

  void equate(Index length, Index node) {
    const Node& value = program_.nodes[node];
    if (value.op == Op::variable) return unite(length, value.variable);
    program_.variables[length].constraints.push_back(
        {.options = {Span::point(node)}, .origin = value.origin, .is_implied = true});
  }

  void tie_node(Index node) {
    const Op op = program_.nodes[node].op;
    if (op == Op::length) {
      const Index lowered = length_of(program_.nodes[node].operands[0]);
      program_.nodes[lowered].text = program_.nodes[node].text;
      program_.nodes[node] = program_.nodes[lowered];
    }
    if (!is_itemwise(op)) return;
    Index a = program_.nodes[node].operands[0];
    Index b = program_.nodes[node].operands[1];
    if (!program_.nodes[a].is_list || !program_.nodes[b].is_list) return;
    a = length_of(a);
    b = length_of(b);
    if (program_.nodes[a].op != Op::variable) std::swap(a, b);
    if (program_.nodes[a].op == Op::variable) equate(program_.nodes[a].variable, b);
  }

  void tie_list(Index index) {
    Variable& list = program_.variables[index];
    list.definition = find_definition(program_, list);
    for (const Constraint& constraint : list.constraints) {
      const bool defines =
          list.definition != kNone && &constraint == &list.constraints[list.definition];
      if (list.may_lose_sizes || (defines && constraint.options.size() > 1)) {
        // The length is not known until the items are.
        const Index model = constraint.options[0].low;
        const Index items = add({.op = Op::variable, .variable = index, .is_list = true}, model);
        equate(list.length, add({.op = Op::length, .operands = {items}}, model));
        continue;
      }
      for (const Span& span : constraint.options) {
        for (const Index end : {span.low, span.is_point() ? kNone : span.high}) {
          if (end != kNone && program_.nodes[end].is_list) equate(list.length, length_of(end));
        }
      }
    }
  }

  void apply(LengthCondition& condition) {
    const Index length = program_.nodes[condition.subject].variable;
    const Constraint& constraint = condition.constraint;
    const Index other =
        constraint.is_equation() ? program_.nodes[constraint.options[0].low].variable : kNone;
    if (other != kNone && program_.variables[other].kind == Variable::Kind::length)
      return unite(length, other);
    program_.variables[length].constraints.push_back(std::move(condition.constraint));
  }

  void merge() {
    const auto to_root = [&](Index& variable) {
      if (variable != kNone) variable = root(variable);
    };
    for (size_t i = 0; i < roots_.size(); ++i) {
      Variable& variable = program_.variables[i];
      to_root(variable.length);
      Variable& shared = program_.variables[root(static_cast<Index>(i))];
      if (&shared == &variable) continue;
      shared.is_positional &= variable.is_positional;
      shared.counts_tensors |= variable.counts_tensors;
      for (Constraint& constraint : variable.constraints)
        shared.constraints.push_back(std::move(constraint));
      variable.constraints.clear();
    }
    for (Node& node : program_.nodes) to_root(node.variable);
    for (Slot& slot : program_.slots) to_root(slot.length);
  }

  // `int[2] stride` has two items, unless the rule says otherwise.
  void add_schema_lengths() {
    for (const Slot& slot : program_.slots) {
      if (slot.length == kNone || !program_.variables[slot.length].constraints.empty()) continue;
      size_t longest = 0;
      for (size_t i = 0; i < program_.slots.size(); ++i) {
        if (program_.slots[i].length == slot.length)
          longest = std::max(longest, program_.signature[i].length);
      }
      if (longest > 0)
        equate(slot.length, draft_.add_node({.constant = static_cast<double>(longest)}));
    }
  }

  Draft& draft_;
  Program& program_;
  std::vector<Index> roots_;
};

}  // namespace

void tie_lengths(Draft& draft) {
  Lengths(draft).tie();
  for (Variable& variable : draft.program.variables)
    variable.definition = find_definition(draft.program, variable);
}

}  // namespace opfuzz::notation
