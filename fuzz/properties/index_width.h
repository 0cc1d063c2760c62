// The part of `precision` that is about indices.
#pragma once

#include "fuzz/properties/trial.h"

namespace opfuzz {

// Nothing, unless indices in int32 give another result than the same ones in int64.
std::optional<Failure> narrow_index_failure(Trial& trial);

}  // namespace opfuzz
