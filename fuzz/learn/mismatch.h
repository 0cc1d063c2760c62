// Tells an operator that lacks a check on its arguments from one that has a fault on valid ones.
// Both run off the end of a tensor.
#pragma once

#include "fuzz/learn/sketch.h"

namespace opfuzz {

// If `sketch` overruns only because its arguments do not match, how: "weight is too small for
// input". That is so where a larger tensor cures the overrun, and a change to another argument
// brings it back.
std::optional<std::string> mismatch_in(const Sketch& sketch, const Examiner& examiner);

// Such a case, one change away from `example`, which is clean and has no room to spare.
std::optional<Case> find_mismatch(const Sketch& example, const Examiner& examiner);

}  // namespace opfuzz
