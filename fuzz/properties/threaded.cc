#include "fuzz/properties/threaded.h"

#include <algorithm>

#include "fuzz/properties/compare.h"
#include "fuzz/properties/contract.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

// A change in the number of threads takes as long as dozens of calls.
constexpr uint64_t kCasesPerSample = 32;
constexpr uint64_t kCasesPerLongSample = 128;
// Past the size from which PyTorch shares out a loop over elements.
constexpr int64_t kLongElements = 32'771;
constexpr int kThreads = 3;

// Tensors of one shape grow alike. Others might no longer match, and so might a size that is passed
// as a number.
std::optional<Case> lengthened(Trial& trial) {
  Case input = with_plain_layouts(trial.input());
  const Operator& op = trial.op();
  Dims shape = input.tensors[0].shape;
  const int64_t count = element_count(shape);
  const auto has_the_shape = [&](const Tensor& t) { return t.shape == shape; };
  const auto is_no_larger = [&](const Result& r) { return r.values.count() <= count; };
  if (shape.empty() || count < 2 || !op.inputs.chains.empty() ||
      !std::ranges::all_of(input.tensors, has_the_shape) ||
      !std::ranges::all_of(trial.plain().results, is_no_larger))
    return std::nullopt;
  shape[0] = kLongElements / (count / shape[0]) + 1;
  for (Tensor& tensor : input.tensors) tensor = reshaped(tensor, shape);
  if (is_outside_rules(op, input)) return std::nullopt;
  return input;
}

Trial& on_threads(Trial& trial, int threads) {
  Case input = trial.input();
  input.threads = threads;
  return trial.derive(std::move(input));
}

// No wider dtype measures the rounding of float64, so the bound for n terms in any order serves.
bool is_within_error_of_sum(const Failure& failure) {
  const Array& values = failure.call->results[failure.subject].values;
  if (real_dtype(values.dtype) != DType::float64 || values.count() == 0) return false;
  const auto terms = static_cast<double>(failure.call->input->largest_tensor()) /
                     static_cast<double>(values.count());
  const Complex expected = as_complex(failure.expected);
  return std::abs(as_complex(failure.got) - expected) <=
         terms * info(DType::float64).epsilon * std::abs(expected);
}

Verdict blamed_on_threads(Verdict verdict) {
  if (!verdict.is_failed()) return verdict;
  if (verdict.failure->symptom != Symptom::values)
    return skipped("the number of threads changes a shape or a special value");
  if (is_within_error_of_sum(*verdict.failure))
    return skipped("the number of threads changes the order of a long sum");
  verdict.failure->symptom = Symptom::lane;
  verdict.failure->reference_is_wrong = false;
  return verdict;
}

Verdict one_thread_gives_the_same(Trial& trial) {
  Trial& single = on_threads(trial, 1);
  if (!single.plain().returned()) return skipped("the call is refused on one thread");
  Verdict verdict = compare(single, trial.plain(), single.plain(), Relation::same_function);
  // Cases this long are rare, and a length that one number of threads divides, the next does not.
  for (const int threads : {2, 3, 5}) {
    if (!verdict.is_held() || threads == trial.input().threads) continue;
    const Call& call = on_threads(trial, threads).plain();
    if (call.returned()) verdict = compare(single, call, single.plain(), Relation::same_function);
  }
  return blamed_on_threads(std::move(verdict));
}

// On the case's own layouts, since each of those may have its own parallel loop.
Verdict agrees_with_serial(Trial& serial) {
  const Variant& variant = serial.op().variants[0];
  const Call* expected = serial.given(variant).call;
  if (expected == nullptr || !expected->returned()) return skipped("the layout is refused");
  const Call* got = on_threads(serial, kThreads).given(variant).call;
  if (got == nullptr || !got->returned()) return skipped("the call is refused on several threads");
  Verdict verdict = blamed_on_threads(compare(serial, *got, *expected, Relation::same_function));
  if (!verdict.is_failed()) return verdict;
  // That is for `memory` to report.
  const Call& again = serial.again(*expected, !expected->poison, !expected->poison);
  if (!again.returned() || !compare(serial, again, *expected, Relation::same_call).is_held())
    return skipped("the result varies on one thread too");
  return verdict;
}

}  // namespace

// The seeds sampled are not the simplest, so that a case that fails by its own threads is shrunk to
// one that still names them.
std::optional<Verdict> agrees_on_threads(Trial& trial) {
  const Case& input = trial.input();
  if (input.threads > 1) return one_thread_gives_the_same(trial);
  if (input.seed % kCasesPerSample != kCasesPerSample - 1 || input.largest_tensor() < 2)
    return std::nullopt;
  if (input.seed % kCasesPerLongSample == kCasesPerLongSample - 1) {
    if (std::optional<Case> longer = lengthened(trial)) {
      Trial& other = trial.derive(std::move(*longer));
      if (other.plain().returned()) return agrees_with_serial(other);
    }
  }
  return agrees_with_serial(trial);
}

}  // namespace opfuzz
