// Whether rounding can explain a narrow result that is far from the wide one.
#pragma once

#include "fuzz/properties/trial.h"
#include "ops/failure.h"

namespace opfuzz {

// The least that the comparison allows an operator that mixes elements, in epsilons of its largest
// value.
inline constexpr double kLeastAllowed = 8;

// In the ways that the second opinion does not try. The failure's reference is the wide call.
bool is_decided_by_last_bit(Trial& trial, const Failure& failure, DType narrow);

}  // namespace opfuzz
