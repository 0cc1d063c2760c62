// The meta device and fake tensors give the real call's shapes, dtypes and aliasing, and refuse the
// shapes and dtypes that it refuses.
#include "fuzz/properties/meta.h"

#include <algorithm>

#include "fuzz/properties/contract.h"
#include "fuzz/properties/disguise.h"
#include "fuzz/properties/plausibility.h"
#include "fuzz/properties/properties.h"
#include "fuzz/properties/refusal_cause.h"
#include "ops/device.h"

namespace opfuzz {
namespace {

// Skipping the exception saves most of the time, where every case would raise it.
constexpr int kConvincingMisses = 64;
// In ATen, a fake tensor takes ten times as long as the Meta kernel that it mostly runs.
constexpr uint64_t kCasesPerFake = 4;

// What the operator's calls on the meta device have come to so far.
struct Record {
  std::string missing;  // the kernel that all of them have lacked
  int misses = 0;       // negative once one did not
};

// What one device implements and another does not is no fault.
bool says_unsupported(const Call& call) {
  return std::ranges::any_of(
      std::array{"not support", "n't support", "not yet implemented"},
      [&](const char* words) { return call.message.find(words) != std::string::npos; });
}

Case on_meta(const Operator& op, Case input) {
  input.threads = 1;
  return on_device(op.signature, std::move(input), kMetaDevice);
}

Verdict skip_for(Trial& trial, const Call& meta) {
  if (meta.status == Status::too_large) return skipped("the meta call needs too much memory");
  if (!meta.message.starts_with(kLacksMetaKernel))
    return skipped("the meta call needs data, or code for a real device");
  trial.workspace().notes<Record>().missing = meta.message.substr(kLacksMetaKernel.size());
  return skipped(kNoMetaKernel);
}

// Only the operator's own kernel is certain to be missing for the next case too.
void keep_record(Trial& trial, const Call& meta) {
  Record& record = trial.workspace().notes<Record>();
  const bool lacks_own = meta.message.starts_with(kLacksMetaKernel) &&
                         meta.message.substr(kLacksMetaKernel.size()) == trial.op().name;
  record.misses = lacks_own && record.misses >= 0 ? record.misses + 1 : -1;
}

bool is_known_to_lack_kernel(Trial& trial) {
  return trial.workspace().notes<Record>().misses >= kConvincingMisses;
}

// The stride of a dimension of size 1 means nothing, and none does in an empty tensor.
bool has_strides_of(const Result& got, const Result& expected) {
  const Dims& shape = expected.values.shape;
  if (got.values.shape != shape || element_count(shape) == 0 ||
      got.strides.size() != shape.size() || expected.strides.size() != shape.size())
    return true;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] > 1 && got.strides[d] != expected.strides[d]) return false;
  }
  return true;
}

// ATen saves statistics for a backward pass in the dtype that the device's own kernel sums in.
bool is_saved_in_single_precision(const Operator& op, size_t result, DType got, DType real) {
  return result > 0 && !op.traits.third_party && got == DType::float32 &&
         (real == DType::float16 || real == DType::bfloat16);
}

// Or it saves none on one device, and the meta device follows another.
bool is_not_saved(const Operator& op, size_t result, const Result& real, const Call& call) {
  return result > 0 && !op.traits.third_party && real.values.shape == Dims{0} &&
         call.results[0].values.count() > 0;
}

