// 0.0 and -0.0 are equal, so an operator that picks one of its operands may pick either.
#pragma once

#include "fuzz/properties/trial.h"

namespace opfuzz {

// Whether an elementwise operator gives back a value that all its operands share, as a maximum or
// an interpolation does, and has three operands, or two that hold zeros of opposite signs.
bool picks_among_zeros(Trial& trial);

}  // namespace opfuzz
