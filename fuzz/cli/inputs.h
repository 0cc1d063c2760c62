// The cases that `replay` and `shrink` are pointed at.
#pragma once

#include "fuzz/engine/campaign.h"

namespace opfuzz {

struct InputSettings {
  const Catalog& catalog;
  Scope scope;                       // for libFuzzer inputs
  std::vector<std::string> devices;  // each case runs on these, or if there are none on its own
  LaneOptions lanes;
};

// A bad file goes to the report's errors, and a case that cannot run here to its skipped cases. The
// rest are given. Throws InputError for a path that does not exist.
std::vector<Case> read_inputs(const std::vector<std::string>& paths, const InputSettings& settings,
                              Report& report);

}  // namespace opfuzz
