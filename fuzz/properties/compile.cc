// The operator under torch.compile agrees with eager mode, forward and backward.
#include <algorithm>
#include <array>

#include "fuzz/properties/disguise.h"
#include "fuzz/properties/distribution/checks.h"
#include "fuzz/properties/plausibility.h"
#include "fuzz/properties/properties.h"

namespace opfuzz {
namespace {

// ATen has kernels that read their tensors and were never given a form that can be traced. In a
// user's formula the same error is a fault.
bool needs_data(const Call& got) {
  return std::ranges::any_of(
      std::to_array({"data is not allocated", "access data pointer", "CPU tensor", "be on CPU"}),
      [&](const char* words) { return got.message.find(words) != std::string::npos; });
}

Verdict judge_refusal(const Operator& op, const Call& got, const Call& eager) {
  if (got.status == Status::too_large) return skipped("the compiled call needs too much memory");
  if (got.status == Status::unimplemented) return skipped("the compiler cannot take this call");
  if (!op.traits.third_party && (is_aten_private(op) || needs_data(got)))
    return skipped("ATen does not promise to trace this operator");
  return failed({Symptom::compile_refuses, &got, &eager});
}

}  // namespace

std::string_view compile_obstacle(const Operator& op) {
  return guise_obstacle(op, Guise::Kind::compiled);
}

Verdict check_compile(Trial& trial) {
  const Operator& op = trial.op();
  if (op.traits.law) return draws::follows_its_law_when_compiled(trial);
  if (trial.plain().drew_random_numbers) return skipped("the results are random");
  // One compilation is dear, so the seed picks the kind.
  Disguise disguise(
      trial, *op.find_guise(trial.input().seed % 2 == 0 ? Guise::Kind::compiled
                                                        : Guise::Kind::compiled_for_any_shape));
  const Call& eager = call_to_repeat(trial);
  const Call& got = disguise.repeat(eager);
  if (!got.returned()) return judge_refusal(op, got, eager);
  Verdict forward = disguise.compare_results(got, eager, Symptom::compiled);
  if (!forward.is_held()) return forward;

  device::Backward backward;
  Verdict verdict = disguise.compare_gradients(backward, Symptom::compiled_gradient);
  if (!verdict.is_failed()) return forward;
  if (!verdict.failure->call->message.empty()) verdict.failure->symptom = Symptom::compile_refuses;
  return verdict;
}

}  // namespace opfuzz
