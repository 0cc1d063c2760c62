// Changes to a case that keep it well formed.
#pragma once

#include "generators/case.h"

namespace opfuzz {

// Call after any edit. It drops tensors that no argument names, numbers the rest in order, and
// makes each `same_as` tensor equal to its first again.
void tidy(Case& input);

// The same values, laid out by `layout`.
Tensor relaid(const Tensor& tensor, const Layout& layout);
// The same strides and, as far as `dtype` holds them, the same values.
Tensor retyped(const Tensor& tensor, DType dtype);
// `length` positions of dimension `d`, from `start`. A long tensor keeps its closed form instead
// of its exact values.
Tensor narrowed(const Tensor& tensor, size_t d, int64_t start, int64_t length);
// Without dimension `d`, of which the first position stays.
Tensor without_dimension(const Tensor& tensor, size_t d);
// A plain tensor of another shape, with the same pattern of values.
Tensor reshaped(const Tensor& tensor, const Dims& shape);
// The same tensor, with its values spelt out as literals.
Tensor spelt_out(const Tensor& tensor);

// Tensors and dtype arguments of dtype `from` get dtype `to`.
Case with_dtype(Case input, DType from, DType to);
// Every tensor and destination is plain, and no tensor is passed twice.
Case with_plain_layouts(Case input);
bool has_plain_layouts(const Case& input);

}  // namespace opfuzz
