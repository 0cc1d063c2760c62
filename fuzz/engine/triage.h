// From a failing case to a finding: shrink it, learn what it needs, and confirm it in a fresh
// process.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/findings/finding.h"
#include "generators/generate.h"

namespace opfuzz {

struct Suspect {
  Case input;
  Sighting sighting;
  // Where the case came from, if it was generated.
  const Generator* generator = nullptr;
  ChoiceBytes choices;
};

// Nothing, if the failure does not show again. Both throw WorkerError.
std::optional<Finding> investigate(Examination& examination, const Suspect& suspect);

// The finding for a case that is already small, if it still fails as `key` says.
std::optional<Finding> recheck(Examination& examination, const Case& input, const Key& key);

}  // namespace opfuzz
