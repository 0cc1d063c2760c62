#include "generators/dims.h"

#include <algorithm>

#include "generators/text.h"

namespace opfuzz {

Dims contiguous_strides(const Dims& shape) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (size_t d = shape.size(); d-- > 0;) {
    strides[d] = stride;
    // Only an empty tensor can overflow here, and its strides are never used.
    if (__builtin_mul_overflow(stride, std::max<int64_t>(shape[d], 1), &stride)) stride = 1;
  }
  return strides;
}

std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b) {
  const bool a_is_longer = a.size() >= b.size();
  Dims shape = a_is_longer ? a : b;
  const Dims& shorter = a_is_longer ? b : a;
  const size_t lead = shape.size() - shorter.size();
  for (size_t d = 0; d < shorter.size(); ++d) {
    int64_t& size = shape[lead + d];
    if (size == 1) {
      size = shorter[d];
    } else if (shorter[d] != 1 && shorter[d] != size) {
      return std::nullopt;
    }
  }
  return shape;
}

Dims broadcast_strides(const Dims& from, const Dims& to) {
  const Dims dense = contiguous_strides(from);
  const size_t lead = to.size() - from.size();
  Dims strides(to.size(), 0);
  for (size_t d = 0; d < from.size(); ++d) strides[lead + d] = from[d] == 1 ? 0 : dense[d];
  return strides;
}

Dims unravel(int64_t flat, const Dims& shape) {
  Dims position(shape.size());
  for (size_t d = shape.size(); d-- > 0;) {
    position[d] = flat % shape[d];
    flat /= shape[d];
  }
  return position;
}

std::string to_text(const Dims& dims) { return cat("[", join(dims, ", "), "]"); }

}  // namespace opfuzz
