// Follows a chain backwards: from a consumer's case to a call of the producer that leads to it.
#pragma once

#include "ops/operator.h"

namespace opfuzz {

// Whether a call of a producer, within that one's rules, gives the shapes and dtypes of `input`.
// Values are not compared. Also true where that cannot be told, as for an operator with no chain.
bool may_be_produced(const Operator& op, const Case& input, const Limits& limits);

}  // namespace opfuzz
