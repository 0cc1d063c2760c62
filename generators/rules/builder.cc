#include "generators/rules/builder.h"

#include <algorithm>

#include "generators/dress.h"

namespace opfuzz::notation {
namespace {

// A Scalar is passed as it was written: 1 in `0.5|1` is an integer.
Category written_category(const Program& program, const Variable& variable, double number) {
  for (const Constraint& constraint : variable.constraints) {
    for (const Span& span : constraint.options) {
      if (!span.is_point()) continue;
      const Node& node = program.nodes[span.low];
      if (node.op == Op::constant && node.constant == number) return node.category;
    }
  }
  return variable.category;
}

void build_numbers(const Program& program, const Plan& plan, size_t index, Argument& argument) {
  const Index numbers = program.slots[index].variable;
  const Variable& variable = program.variables[numbers];
  for (const double number : plan.value(numbers)) {
    const Category category = program.signature[index].type == Type::scalar
                                  ? written_category(program, variable, number)
                                  : variable.category;
    argument.items.emplace_back(category == Category::floating  ? Number(number)
                                : category == Category::integer ? Number(as_integer(number))
                                                                : Number(number != 0));
  }
}

struct Wanted {
  DType dtype;
  Dims shape;
  Domain domain;
  bool contiguous;
  Role role;
  Style style;
};

// Below the sizes of the first tensor, which positions are most likely to count along.
int64_t index_bound(const std::vector<Tensor>& tensors) {
  const Dims& shape = tensors[0].shape;
  return shape.empty() ? 1 : *std::min_element(shape.begin(), shape.end());
}

void add_tensor(Choices& choices, const Wanted& wanted, std::vector<Tensor>& tensors) {
  const uint64_t seed = mix(choices.seed(), tensors.size());
  if (choices.chance(12)) {
    const auto twin = std::ranges::find_if(tensors, [&](const Tensor& other) {
      return other.dtype == wanted.dtype && other.shape == wanted.shape &&
             (!wanted.contiguous || other.is_contiguous()) && is_in_domain(other, wanted.domain);
    });
    if (twin != tensors.end()) {
      Tensor again = *twin;
      again.same_as = static_cast<int>(twin - tensors.begin());
      tensors.push_back(std::move(again));
      return;
    }
  }
  Tensor& tensor = tensors.emplace_back();
  View& view = tensor;
  view = draw_view(choices, wanted.dtype, wanted.shape);
  if (wanted.contiguous && !view.is_contiguous()) view = plain_view(wanted.dtype, wanted.shape);
  if (wanted.domain != Domain()) return fill_domain(tensor, wanted.domain, wanted.style, seed);
  const bool holds_positions = wanted.role == Role::index && !is_inexact(wanted.dtype) &&
                               wanted.style != Style::kinks && wanted.style < Style::special;
  fill_values(tensor, holds_positions ? Style::index : wanted.style, index_bound(tensors), seed);
}

}  // namespace

std::optional<Lead> find_lead(const Program& program, const Plan& plan) {
  for (size_t i = 0; i < program.slots.size(); ++i) {
    const Slot& slot = program.slots[i];
    const Role role = program.signature[i].role;
    if (slot.items.empty() || slot.items[0].shape == kNone || role == Role::index ||
        role == Role::mask || plan.length(slot) == 0) {
      continue;
    }
    return Lead{plan.shape(slot.items[0], 0), plan.dtype(slot.items[0])};
  }
  return std::nullopt;
}

void build_argument(const Program& program, Plan& plan, size_t index, Choices& choices,
                    size_t first_block, size_t block_count, Case& result) {
  const Slot& slot = program.slots[index];
  const Parameter& parameter = program.signature[index];
  Argument& argument = result.arguments[index];
  if (plan.is_none(slot)) {
    argument.items.emplace_back();
    return;
  }
  argument.is_list = parameter.is_list;
  if (slot.kind == Slot::Kind::numbers) return build_numbers(program, plan, index, argument);
  for (size_t position = 0; position < plan.length(slot); ++position) {
    const Description& description = slot.item(position);
    const uint8_t byte = plan.item_choice(slot, position);
    OneChoice choice(byte);
    if (plan.is_none(slot, position)) {
      argument.items.emplace_back();
    } else if (parameter.type == Type::dtype) {
      argument.items.emplace_back(std::string(info(plan.dtype(description)).name));
    } else if (parameter.type != Type::tensor) {
      argument.items.emplace_back(choice.pick(description.words));
    } else {
      argument.items.emplace_back(TensorId{result.tensors.size()});
      choices.seek(first_block + position % block_count, Part::dress);
      add_tensor(choices,
                 {plan.dtype(description), plan.shape(description, position),
                  plan.domain(description, position), description.contiguous, parameter.role,
                  draw_style(choice)},
                 result.tensors);
    }
  }
}

}  // namespace opfuzz::notation
