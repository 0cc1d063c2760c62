// The elements of tensors, and single numbers.
#pragma once

#include "generators/case.h"
#include "generators/random.h"

namespace opfuzz {

enum class Style : uint8_t {
  ramp,     // 1, 2, 3, ...: every element tells where it came from
  tame,     // small and exact in every dtype
  generic,  // small, with all digits in use
  positive,
  unit,      // between 0 and 1
  index,     // whole, from 0 up to a bound
  kinks,     // 0, ±1 and halves, with many ties
  special,   // NaN, infinities, zeros, subnormals and limits among tame values
  wide,      // of any magnitude
  overflow,  // the bands where exp overflows
  offset,    // a large mean with a small spread
  constant,
};

// Takes one choice.
Style draw_style(Choices& choices);

Number draw_element(Random& random, Style style, DType dtype, int64_t bound);

// Sets the pattern of `tensor`. `bound` is above all elements of Style::index.
void fill_values(Tensor& tensor, Style style, int64_t bound, uint64_t seed);

}  // namespace opfuzz
