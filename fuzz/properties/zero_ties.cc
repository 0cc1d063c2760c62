#include "fuzz/properties/zero_ties.h"

#include <bit>

#include "fuzz/properties/contract.h"
#include "fuzz/properties/derived.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

// Exact in every floating dtype, and no sum, product or power of itself.
constexpr double kShared = 0.75;

bool is_zero_operand(const Parameter& parameter, const Number* number) {
  return parameter.type == Type::scalar && number != nullptr && as_complex(*number) == 0.0;
}

bool has_opposite_zeros(const Signature& signature, const Case& input) {
  // The places of the parameters that hold each zero, as bits.
  uint64_t positive = 0;
  uint64_t negative = 0;
  for (size_t p = 0; p < signature.size(); ++p) {
    const auto look_at = [&](const Number& number) {
      const Complex z = as_complex(number);
      if (z == 0.0) (std::signbit(z.real()) ? negative : positive) |= uint64_t{1} << p % 64;
    };
    const auto* number = input.arguments[p].get<Number>();
    if (is_zero_operand(signature[p], number)) look_at(*number);
    for_each_tensor(input.arguments[p], [&](size_t t) {
      const Array values = input.tensors[t].distinct_elements();
      for (int64_t i = 0; i < values.count(); ++i) look_at(values.at(i));
    });
  }
  return positive != 0 && negative != 0 && !std::has_single_bit(positive | negative);
}

// Among three, equivalent formulas add and subtract in other orders.
bool has_three_operands(const Signature& signature, const Case& input) {
  size_t count = 0;
  for (size_t p = 0; p < signature.size(); ++p) {
    const Type type = signature[p].type;
    count +=
        (type == Type::tensor || type == Type::scalar) && !input.arguments[p].is_none() ? 1 : 0;
  }
  return count >= 3;
}

}  // namespace

bool picks_among_zeros(Trial& trial) {
  const Signature& signature = trial.op().signature;
  if (!has_three_operands(signature, trial.input()) &&
      !has_opposite_zeros(signature, trial.input()))
    return false;
  Case alike = with_plain_layouts(trial.input());
  for (size_t p = 0; p < signature.size(); ++p) {
    for_each_tensor(alike.arguments[p], [&](size_t t) {
      if (signature[p].role == Role::none && !is_inexact(alike.tensors[t].dtype))
        alike.tensors[t] = retyped(alike.tensors[t], DType::float32);
    });
  }
  alike = with_changed_elements(std::move(alike),
                                [](Component part) { return part.is_imaginary ? 0 : kShared; });
  for (size_t p = 0; p < signature.size(); ++p) {
    if (is_zero_operand(signature[p], alike.arguments[p].get<Number>()))
      alike.arguments[p].items[0] = Number(kShared);
  }
  if (breach_of_contract(trial.op(), alike)) return false;
  Aside aside(trial, std::move(alike));
  const Call& call = aside.call();
  if (!call.returned() || call.results.empty()) return false;
  const Array& values = call.results[0].values;
  for (int64_t i = 0; i < values.count(); ++i) {
    if (as_complex(values.at(i)) != kShared) return false;
  }
  return true;
}

}  // namespace opfuzz
