// Runs a finding's case as the first of a fresh process, which writes its words and its repro.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/findings/finding.h"

namespace opfuzz {

// Gives whether the case failed as `sighting` says. If so, sets its words, repro and picture.
bool confirm(Examination& examination, Sighting sighting, Finding& finding);

// The same for a known finding, in one process and for any failure that its key covers. A call
// that outlasts `call_seconds` is a hang.
bool confirm_known(Examination& examination, Finding& finding, double call_seconds);

// That a known finding's case still fails as it is written down.
struct Claim {
  const Operator* op = nullptr;
  PropertySet properties;
  Finding finding;
  bool is_confirmed = false;
};

// Runs all of them in one process, so none may be fatal. One that it leaves unconfirmed may still
// fail alone. Gives the CPU seconds.
double confirm_together(std::span<Claim> claims, Lane& lane, Deadline deadline);

}  // namespace opfuzz
