// Pairs overloads into operators with their variants, by names and argument types alone.
#pragma once

#include "ops/rules/rules.h"
#include "ops/torch/overload.h"

namespace opfuzz {

struct Families {
  std::vector<Description> operators;
  std::vector<LeftOut> left_out;
};

Families find_families(const std::vector<Overload>& overloads, const Rules& rules);

}  // namespace opfuzz
