#include "fuzz/properties/disguise.h"

#include <algorithm>

#include "fuzz/properties/compare.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/device/judge.h"
#include "fuzz/properties/gradient/excuses.h"
#include "fuzz/properties/gradient/pair.h"
#include "fuzz/properties/plausibility.h"
#include "generators/edit.h"
#include "ops/device.h"

namespace opfuzz {
namespace {

Case in_guise(Case input, const Guise& guise) {
  input.guise = &guise;
  if (guise.kind == Guise::Kind::fake) input.device = kMetaDevice;
  return input;
}

// Two formulas of ATen's agree only on what the operator is meant for. The arguments of a backward
// operator are meant to be those of one forward call, through which it is checked.
bool may_be_unintended(const Trial& trial) {
  const Operator& op = trial.op();
  return is_aten_backward(op) || (!op.traits.third_party && is_outside_rules(op, trial.input()));
}

Verdict unless_excused(Verdict verdict, Symptom symptom) {
  if (!verdict.is_failed()) return verdict;
  if (is_minor(verdict.failure->symptom))
    return skipped("only the sign of a zero, or which non-finite value comes back, differs");
  if (verdict.failure->reference_is_wrong) return skipped("the plain call is the less precise one");
  verdict.failure->symptom = symptom;
  return verdict;
}

}  // namespace

std::string_view guise_obstacle(const Operator& op, Guise::Kind kind) {
  if (!op.traits.takes_guises) return "it is no PyTorch operator";
  return op.find_guise(kind) == nullptr ? kNeedsPython : op.traits.unspecified_values;
}

const Call& call_to_repeat(Trial& trial) {
  const Call* call = trial.given(trial.op().variants[0]).call;
  return call != nullptr && call->returned() ? *call : trial.plain();
}

Disguise::Disguise(Trial& trial, const Guise& guise)
    : trial_(trial), disguised_(trial.derive(in_guise(trial.input(), guise))) {}

const Call& Disguise::repeat(const Call& call) {
  return disguised_.again(call, call.poison, call.fresh_poison);
}

Verdict Disguise::compare_results(const Call& got, const Call& expected, Symptom symptom) {
  Verdict verdict = unless_excused(device::judge(disguised_, trial_, got, expected), symptom);
  if (!verdict.is_failed()) return verdict;
  if (may_be_unintended(trial_)) return skipped(kOutsideRules);
  // A guise stands in for each operand, which learns nothing of a new shape.
  if (std::ranges::any_of(expected.operands, &Operand::moved))
    return skipped("the call changes the shape or strides of an argument");
  const Call& second = trial_.again(expected, !expected.poison, !expected.fresh_poison);
  const bool repeats =
      second.returned() && !compare(trial_, second, expected, Relation::same_call).is_failed();
  return repeats ? verdict : skipped("the plain call does not repeat its own result");
}

Verdict Disguise::compare_gradients(device::Backward& backward, Symptom symptom) {
  if (!trial_.op().traits.differentiable) return skipped(gradient::kUnregistered);
  Verdict verdict = unless_excused(backward.check(disguised_, trial_), symptom);
  if (!verdict.is_failed()) return verdict;
  if (may_be_unintended(trial_)) return skipped(kOutsideRules);
  if (!verdict.failure->call->returned()) return verdict;
  // At a kink or a tie, two formulas may each pick another gradient.
  Trial& near = trial_.derive(gradient::neighbour_of(with_plain_layouts(trial_.input()), 0));
  if (!near.plain().returned()) return skipped(gradient::kNotSmooth);
  Disguise nearby(near, *disguised_.input().guise);
  return device::Backward().check(nearby.disguised_, near).is_failed()
             ? verdict
             : skipped(gradient::kNotSmooth);
}

}  // namespace opfuzz
