// The result does not depend on the strides, offset or flags of any argument, `out=` included.
#include <algorithm>

#include "fuzz/properties/agreement.h"
#include "fuzz/properties/properties.h"

namespace opfuzz {

std::string_view layout_obstacle(const Operator& op) {
  if (!op.traits.layout_is_meaning.empty()) return op.traits.layout_is_meaning;
  const bool takes_tensors = std::ranges::count(op.signature, Type::tensor, &Parameter::type) > 0 ||
                             std::ranges::count(op.variants, Form::out, &Variant::form) > 0;
  return takes_tensors ? "" : "the operator takes no tensor";
}

Verdict check_layout(Trial& trial) {
  Verdicts all("all layouts are plain");
  for (const Variant& variant : trial.op().variants) {
    if (!trial.is_odd_for(variant)) continue;
    const Verdict& verdict = agreement(trial, variant);
    const bool fails_anyway = verdict.is_failed() && plain_agreement(trial, variant).is_failed();
    all.add(fails_anyway ? skipped("a variant differs on plain layouts too") : verdict);
  }
  return all.result();
}

}  // namespace opfuzz
