// Where a tensor's elements lie in its storage.
#pragma once

#include "generators/dims.h"
#include "generators/dtype.h"

namespace opfuzz {

struct View {
  DType dtype = DType::float32;
  Dims shape;
  Dims strides;  // in elements
  int64_t offset = 0;
  bool conj = false;  // the storage holds the conjugates of the values
  bool neg = false;   // the storage holds their negations

  bool operator==(const View&) const = default;

  int64_t count() const { return element_count(shape); }
  // The elements of storage that the view needs, from the start to its last element.
  int64_t extent() const;
  // Row-major with no gaps. As in PyTorch, the strides of size-1 dimensions do not count.
  bool is_contiguous() const;
  // Those of `contiguous_strides`, on all dimensions.
  bool has_usual_strides() const;
  bool is_plain() const { return offset == 0 && !conj && !neg && has_usual_strides(); }
  // Some dimension repeats one element through a stride of 0.
  bool is_expanded() const;
  // The shape with expanded dimensions at size 1: that of the distinct elements.
  Dims distinct_shape() const;
  // Two distinct elements may share a place.
  bool may_overlap() const;
};

View plain_view(DType dtype, const Dims& shape);

}  // namespace opfuzz
