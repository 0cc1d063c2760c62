// The part of `lanes` that holds several threads against one.
#pragma once

#include "fuzz/properties/trial.h"

namespace opfuzz {

// Nothing, unless the case names several threads, or is one of a sample of the others.
std::optional<Verdict> agrees_on_threads(Trial& trial);

}  // namespace opfuzz
