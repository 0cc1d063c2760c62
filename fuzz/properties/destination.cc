#include "fuzz/properties/destination.h"

#include <algorithm>

#include "fuzz/properties/contract.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({"out", "output", "result"});

// A schema does not tell a destination from a tensor that is updated, so the name has to. Only a
// rule says that it has the right shape. An index, a mask or a count may pick a part of it.
std::optional<size_t> destination_of(const Operator& op, const Case& input) {
  const Variant& variant = op.variants[0];
  if (!op.inputs.binding || !op.traits.third_party || variant.written.size() != 1 ||
      !op.traits.unspecified_values.empty() ||
      std::ranges::count(kNames, op.signature[variant.written[0]].name) == 0 ||
      std::ranges::count(op.signature, Type::integer, &Parameter::type) > 0)
    return std::nullopt;
  const auto* id = input.arguments[variant.written[0]].get<TensorId>();
  if (id == nullptr) return std::nullopt;
  for (size_t t = 0; t < input.tensors.size(); ++t) {
    if (t != id->index && !is_inexact(input.tensors[t].dtype)) return std::nullopt;
  }
  return id->index;
}

Tensor constant_like(const Tensor& tensor, const Number& value) {
  Array values(tensor.dtype, tensor.shape);
  for (int64_t i = 0; i < values.count(); ++i) values.set(i, value);
  return literal_tensor(values);
}

// Null where the call is refused, or does more than to fill its destination.
const Call* call_on(Trial& trial, Case input, size_t destination, bool poison) {
  Tensor& tensor = input.tensors[destination];
  const Dims shape = tensor.shape;
  tensor = constant_like(tensor, filler(tensor.dtype, poison));
  if (breach_of_contract(trial.op(), input)) return nullptr;
  const Call& call = trial.derive(std::move(input)).plain();
  const bool only_fills = call.returned() && !call.drew_random_numbers &&
                          call.results.size() == 1 && call.results[0].values.shape == shape;
  return only_fills ? &call : nullptr;
}

bool holds_filler(const Call& call, int64_t element, bool poison) {
  const Array& values = call.results[0].values;
  return identical(values.at(element), rounded(values.dtype, filler(values.dtype, poison)));
}

// Whether the element stays as it is when all inputs hold one number, whichever that is.
bool is_left_whatever_the_values(Trial& trial, Case input, size_t destination, int64_t element) {
  return std::ranges::all_of(std::array{0.5, -3.0, 0.0, 1000.0}, [&](double value) {
    Case other = input;
    for (Tensor& tensor : other.tensors) tensor = constant_like(tensor, value);
    if (breach_of_contract(trial.op(), other)) return value != 0.5;
    const Call* call = call_on(trial, std::move(other), destination, true);
    return call != nullptr && holds_filler(*call, element, true);
  });
}

}  // namespace

std::optional<Failure> unwritten_destination(Trial& trial) {
  const std::optional<size_t> destination = destination_of(trial.op(), trial.input());
  if (!destination) return std::nullopt;
  const Case input = with_plain_layouts(trial.input());
  const Call* zeroed = call_on(trial, input, *destination, false);
  const Call* poisoned = call_on(trial, input, *destination, true);
  if (zeroed == nullptr || poisoned == nullptr) return std::nullopt;
  const Array& first = zeroed->results[0].values;
  const Array& second = poisoned->results[0].values;
  std::optional<int64_t> left;
  bool overwrites = false;
  for (int64_t i = 0; i < first.count(); ++i) {
    if (identical(first.at(i), second.at(i))) {
      overwrites =
          overwrites || (is_finite(as_complex(first.at(i))) && !holds_filler(*zeroed, i, false));
    } else if (holds_filler(*zeroed, i, false) && holds_filler(*poisoned, i, true)) {
      left = left.value_or(i);
    } else {
      return std::nullopt;  // it computes with what was there
    }
  }
  if (!left || !overwrites || !is_left_whatever_the_values(trial, input, *destination, *left))
    return std::nullopt;
  return Failure{Symptom::stale, poisoned, zeroed, 0, *left, second.at(*left), first.at(*left)};
}

}  // namespace opfuzz
