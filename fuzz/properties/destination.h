// An operator that only fills a tensor it is given, and has no other form to be held against.
#pragma once

#include "fuzz/properties/trial.h"

namespace opfuzz {

// Nothing, unless the operator overwrites some elements of its `out` and leaves the others.
std::optional<Failure> unwritten_destination(Trial& trial);

}  // namespace opfuzz
