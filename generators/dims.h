// Arithmetic on shapes and strides.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <boost/container/small_vector.hpp>

namespace opfuzz {

template <class T, size_t N>
using SmallVector = boost::container::small_vector<T, N>;

using Dims = SmallVector<int64_t, 6>;

// The product of the sizes. It saturates, so that a limit can be checked against it.
inline int64_t element_count(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) count = INT64_MAX;
  }
  return count;
}

Dims contiguous_strides(const Dims& shape);

// The shape that both broadcast to, if there is one.
std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b);
inline bool broadcasts_to(const Dims& from, const Dims& to) {
  return broadcast_shapes(from, to) == to;
}

// The strides with which a contiguous tensor of shape `from` is read as shape `to`.
Dims broadcast_strides(const Dims& from, const Dims& to);

// The position of the element that is `flat`-th in row-major order.
Dims unravel(int64_t flat, const Dims& shape);

// "[2, 3]"
std::string to_text(const Dims& dims);

}  // namespace opfuzz
