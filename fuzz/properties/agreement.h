// Whether one variant does what the plain call does. `variants` and `layout` share this, and differ
// in which disagreements are theirs.
#pragma once

#include "fuzz/properties/trial.h"

namespace opfuzz {

// On the tensors as the case lays them out.
const Verdict& agreement(Trial& trial, const Variant& variant);

// On plain copies of them.
Verdict plain_agreement(Trial& trial, const Variant& variant);

}  // namespace opfuzz
