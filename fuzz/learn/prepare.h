// Makes an accepted case into one that shows as much as it can of the operator's constraints.
#pragma once

#include "fuzz/learn/sketch.h"

namespace opfuzz {

// It has its optional tensors and a batch dimension, safe values, and no room to spare. Nothing, if
// the case was clean only by chance.
std::optional<Sketch> prepared(const Case& input, const Examiner& examiner);

}  // namespace opfuzz
