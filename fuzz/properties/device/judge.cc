#include "fuzz/properties/device/judge.h"

#include "fuzz/properties/applicability.h"
#include "fuzz/properties/compare.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/derived.h"
#include "fuzz/properties/device/variation.h"
#include "generators/edit.h"
#include "ops/device.h"

namespace opfuzz::device {
namespace {

// As a second opinion has it.
constexpr double kMargin = 8;

Verdict skip_for(const Call& refused) {
  if (refused.status == Status::too_large) return skipped("one device needs too much memory");
  if (refused.status == Status::unimplemented)
    return skipped("one device has no kernel for this call");
  return skipped("one device refuses what the other accepts");
}

// What ATen saves for a backward pass has the shape and dtype that the device's own kernel needs.
bool saves_other_things(const Operator& op, const Verdict& verdict) {
  return verdict.is_failed() && verdict.failure->symptom <= Symptom::dtype &&
         verdict.failure->subject > 0 && !op.traits.third_party &&
         is_accelerator(verdict.failure->call->input->device);
}

// What one kernel copies, another may interpolate between equal neighbours, and round.
bool is_a_rounded_copy(const Verdict& verdict) {
  if (!verdict.is_failed() || verdict.failure->symptom != Symptom::values) return false;
  const Failure& failure = *verdict.failure;
  const double epsilon = info(failure.call->results[failure.subject].values.dtype).epsilon;
  const Complex expected = as_complex(failure.expected);
  return category(failure.got) >= Category::floating &&
         std::abs(as_complex(failure.got) - expected) <= kMargin * epsilon * std::abs(expected);
}

Verdict compare_results(Trial& host, const Call& got, const Call& expected) {
  Verdict verdict = compare(host, got, expected, Relation::same_function);
  if (is_a_rounded_copy(verdict)) return compare(host, got, expected, Relation::other_formula);
  if (!saves_other_things(host.op(), verdict)) return verdict;
  Call first_ones = got;
  for (size_t r = verdict.failure->subject; r < got.results.size(); ++r)
    first_ones.results[r] = expected.results[r];
  verdict = compare(host, first_ones, expected, Relation::same_function);
  if (verdict.is_failed()) verdict.failure->call = &got;
  return verdict;
}

// A second opinion leaves alone a number that its dtype holds exactly, since one kernel treats it
// alike each time. Two kernels round the terms that it goes into differently, as with and without
// a fused multiply-add.
bool is_within_an_ulp_of_a_number(Trial& host, const Failure& failure) {
  if (failure.symptom != Symptom::values || category(failure.got) < Category::floating)
    return false;
  const Array& values = failure.reference->results[failure.subject].values;
  Case nudged = widened(with_plain_layouts(host.input()));
  const Call& centre = host.derive(nudged).plain();
  for_each_number(nudged, [&](Number& number) {
    if (category(number) == Category::floating)
      number = as_real(number) * (1 + info(values.dtype).epsilon);
  });
  const Call& moved = host.derive(std::move(nudged)).plain();
  if (!is_comparable(centre, *failure.reference, failure.subject) ||
      !is_comparable(moved, centre, failure.subject))
    return false;
  const auto element = [&](const Call& call) {
    return as_complex(call.results[failure.subject].values.at(failure.element));
  };
  const double change = std::abs(element(moved) - element(centre));
  return std::isfinite(change) &&
         std::abs(as_complex(failure.got) - as_complex(failure.expected)) <=
             failure.allowed + kMargin * change;
}

// An operator that computes fractions, and is asked for integers, cuts them off. Where the exact
// value is whole, the last bit decides.
bool is_cut_at_a_whole_number(Trial& host, const Failure& failure) {
  const std::optional<DType> dtype = requested_dtype(host.op(), host.input());
  if (failure.symptom != Symptom::values || !dtype || is_inexact(*dtype) ||
      std::abs(as_real(failure.got) - as_real(failure.expected)) != 1)
    return false;
  const Call& exact =
      host.derive(with_dtype(with_plain_layouts(host.input()), *dtype, DType::float64)).plain();
  if (!exact.returned() || exact.results.size() <= failure.subject) return false;
  const Array& values = exact.results[failure.subject].values;
  const double rounding = kMargin * info(DType::float32).epsilon * largest_finite(values);
  const auto is_whole = [&](int64_t i) {
    const double x = as_complex(values.at(i)).real();
    return std::abs(x - std::round(x)) <= rounding;
  };
  bool has_fractions = false;
  for (int64_t i = 0; i < values.count() && !has_fractions; ++i) has_fractions = !is_whole(i);
  return has_fractions && failure.element < values.count() && is_whole(failure.element);
}

}  // namespace

Verdict judge(Trial& other, Trial& host, const Call& got, const Call& expected) {
  if (got.internal_assertion && !expected.internal_assertion)
    return failed({Symptom::assertion, &got});
  if (!got.returned() || !expected.returned()) return skip_for(got.returned() ? expected : got);
  if (got.drew_random_numbers || expected.drew_random_numbers)
    return skipped("each device draws its own random numbers");
  Verdict verdict = compare_results(host, got, expected);
  if (!verdict.is_failed()) return verdict;
  // ATen's kernels read arguments that do not fit each other in ways of their own.
  if (verdict.failure->symptom == Symptom::shape && !host.op().traits.third_party &&
      is_outside_rules(host.op(), host.input()))
    return skipped(kOutsideRules);
  if (is_within_an_ulp_of_a_number(host, *verdict.failure) ||
      is_cut_at_a_whole_number(host, *verdict.failure))
    return skipped("the result is ill-conditioned or not unique");
  if (verdict.failure->symptom == Symptom::values && rounds_inside(host, *verdict.failure))
    return skipped(kRoundsInside);
  if (varies_by_itself(other, got)) return skipped(kVaries);
  if (verdict.failure->symptom == Symptom::values) verdict.failure->symptom = Symptom::device;
  verdict.failure->evidence = DeviceEvidence();
  return verdict;
}

}  // namespace opfuzz::device
