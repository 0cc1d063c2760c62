// From a failing case to a finding: shrink it, learn what it needs, and confirm it in a fresh
// process.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/findings/finding.h"
#include "fuzz/learn/supply.h"

namespace opfuzz {

struct Suspect {
  Case input;
  Sighting sighting;
  // Where the case came from, if it was generated.
  const Supply* supply = nullptr;
  ChoiceBytes choices;
  // Its arguments may be what a producer returned, and then are valid only as they are.
  bool is_chained = false;
};

// Nothing, if the failure does not show again. All throw WorkerError.
std::optional<Finding> investigate(Examination& examination, const Suspect& suspect);

// The finding for a case whose arguments do not match.
std::optional<Finding> report_missing_check(Examination& examination, const Case& input);

// The finding for a case that is already small, if it still fails as `key` says.
std::optional<Finding> recheck(Examination& examination, const Case& input, const Key& key);

}  // namespace opfuzz
