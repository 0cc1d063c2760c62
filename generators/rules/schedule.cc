// The order in which variables get their values, and the choices that each draws from.
#include <algorithm>

#include "generators/rules/draft.h"

namespace opfuzz::notation {
namespace {

constexpr size_t kChosenItems = 6;
// A range that ends below this has no room for a long size.
constexpr double kShortRange = 16;

// The least upper end that is written as a number.
double stated_limit(const Program& program, const Variable& variable) {
  double limit = kInfinity;
  for (const Constraint& constraint : variable.constraints) {
    if (constraint.kind != Constraint::Kind::among) continue;
    double most = -kInfinity;
    for (const Span& span : constraint.options) {
      const bool is_stated = span.high != kNone && program.nodes[span.high].op == Op::constant;
      most = std::max(most, !is_stated
                                ? kInfinity
                                : program.nodes[span.high].constant - (span.high_is_open ? 1 : 0));
    }
    limit = std::min(limit, most);
  }
  return limit;
}

void mark_reads(Program& program) {
  const auto mark = [&](Index read) { program.variables[read].is_read = true; };
  for (const Variable& variable : program.variables) program.for_each_read(variable, mark);
  for (const Slot& slot : program.slots) {
    for (const Description& description : slot.items)
      program.for_each_read(description.range, mark);
  }
}

void mark_size(Program& program, Index index) {
  Variable& variable = program.variables[index];
  if (variable.is_size) return;
  variable.is_size = true;
  if (variable.length != kNone) mark_size(program, variable.length);
  program.for_each_read(variable, [&](Index read) { mark_size(program, read); });
}

bool has_lower_end(const Variable& variable) {
  return std::ranges::any_of(variable.constraints, [](const Constraint& constraint) {
    return constraint.kind == Constraint::Kind::among && constraint.options[0].low != kNone;
  });
}

void mark_naturals(Draft& draft) {
  Program& program = draft.program;
  for (size_t i = 0; i < program.variables.size(); ++i) {
    Variable& variable = program.variables[i];
    const bool is_free_size = variable.category == Category::integer &&
                              !draft.usages[i].is_described && !has_lower_end(variable) &&
                              stated_limit(program, variable) >= 0;
    variable.is_natural |= is_free_size || variable.kind >= Variable::Kind::shape;
    if (variable.kind != Variable::Kind::shape) continue;
    mark_size(program, static_cast<Index>(i));
    if (variable.definition == kNone) continue;
    const Node& sizes = program.nodes[variable.constraints[variable.definition].options[0].low];
    if (sizes.op != Op::list) continue;
    for (const Index item : sizes.operands) {
      const Node& node = program.nodes[item];
      const Index size = (node.op == Op::splice ? program.nodes[node.operands[0]] : node).variable;
      if (size != kNone) program.variables[size].is_natural = true;
      if (node.op == Op::constant && node.constant < 0)
        fail(node.origin, cat("a size cannot be ", node.text, "; _ stands for any size"));
    }
  }
}

class Sorter {
 public:
  explicit Sorter(Program& program) : program_(program), is_placed_(program.variables.size()) {}

  void place(Index index) {
    if (index == kNone || is_placed_[index]) return;
    const Variable& variable = program_.variables[index];
    if (std::ranges::count(path_, index) > 0) fail_for_cycle(index);
    path_.push_back(index);
    if (variable.definition == kNone) place(variable.length);
    program_.for_each_read(variable, [&](Index read) {
      if (!variable.is_positional) require_shared(read, variable.origin);
      place(read);
    });
    path_.pop_back();
    is_placed_[index] = true;
    program_.order.push_back(index);
  }

  void require_shared(Index read, Origin origin) const {
    if (!program_.variables[read].is_positional) return;
    fail(origin, cat(program_.variables[read].name,
                     " has a value at each position of a list of tensors, and none outside it"));
  }

 private:
  [[noreturn]] void fail_for_cycle(Index index) const {
    const Variable& variable = program_.variables[index];
    const std::span<const Index> others(std::ranges::find(path_, index) + 1, path_.end());
    const std::string through =
        join(others, " and ", [&](Index other) { return program_.variables[other].name; });
    fail(variable.constraints.empty() ? variable.origin : variable.constraints.back().origin,
         cat(variable.name, " depends on itself", through.empty() ? "" : ", through ", through));
  }

  Program& program_;
  std::vector<bool> is_placed_;
  std::vector<Index> path_;
};

void sort_variables(Program& program) {
  Sorter sorter(program);
  for (size_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    const std::vector<Constraint>& constraints = variable.constraints;
    // The items of an argument that only `len` names are drawn from their type.
    if (variable.kind == Variable::Kind::argument) {
      if (constraints.empty() && !variable.is_read) continue;
      Slot::Kind& kind = program.slots[variable.parameter].kind;
      if (kind == Slot::Kind::by_type) kind = Slot::Kind::numbers;
    }
    const bool says_nothing =
        constraints.empty() || (constraints.size() == 1 && constraints[0].is_implied);
    if (variable.kind != Variable::Kind::length || !says_nothing)
      sorter.place(static_cast<Index>(i));
  }
  for (const Slot& slot : program.slots) {
    sorter.place(slot.length);
    for (const Description& description : slot.items) {
      program.for_each_read(description.range, [&](Index read) {
        if (!program.variables[description.shape].is_positional)
          sorter.require_shared(read, description.origin);
        sorter.place(read);
      });
    }
  }
}

size_t choices_needed(const Program& program, const Variable& variable) {
  if (variable.definition != kNone) {
    const Constraint& definition = variable.constraints[variable.definition];
    if (definition.kind == Constraint::Kind::broadcasts) return variable.is_list ? 2 : 1;
    return definition.is_equation() ? 0 : 1;
  }
  if (!variable.is_list) return 1;
  const double longest = stated_limit(program, program.variables[variable.length]);
  return static_cast<size_t>(std::clamp<double>(longest, 1, kChosenItems));
}

void assign_choices(Program& program) {
  size_t next = kSharedChoices;
  for (DTypeDraw& draw : program.dtypes) draw.choice = next++;
  for (size_t i = 0; i < program.slots.size(); ++i) {
    Slot& slot = program.slots[i];
    if (slot.may_be_none) slot.choice = next++;
    const bool repeats = slot.kind == Slot::Kind::each && program.signature[i].is_list;
    for (Description& description : slot.items) {
      description.choice = next;
      next += (description.may_be_none ? 2 : 1) * (repeats ? kChosenPositions : 1);
    }
  }
  for (const Index index : program.order) {
    Variable& variable = program.variables[index];
    variable.choice = next;
    variable.width = choices_needed(program, variable);
    next += variable.width * (variable.is_positional ? kChosenPositions : 1);
  }
}

}  // namespace

void schedule(Draft& draft) {
  Program& program = draft.program;
  mark_reads(program);
  mark_naturals(draft);
  sort_variables(program);
  assign_choices(program);
  for (Variable& variable : program.variables) {
    variable.cell = static_cast<Index>(program.cell_count);
    program.cell_count += variable.is_positional ? kLongestList : 1;
  }
  for (const Index index : program.order) {
    const Variable& variable = program.variables[index];
    if (variable.category == Category::integer && variable.kind != Variable::Kind::length &&
        variable.definition == kNone && stated_limit(program, variable) >= kShortRange &&
        (variable.is_size || variable.is_natural || !variable.constraints.empty())) {
      program.stretchable.push_back(index);
    }
  }
}

}  // namespace opfuzz::notation
