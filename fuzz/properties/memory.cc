// A call touches only what its schema says, and its result depends on nothing but its arguments.
#include "fuzz/properties/compare.h"
#include "fuzz/properties/destination.h"
#include "fuzz/properties/device/variation.h"
#include "fuzz/properties/properties.h"
#include "ops/device.h"
#include "ops/overrun.h"

namespace opfuzz {
namespace {

Verdict touches_only_its_outputs(const Trial& trial, const Call& call) {
  if (has_overrun(call)) return failed({Symptom::stray_write, &call});
  const Traits& traits = trial.op().traits;
  Verdicts all("the call has no tensor");
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    if (operand.same_as >= 0) continue;
    const Damage damage = operand.inspect();
    // A tensor that was given a new shape may use any of its old storage.
    const bool relaid = operand.written && operand.moved;
    const auto storage = static_cast<int64_t>(operand.image->view().extent());
    if (damage.stray_place &&
        (!relaid || *damage.stray_place < 0 || *damage.stray_place >= storage)) {
      return failed({Symptom::stray_write, &call, nullptr, i, *damage.stray_place});
    }
    if (!operand.written && (damage.changed_element || operand.reshaped)) {
      if (!traits.may_mutate.empty()) return skipped(traits.may_mutate);
      return failed(
          {Symptom::input_changed, &call, nullptr, i, damage.changed_element.value_or(0)});
    }
    const bool unnoticed = operand.written && damage.changed_element && !operand.version_moved;
    all.add(unnoticed ? failed({Symptom::version, &call, nullptr, i}) : held());
  }
  return all.result();
}

Verdict aliases_only_as_declared(const Trial& trial, const Call& call) {
  for (size_t r = 0; r < call.results.size(); ++r) {
    const int shared = call.results[r].shares_storage_with;
    if (shared < 0 || call.results[r].values.count() == 0) continue;
    // The same tensor may have been passed for several parameters.
    bool declared = false;
    for (size_t p = 0; p < trial.op().signature.size(); ++p) {
      for_each_tensor(call.input->arguments[p], [&](size_t t) {
        declared = declared || (trial.op().signature[p].viewed &&
                                call.operands[t].memory == call.operands[shared].memory);
      });
    }
    if (declared) continue;
    const std::string_view excuse = trial.op().traits.may_alias;
    return excuse.empty() ? failed({Symptom::aliases_input, &call, nullptr, r}) : skipped(excuse);
  }
  return held();
}

// The second call finds another filler in gaps, guards, `out=` and fresh memory.
Verdict repeats_itself(Trial& trial, const Call& first) {
  const auto differs = [&](bool poison, bool fresh_poison, Symptom symptom) {
    const Call& second = trial.again(first, poison, fresh_poison);
    if (!second.returned()) return skipped("a repeated call is refused");
    // A write of the filler itself shows only against the other filler.
    if (has_overrun(second)) return failed({Symptom::stray_write, &second});
    Verdict verdict = compare(trial, second, first, Relation::same_call);
    if (verdict.is_failed()) verdict.failure->symptom = symptom;
    return verdict;
  };
  const bool same = first.poison;
  Verdict refilled = differs(!same, !same, Symptom::stale);
  if (!refilled.is_failed() || is_overrun(*refilled.failure)) return refilled;
  if (is_finite(as_complex(refilled.failure->got)) && device::varies_by_itself(trial, first))
    return skipped(device::kVaries);
  // The smallest change that makes the difference gives the plainest repro.
  Verdicts cause("");
  cause.add(differs(same, same, Symptom::unrepeatable));
  cause.add(differs(same, !same, Symptom::stale));
  cause.add(differs(!same, same, Symptom::stale));
  cause.add(refilled);
  return cause.result();
}

}  // namespace

// Methods and aliases are held against the plain call by `variants`, which shows stale memory too.
bool is_repeated(const Operator& op, const Variant& variant) {
  return (has_own_kernel(variant) || variant.form == Form::overload) &&
         op.traits.layout_is_meaning.empty();
}

Verdict check_memory(Trial& trial) {
  Verdicts all("no variant returns");
  for (const Variant& variant : trial.op().variants) {
    const Call* call = trial.given(variant).call;
    if (call == nullptr || !call->returned()) continue;
    all.add(touches_only_its_outputs(trial, *call));
    all.add(aliases_only_as_declared(trial, *call));
    if (is_repeated(trial.op(), variant)) all.add(repeats_itself(trial, *call));
  }
  if (const auto failure = unwritten_destination(trial)) all.add(failed(*failure));
  return all.result();
}

}  // namespace opfuzz
