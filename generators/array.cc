#include "generators/array.h"

#include <algorithm>
#include <cstring>

namespace opfuzz {
namespace {

// Calls `copy(offset in storage, offset in dense)` for each element, in bytes.
template <size_t Size, class Copy>
void walk(const View& view, Copy copy) {
  const size_t last = view.shape.size() - 1;
  const int64_t length = view.shape[last];
  const int64_t step = view.strides[last];
  const int64_t count = view.count();
  Dims position(last, 0);
  int64_t row = view.offset;
  for (int64_t done = 0; done < count; done += length) {
    for (int64_t i = 0; i < length; ++i) copy((row + i * step) * Size, (done + i) * Size, Size);
    for (size_t d = last; d-- > 0;) {
      row += view.strides[d];
      if (++position[d] < view.shape[d]) break;
      row -= view.strides[d] * view.shape[d];
      position[d] = 0;
    }
  }
}

template <class Copy>
void for_each_run(const View& view, Copy copy) {
  const size_t size = info(view.dtype).size;
  if (view.is_contiguous()) {
    if (view.count() > 0) copy(view.offset * size, 0, view.count() * size);
    return;
  }
  switch (size) {
    case 1: return walk<1>(view, copy);
    case 2: return walk<2>(view, copy);
    case 4: return walk<4>(view, copy);
    case 8: return walk<8>(view, copy);
    default: return walk<16>(view, copy);
  }
}

// Both flags are their own inverses, so this serves reading and writing.
void apply_flags(const View& view, Array& values) {
  if (!is_inexact(view.dtype)) {
    if (!view.neg) return;
    for (int64_t i = 0; i < values.count(); ++i) {
      values.set(i, 0 - static_cast<uint64_t>(as_integer(values.at(i))));
    }
    return;
  }
  const size_t part_size = info(real_dtype(view.dtype)).size;
  for (size_t part = 0; part * part_size < values.bytes.size(); ++part) {
    const bool conjugated = view.conj && is_complex(view.dtype) && part % 2 == 1;
    if (conjugated != view.neg) values.bytes[(part + 1) * part_size - 1] ^= std::byte{0x80};
  }
}

void scatter_bytes(const std::byte* dense, const View& view, std::byte* storage) {
  for_each_run(view, [=](size_t in_storage, size_t in_dense, size_t length) {
    std::memcpy(storage + in_storage, dense + in_dense, length);
  });
}

}  // namespace

Array::Array(DType element_type, const Dims& sizes)
    : dtype(element_type),
      shape(sizes),
      bytes(element_count(sizes) * info(element_type).size, boost::container::default_init) {}

bool Array::same_bytes(const Array& other) const {
  return bytes.size() == other.bytes.size() &&
         std::memcmp(bytes.data(), other.bytes.data(), bytes.size()) == 0;
}

void gather(const View& view, const std::byte* storage, Array& values) {
  values.dtype = view.dtype;
  values.shape = view.shape;
  values.bytes.resize(view.count() * info(view.dtype).size, boost::container::default_init);
  for_each_run(view, [storage, dense = values.bytes.data()](size_t in_storage, size_t in_dense,
                                                            size_t length) {
    std::memcpy(dense + in_dense, storage + in_storage, length);
  });
  if (view.conj || view.neg) apply_flags(view, values);
}

void scatter(const Array& values, const View& view, std::byte* storage) {
  if (!view.conj && !view.neg) return scatter_bytes(values.bytes.data(), view, storage);
  Array stored = values;
  apply_flags(view, stored);
  scatter_bytes(stored.bytes.data(), view, storage);
}

double largest_finite(const Array& values) {
  double largest = 0;
  for (int64_t i = 0; i < values.count(); ++i) {
    const Complex z = as_complex(values.at(i));
    if (is_finite(z)) largest = std::max(largest, magnitude(z));
  }
  return largest;
}

Array expanded(const Array& values, const Dims& shape) {
  Array result;
  gather({.dtype = values.dtype, .shape = shape, .strides = broadcast_strides(values.shape, shape)},
         values.bytes.data(), result);
  return result;
}

Array converted(const Array& values, DType dtype) {
  Array result(dtype, values.shape);
  for (int64_t i = 0; i < values.count(); ++i) result.set(i, values.at(i));
  return result;
}

void repeat_bytes(std::byte* memory, size_t filled, size_t total) {
  for (; filled < total; filled *= 2) {
    std::memcpy(memory + filled, memory, std::min(filled, total - filled));
  }
}

}  // namespace opfuzz
