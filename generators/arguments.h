// Arguments that are not tensors.
#pragma once

#include "generators/signature.h"

namespace opfuzz {

// What the rest of the case offers an argument to relate to.
struct Surroundings {
  const Dims& base_shape;
  DType base_dtype;
  std::span<const Tensor> tensors;
  std::span<const DType> dtypes;  // those allowed; empty for all
  const std::string& device;
};

// One of `allowed`, or of all dtypes if that is empty. Takes one choice.
DType draw_dtype(Choices& choices, std::span<const DType> allowed);

// Sets the value of `argument`, from one half block of choices.
void draw_argument(Choices& choices, const Parameter& parameter, const Surroundings& around,
                   Argument& argument);

}  // namespace opfuzz
