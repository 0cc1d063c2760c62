#include "generators/view.h"

#include <algorithm>
#include <limits>

namespace opfuzz {

int64_t View::extent() const {
  if (count() == 0) return offset;
  int64_t end = offset + 1;
  for (size_t d = 0; d < shape.size(); ++d) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(shape[d] - 1, strides[d], &reach) ||
        __builtin_add_overflow(end, reach, &end)) {
      return std::numeric_limits<int64_t>::max();
    }
  }
  return end;
}

bool View::is_contiguous() const {
  int64_t stride = 1;
  for (size_t d = shape.size(); d-- > 0;) {
    if (shape[d] != 1 && strides[d] != stride) return count() == 0;
    if (__builtin_mul_overflow(stride, shape[d], &stride)) return count() == 0;
  }
  return true;
}

bool View::has_usual_strides() const {
  int64_t stride = 1;
  for (size_t d = shape.size(); d-- > 0;) {
    if (strides[d] != stride) return false;
    if (__builtin_mul_overflow(stride, std::max<int64_t>(shape[d], 1), &stride)) stride = 1;
  }
  return true;
}

bool View::is_expanded() const {
  for (size_t d = 0; d < shape.size(); ++d) {
    if (strides[d] == 0 && shape[d] > 1) return true;
  }
  return false;
}

Dims View::distinct_shape() const {
  Dims distinct = shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (strides[d] == 0 && shape[d] > 1) distinct[d] = 1;
  }
  return distinct;
}

bool View::may_overlap() const {
  if (count() == 0) return false;
  SmallVector<std::pair<int64_t, int64_t>, 6> steps;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] > 1 && strides[d] != 0) steps.emplace_back(strides[d], shape[d]);
  }
  std::sort(steps.begin(), steps.end());
  int64_t reach = 0;
  for (const auto& [stride, size] : steps) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

View plain_view(DType dtype, const Dims& shape) {
  return {.dtype = dtype, .shape = shape, .strides = contiguous_strides(shape)};
}

}  // namespace opfuzz
