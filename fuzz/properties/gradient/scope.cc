#include "fuzz/properties/gradient/scope.h"

#include "fuzz/properties/contract.h"
#include "fuzz/properties/gradient/function.h"
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/plausibility.h"
#include "fuzz/properties/second_opinion.h"
#include "ops/rules/gradient_table.h"

namespace opfuzz::gradient {
namespace {

// Of all inputs and results. Past it, the arithmetic between two calls would be taken for a hang.
constexpr int64_t kMostElements = 280'000;

bool is_off(const Argument& argument, const Parameter& parameter) {
  if (parameter.default_value) return argument.items == parameter.default_value->items;
  const auto* number = argument.get<Number>();
  return parameter.optional ? argument.is_none() : number != nullptr && as_complex(*number) == 0.0;
}

std::string_view setting_that_is_on(const Operator& op, const Call& plain) {
  if (op.traits.waivers.empty()) return {};
  for (size_t p = 0; p < op.signature.size(); ++p) {
    const std::string_view reason = caveat_on(op, Caveat::setting, op.signature[p].name);
    if (!reason.empty() && !is_off(plain.input->arguments[p], op.signature[p])) return reason;
  }
  for (const Result& result : plain.results) {
    const std::string_view reason =
        caveat_on(op, Caveat::setting, returned_name(op, std::max(result.returned, 0)));
    if (!reason.empty() && largest_finite(result.values) != 0) return reason;
  }
  return {};
}

std::string_view shapes_that_differ(const Operator& op, const Case& input) {
  const Dims* first = nullptr;
  for (size_t p = 0; p < op.signature.size(); ++p) {
    const std::string_view reason = caveat_on(op, Caveat::same_shape, op.signature[p].name);
    bool differs = false;
    for_each_tensor(input.arguments[p], [&](size_t t) {
      if (reason.empty()) return;
      if (first == nullptr) first = &input.tensors[t].shape;
      differs = differs || input.tensors[t].shape != *first;
    });
    if (differs) return reason;
  }
  return {};
}

// A formula converts a Scalar to its tensors' dtype, where the operator itself may not.
bool has_number_out_of_range(const Case& input) {
  double largest = 0;
  for_each_number(input, [&](const Number& x) {
    if (category(x) >= Category::floating && is_finite(as_complex(x)))
      largest = std::max(largest, magnitude(as_complex(x)));
  });
  return std::ranges::any_of(input.tensors, [&](const Tensor& tensor) {
    return is_inexact(tensor.dtype) && largest > info(tensor.dtype).highest;
  });
}

bool holds_nan(const Tensor& tensor) {
  for (int64_t i = 0; i < tensor.pattern_size(); ++i) {
    if (is_nan(as_complex(tensor.pattern_at(i)))) return true;
  }
  return false;
}

}  // namespace

std::string_view obstacle_in(const Operator& op, const Call& plain) {
  const Case& input = *plain.input;
  if (!any(differentiable_inputs(op, input))) return "no input can have a derivative";
  if (!any(differentiable_results(op, plain))) return "no result can have a derivative";
  int64_t elements = 0;
  for (const Tensor& tensor : input.tensors) elements += tensor.count();
  for (const Result& result : plain.results) elements += result.values.count();
  return elements > kMostElements ? "the case is too large to differentiate"
                                  : setting_that_is_on(op, plain);
}

std::string_view excuse_for(const Operator& op, const Case& input) {
  if (!op.traits.not_unique.empty()) return op.traits.not_unique;
  if (!op.traits.duplicate_indices.empty() && Hazards(op, input).duplicate_indices)
    return op.traits.duplicate_indices;
  bool has_nan = false;
  for_each_number(input, [&](const Number& x) { has_nan = has_nan || is_nan(as_complex(x)); });
  if (has_nan) return "a number among the arguments is NaN";
  if (has_number_out_of_range(input))
    return "a number among the arguments is past the range of a tensor's dtype";
  if (is_aten_backward(op) && std::ranges::any_of(input.tensors, holds_nan))
    return "the forward operator has no derivative at NaN";
  if (const std::string_view reason = shapes_that_differ(op, input); !reason.empty()) return reason;
  return is_outside_rules(op, input) ? kOutsideRules : "";
}

bool ties_with_a_constant(const Operator& op, const Case& input) {
  const ValueSet values = inexact_values(input);
  bool ties = false;
  const auto look_at = [&](const Number& number) {
    const double x = as_complex(number).real();
    ties = ties || (std::isfinite(x) && (values.contains({x, 0}) || values.contains({-x, 0})));
  };
  for (size_t p = 0; p < op.signature.size(); ++p) {
    const Parameter& parameter = op.signature[p];
    const auto* number = input.arguments[p].get<Number>();
    if (number != nullptr && (parameter.type == Type::scalar || parameter.type == Type::floating))
      look_at(*number);
    for_each_tensor(input.arguments[p], [&](size_t t) {
      if (is_inexact(input.tensors[t].dtype) || parameter.role != Role::none) return;
      const Array elements = input.tensors[t].distinct_elements();
      for (int64_t i = 0; i < elements.count(); ++i) look_at(elements.at(i));
    });
  }
  return ties;
}

}  // namespace opfuzz::gradient
