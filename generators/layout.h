// A way to lay out a tensor of any shape.
#pragma once

#include "generators/choices.h"
#include "generators/view.h"

namespace opfuzz {

// The lists count dimensions from the last one, and a missing entry is 0. So one layout fits every
// rank, which a destination needs: its shape is not known until the operator has run.
struct Layout {
  Dims depth;    // dimensions nest by rising depth, the least innermost; ties keep row-major order
  Dims padding;  // unused positions after each dimension, as a slice of a larger tensor has
  int64_t step = 1;          // between the elements of the innermost dimension
  int64_t unit_stride = -1;  // the stride of every size-1 dimension, unless negative
  int64_t offset = 0;
  bool conj = false;  // taken by complex dtypes only
  bool neg = false;   // taken by floating and complex dtypes only

  bool operator==(const Layout&) const = default;

  View view(DType dtype, const Dims& shape) const;
};

// A layout that gives `view`'s strides back where they nest, so that it can follow a new shape.
Layout layout_of(const View& view);

// Plain about half of the time. Takes 10 choices.
Layout draw_layout(Choices& choices);

}  // namespace opfuzz