Verdict gives_the_same_outline(const Trial& trial, const Call& meta, const Call& real) {
  if (meta.results.size() != real.results.size())
    return failed({Symptom::meta_result, &meta, &real});
  Verdicts all("a result is not a dense tensor");
  for (size_t r = 0; r < real.results.size(); ++r) {
    if (r > 0 && !trial.op().traits.auxiliary_results.empty()) break;
    const Result& got = meta.results[r];
    const Result& expected = real.results[r];
    if (got.kind != Result::Kind::outline || expected.kind != Result::Kind::tensor) continue;
    if (is_not_saved(trial.op(), r, expected, real)) continue;
    // A fake tensor stands in for the operand, which learns nothing of what was done to it.
    const bool is_fake = meta.input->guise != nullptr;
    if (is_fake && got.operand >= 0) continue;
    // Empty tensors have no memory to share.
    const bool aliases_alike =
        got.shares_storage_with == expected.shares_storage_with || expected.values.count() == 0;
    const bool is_typed_alike =
        got.values.dtype == expected.values.dtype ||
        is_saved_in_single_precision(trial.op(), r, got.values.dtype, expected.values.dtype);
    const bool agrees =
        with_sizes_from(meta, got.values.shape, expected.values.shape) == expected.values.shape &&
        is_typed_alike && aliases_alike;
    all.add(agrees ? held() : failed({Symptom::meta_result, &meta, &real, r}));
    // A fake kernel knows its device, and the compiler plans for the strides that it gives.
    if (is_fake && trial.op().traits.third_party && !has_strides_of(got, expected))
      all.add(failed({Symptom::meta_strides, &meta, &real, r}));
  }
  return all.result();
}

Verdict judge(Trial& trial, const Call& meta, const Call& real) {
  if (meta.returned()) return gives_the_same_outline(trial, meta, real);
  if (meta.status != Status::refused) return skip_for(trial, meta);
  if (says_unsupported(meta))
    return skipped("the meta call says that it does not support the case");
  if (!trial.op().traits.third_party && is_outside_rules(trial.op(), trial.input()))
    return skipped(kOutsideRules);
  return failed({Symptom::meta_refuses, &meta, &real});
}

Verdict check_meta_device(Trial& trial) {
  Trial& meta = trial.derive(on_meta(trial.op(), trial.input()));
  if (meta.input().arguments == trial.input().arguments && trial.input().tensors.empty())
    return skipped("the call has no tensor and no device");
  keep_record(trial, meta.plain());
  Verdict plain = judge(trial, meta.plain(), trial.plain());
  if (!plain.is_held()) return plain;
  for (const Variant& variant : trial.op().variants) {
    if (!has_own_kernel(variant) || (variant.index == 0 && !trial.has_odd_inputs())) continue;
    const Call* real = trial.given(variant).call;
    const Call* call = real != nullptr && real->returned() ? meta.given(variant).call : nullptr;
    if (call == nullptr) continue;
    Verdict verdict = judge(trial, *call, *real);
    // Which layouts are refused, and which results are cast, is each device's own affair.
    const bool may_differ =
        !call->returned() && (trial.is_odd_for(variant) || trial.input().destination.dtype);
    if (verdict.is_failed() && !may_differ) return verdict;
  }
  return plain;
}

}  // namespace

std::string_view missing_meta_kernel(const Trial& trial) {
  return trial.workspace().notes<Record>().missing;
}

std::string_view meta_obstacle(const Operator& op) {
  const bool has_device = std::ranges::any_of(op.signature, [](const Parameter& p) {
    return p.type == Type::tensor || p.type == Type::device;
  });
  return has_device ? "" : "the operator takes no tensor and no device";
}

Verdict check_meta(Trial& trial) {
  if (is_known_to_lack_kernel(trial)) return skipped(kNoMetaKernel);
  Verdict on_meta = check_meta_device(trial);
  const Guise* fake = trial.op().find_guise(Guise::Kind::fake);
  const bool is_sampled = trial.op().traits.third_party || trial.input().seed % kCasesPerFake == 0;
  if (on_meta.is_failed() || fake == nullptr || !is_sampled || trial.input().device != kHost)
    return on_meta;
  const Call& real = call_to_repeat(trial);
  Verdict faked = judge(trial, Disguise(trial, *fake).repeat(real), real);
  return faked.is_failed() || faked.is_held() ? faked : on_meta;
}

Verdict check_meta_refuses_alike(Trial& trial) {
  const Call& real = trial.plain();
  if (real.status != Status::refused || real.internal_assertion || trial.input().tensors.empty() ||
      is_known_to_lack_kernel(trial) || says_unsupported(real))
    return rejected();
  const Call& meta = trial.derive(on_meta(trial.op(), trial.input())).plain();
  if (!meta.returned() || !why_meaningless(trial).empty() ||
      !is_refused_for_shapes_or_dtypes(trial))
    return rejected();
  return failed({Symptom::meta_accepts, &meta, &real});
}

}  // namespace opfuzz
