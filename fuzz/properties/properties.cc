#include "fuzz/properties/properties.h"

#include <algorithm>

#include "fuzz/properties/allowance.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/plausibility.h"
#include "generators/text.h"
#include "ops/device.h"

namespace opfuzz {
namespace {

Verdict unless_overdue(Verdict (*check)(Trial&), Trial& trial) {
  try {
    return check(trial);
  } catch (const Overdue&) {
    return skipped(kOverdue);
  }
}

Verdict check_one(Trial& trial, size_t index, Allowance* allowance) {
  const Property& property = kProperties[index];
  const auto run = [&](Verdict (*check)(Trial&)) {
    if (allowance == nullptr || property.share == 0) return unless_overdue(check, trial);
    return allowance->grant(index, [&] { return unless_overdue(check, trial); });
  };
  if (!trial.plain().returned()) {
    if (property.check_rejected == nullptr || !property.waiver_for(trial.op()).empty())
      return rejected();
    Verdict verdict = run(property.check_rejected);
    return verdict.is_failed() ? verdict : rejected();
  }
  const std::string_view obstacle = property.obstacle_for(trial.op());
  return obstacle.empty() ? run(property.check) : skipped(obstacle);
}

}  // namespace

PropertySet parse_properties(const std::vector<std::string>& names) {
  if (names.empty()) return PropertySet().set();
  std::vector<std::string> known;
  known.reserve(kProperties.size());
  for (const Property& property : kProperties) known.emplace_back(property.name);
  PropertySet chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name);
    if (found != known.end()) {
      chosen.set(found - known.begin());
    } else {
      const std::string hint = suggestion(name, known);
      throw InputError(cat("unknown property ", quote(name),
                           hint.empty() ? "; the properties are " + join(known, ", ") : hint));
    }
  }
  return chosen;
}

PropertySet needed_for(size_t property, PropertySet chosen) {
  // One wrong value fails these in turn, and the first of them makes the best report.
  const auto judges_values = [](size_t p) {
    return kProperties[p].check == check_reference || kProperties[p].check == check_precision ||
           kProperties[p].check == check_lanes || kProperties[p].check == check_device;
  };
  for (size_t p = 0; p < kProperties.size(); ++p) {
    const bool precedes = p < property && judges_values(p) && judges_values(property);
    if (kProperties[p].share > 0 && p != property && !precedes) chosen.reset(p);
  }
  return chosen;
}

PropertySet without_guises() { return ~parse_properties({"wrapper", "compile"}); }

void launch_ahead(Trial& trial, PropertySet chosen) {
  const Operator& op = trial.op();
  const auto has = [&](Verdict (*check)(Trial&)) {
    return chosen[std::ranges::find(kProperties, check, &Property::check) - kProperties.begin()];
  };
  // Which inputs such an operator writes shows only in the memory that comes back.
  if (!trial.launch_plain().returned() || !op.traits.may_mutate.empty() ||
      (op.inputs.must_refuse_others && breach_of_contract(op, trial.input())))
    return;
  const bool takes_all = has(check_crash) || has(check_variants) || has(check_memory);
  for (const Variant& variant : op.variants) {
    if (takes_all || (has(check_layout) && trial.is_odd_for(variant)) ||
        (has(check_device) && has_own_kernel(variant)))
      trial.launch(variant, has(check_memory) && is_repeated(op, variant));
  }
}

PropertyVerdicts check_all(Trial& trial, PropertySet chosen, Allowance* allowance) {
  PropertyVerdicts verdicts;
  if (trial.op().inputs.must_refuse_others && trial.plain().returned()) {
    if (auto breach = breach_of_contract(trial.op(), trial.input())) {
      verdicts.fill(skipped(kOffRule));
      if (kProperties[kCrashProperty].waiver_for(trial.op()).empty()) {
        verdicts[kCrashProperty] =
            failed({.symptom = Symptom::breaks_rule, .call = &trial.plain(), .note = *breach});
      }
      return verdicts;
    }
  }
  // `crash` goes last, since it looks at the calls that the others have made.
  for (size_t k = 1; k <= kProperties.size(); ++k) {
    const size_t p = (kCrashProperty + k) % kProperties.size();
    if (chosen[p]) verdicts[p] = check_one(trial, p, allowance);
  }
  std::optional<std::string_view> excuse;
  for (Verdict& verdict : verdicts) {
    if (!verdict.is_failed() || !is_about_meaning(verdict.failure->symptom)) continue;
    if (!excuse) excuse = why_meaningless(trial);
    if (!excuse->empty()) verdict = trial.plain().returned() ? skipped(*excuse) : rejected();
  }
  return verdicts;
}

}  // namespace opfuzz
