// A narrow dtype agrees with the same operator in a wider one, within the error that the input
// allows.
#include <algorithm>

#include "fuzz/properties/applicability.h"
#include "fuzz/properties/compare.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/derived.h"
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/index_width.h"
#include "fuzz/properties/last_bit.h"
#include "fuzz/properties/properties.h"
#include "generators/edit.h"
#include "generators/random.h"

namespace opfuzz {
namespace {

// Where bfloat16, the coarsest dtype, stops counting.
constexpr int64_t kLongSum = 256;

// Of the case's tensors and dtype arguments; an exact dtype if none is inexact.
DType coarsest_dtype(const Operator& op, const Case& input) {
  DType coarsest = DType::boolean;
  const auto look_at = [&](DType dtype) {
    if (info(dtype).epsilon > info(coarsest).epsilon) coarsest = dtype;
  };
  for (const Tensor& tensor : input.tensors) look_at(tensor.dtype);
  look_at(requested_dtype(op, input).value_or(coarsest));
  return real_dtype(coarsest);
}

Case in_single_precision(Case input) {
  for (const DType half : {DType::float16, DType::bfloat16})
    input = with_dtype(std::move(input), half, DType::float32);
  return with_dtype(std::move(input), DType::complex32, DType::complex64);
}

// A kernel may round its scalars, and inputs of other dtypes, to its own dtype before it starts.
Case with_rounded_operands(const Operator& op, Case input, DType dtype) {
  const auto rounded_to_it = [&](const Number& number) -> Number {
    const Complex z = as_complex(number);
    const double real = as_real(rounded(dtype, z.real()));
    if (category(number) == Category::complex)
      return Complex(real, as_real(rounded(dtype, z.imag())));
    return category(number) == Category::floating ? Number(real) : Number(as_integer(real));
  };
  for (size_t p = 0; p < op.signature.size(); ++p) {
    const Type type = op.signature[p].type;
    if (op.signature[p].role != Role::none) continue;
    for (Item& item : input.arguments[p].items) {
      auto* number = std::get_if<Number>(&item);
      if (number != nullptr && category(*number) != Category::boolean &&
          (type == Type::scalar || type == Type::floating))
        *number = rounded_to_it(*number);
    }
    for_each_tensor(input.arguments[p], [&](size_t t) {
      if (real_dtype(input.tensors[t].dtype) == dtype) return;
      Tensor& tensor = input.tensors[t] = spelt_out(input.tensors[t]);
      for (int64_t i = 0; i < tensor.pattern_size(); ++i)
        tensor.set_pattern_at(i, rounded_to_it(tensor.pattern_at(i)));
    });
  }
  return input;
}

// The plain call in float64, or else in float32.
const Call* wider_call(Trial& trial, Case input, DType narrow) {
  // A long ramp stays one when it is widened, and would then go on where it had been rounded or
  // had overflowed.
  for (Tensor& tensor : input.tensors) {
    if (tensor.step != 0 && is_inexact(tensor.dtype)) tensor = spelt_out(tensor);
  }
  for (const bool is_double : {true, false}) {
    if (!is_double && narrow == DType::float32) break;
    Case wide = is_double ? widened(input) : in_single_precision(input);
    if (breach_of_contract(trial.op(), wide)) continue;
    const Call& call = trial.derive(std::move(wide)).plain();
    if (call.returned()) return &call;
  }
  return nullptr;
}

// Terms that cancel make a result small and leave its error, so most differences of an operator
// that mixes elements are more than a few ulps. This spares them the second opinion.
bool is_plainly_close(const Trial& trial, const Call& got, const Call& wide, DType narrow) {
  if (trial.op().traits.elementwise) return false;
  double inputs = 0;
  for (const Tensor& tensor : trial.input().tensors) {
    if (is_inexact(tensor.dtype))
      inputs = std::max(inputs, largest_finite(tensor.distinct_elements()));
  }
  for (size_t r = 0; r < got.results.size(); ++r) {
    const Array& a = got.results[r].values;
    const Array& b = wide.results[r].values;
    const double allowed = is_inexact(a.dtype) ? kLeastAllowed * info(narrow).epsilon *
                                                     std::max(inputs, largest_finite(a))
                                               : 0;
    for (int64_t i = 0; i < a.count(); ++i) {
      if (!(std::abs(as_complex(a.at(i)) - as_complex(b.at(i))) <= allowed)) return false;
    }
  }
  return std::any_of(got.results.begin(), got.results.end(),
                     [](const Result& r) { return r.values.count() > 0; });
}

Verdict judge(Trial& trial, const Call& wide, DType narrow) {
  const Call& got = trial.plain();
  for (size_t r = 0; r < std::max(got.results.size(), wide.results.size()); ++r) {
    if (!is_comparable(wide, got, r)) return skipped("the result's shape depends on the dtype");
  }
  if (is_plainly_close(trial, got, wide, narrow)) return held();
  Verdict verdict = compare(trial, got, wide, Relation::wider_dtype);
  if (verdict.is_failed()) verdict.failure->symptom = Symptom::imprecise;
  return verdict;
}

// A kernel that takes a raw pointer, and checks no dtype, reads the same bytes as an integer tensor
// alike.
bool ignores_a_dtype(Trial& trial, const Case& input) {
  const auto gives_the_same = [&](size_t t, Tensor tensor) {
    Case other = input;
    other.tensors[t] = std::move(tensor);
    if (breach_of_contract(trial.op(), other)) return false;
    const Call& call = trial.derive(std::move(other)).plain();
    return call.returned() && std::ranges::equal(call.results, trial.plain().results,
                                                 [](const Result& a, const Result& b) {
                                                   return a.values.bytes == b.values.bytes;
                                                 });
  };
  for (size_t t = 0; t < input.tensors.size(); ++t) {
    const Tensor& tensor = input.tensors[t];
    if (!is_inexact(tensor.dtype) || info(tensor.dtype).size > sizeof(int64_t)) continue;
    const size_t size = info(tensor.dtype).size;
    Tensor raw = spelt_out(tensor);
    raw.dtype = size == 2 ? DType::int16 : size == 4 ? DType::int32 : DType::int64;
    if (gives_the_same(t, raw) && !gives_the_same(t, retyped(tensor, raw.dtype))) return true;
  }
  return false;
}

// A resampler computes each position in float32, where a long axis leaves few bits for the
// fraction.
bool is_within_rounding_of_position(const Case& input, const Failure& failure) {
  if (std::ranges::count(input.arguments, "align_corners", &Argument::name) == 0 ||
      input.tensors.empty() || input.tensors[0].shape.empty())
    return false;
  const Tensor& image = input.tensors[0];
  const double slope = 2 * largest_finite(image.distinct_elements());
  const auto length = static_cast<double>(std::ranges::max(image.shape));
  return std::abs(as_complex(failure.got) - as_complex(failure.expected)) <=
         length * info(DType::float32).epsilon * slope;
}

Verdict agrees_with_wider(Trial& trial, DType narrow) {
  const Case input = with_plain_layouts(trial.input());
  const Call* wide = wider_call(trial, input, narrow);
  if (wide == nullptr) return skipped("the operator takes no wider dtype");
  Verdict verdict = judge(trial, *wide, narrow);
  if (!verdict.is_failed()) return verdict;
  if (is_outside_rules(trial.op(), trial.input())) return skipped(kOutsideRules);
  if (is_decided_by_last_bit(trial, *verdict.failure, narrow))
    return skipped("the result is ill-conditioned or not unique");
  if (is_within_rounding_of_position(input, *verdict.failure))
    return skipped("a position on a long axis is rounded to float32");
  if (trial.op().traits.third_party && ignores_a_dtype(trial, input))
    return skipped("the operator does not check a dtype, and reads raw bytes");
  const Case rounded_input = with_rounded_operands(trial.op(), input, narrow);
  if (rounded_input == input) return verdict;
  const Call* other = wider_call(trial, rounded_input, narrow);
  if (other == nullptr) return skipped("an operand is out of range for the narrow dtype");
  Verdict second = judge(trial, *other, narrow);
  return second.is_failed() ? verdict : second;
}

// Terms of one sign and size let a sum grow until a narrow accumulator drops them.
std::optional<Case> long_sum_of(const Operator& op, const Case& given, DType narrow) {
  // What a chain has made valid may not stay so with other values.
  if (op.traits.elementwise || !op.inputs.chains.empty() || narrow == DType::float32 ||
      given.largest_tensor() <= kLongSum)
    return std::nullopt;
  Case input = with_plain_layouts(given);
  Random random(input.seed);
  for (size_t p = 0; p < op.signature.size(); ++p) {
    for_each_tensor(input.arguments[p], [&](size_t t) {
      Tensor& tensor = input.tensors[t];
      if (!is_inexact(tensor.dtype) || tensor.count() == 0 || op.signature[p].role != Role::none)
        return;
      tensor.pattern.clear();
      tensor.step = 0;
      tensor.append(random.pick(std::to_array({1.0, 0.5, 0.75})));
    });
  }
  return breach_of_contract(op, input) ? std::nullopt : std::optional(std::move(input));
}

}  // namespace

std::string_view precision_obstacle(const Operator& op) {
  if (!op.traits.unspecified_values.empty()) return op.traits.unspecified_values;
  return op.traits.layout_is_meaning;
}

Verdict check_precision(Trial& trial) {
  if (const auto failure = narrow_index_failure(trial)) return failed(*failure);
  const Operator& op = trial.op();
  const DType narrow = coarsest_dtype(op, trial.input());
  if (!is_inexact(narrow) || narrow == DType::float64)
    return skipped("no floating dtype is narrower than float64");
  if (trial.plain().drew_random_numbers) return skipped("the result is random");
  // A long sum goes first: its error grows steadily with the length, so it shrinks in few steps.
  Verdicts all("");
  if (std::optional<Case> alike = long_sum_of(op, trial.input(), narrow)) {
    Trial& other = trial.derive(std::move(*alike));
    if (other.plain().returned()) all.add(agrees_with_wider(other, narrow));
  }
  if (!all.result().is_failed()) all.add(agrees_with_wider(trial, narrow));
  return all.result();
}

}  // namespace opfuzz
