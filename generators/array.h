// Dense values in row-major order, and copies between them and strided storage.
#pragma once

#include "generators/view.h"

namespace opfuzz {

using Bytes = SmallVector<std::byte, 128>;

struct Array {
  DType dtype = DType::float32;
  Dims shape;
  Bytes bytes;

  Array() = default;
  // The elements are left unset.
  Array(DType element_type, const Dims& sizes);

  int64_t count() const { return static_cast<int64_t>(bytes.size() / info(dtype).size); }
  Number at(int64_t flat) const { return load(dtype, bytes.data() + flat * info(dtype).size); }
  void set(int64_t flat, const Number& value) {
    store(dtype, value, bytes.data() + flat * info(dtype).size);
  }
  bool same_bytes(const Array& other) const;
};

// Reads the values that `view` shows of `storage`, with its conj and neg flags applied.
void gather(const View& view, const std::byte* storage, Array& values);
// Writes `values` so that `view` shows them. Nothing else in `storage` changes.
void scatter(const Array& values, const View& view, std::byte* storage);

// The largest magnitude among the finite values, or 0.
double largest_finite(const Array& values);

Array expanded(const Array& values, const Dims& shape);
Array converted(const Array& values, DType dtype);

// Repeats the first `filled` bytes of `memory` up to `total` bytes.
void repeat_bytes(std::byte* memory, size_t filled, size_t total);

}  // namespace opfuzz
