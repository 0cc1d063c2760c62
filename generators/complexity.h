// The order in which one case is simpler than another. Shrinking only moves down it, so it ends.
#pragma once

#include <compare>

#include "generators/signature.h"

namespace opfuzz {

// Earlier members count for more.
struct Complexity {
  int64_t oddities = 0;
  int64_t elements = 0;
  int64_t dimensions = 0;
  int64_t dtypes = 0;
  int64_t arguments = 0;
  int64_t layouts = 0;
  int64_t values = 0;
  int64_t settings = 0;

  auto operator<=>(const Complexity&) const = default;
};

Complexity complexity(const Case& input, const Signature& signature);

// The most elements that are still shrunk, and printed, one by one.
inline constexpr int64_t kFewElements = 64;

}  // namespace opfuzz
