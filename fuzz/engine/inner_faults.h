// Finds the operators through which a failure comes, where one operator calls others.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/findings/finding.h"
#include "ops/catalog.h"

namespace opfuzz {

// The other families that the finding's case calls, and that fail in the same way when they are
// given those arguments directly. Its own family stands for its in-place form. Throws WorkerError.
std::vector<std::string> inner_faults(Examination& examination, const Catalog& catalog,
                                      const Finding& finding);

}  // namespace opfuzz
