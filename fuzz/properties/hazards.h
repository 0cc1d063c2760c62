// What in a case's values lets two correct implementations part ways.
#pragma once

#include "ops/operator.h"

namespace opfuzz {

struct Hazards {
  Hazards(const Operator& op, const Case& input);

  // Whether a product or a quotient of two of the values can leave the range of `dtype`.
  bool pair_may_overflow(DType dtype) const;
  // Whether a product of any of them can.
  bool product_may_overflow(DType dtype) const;
  // Whether a tensor holds a finite value past the range of `dtype`.
  bool exceeds(DType dtype) const { return largest_element_ > info(dtype).highest; }
  // Whether a value, or its inverse, is subnormal in `dtype`.
  bool reaches_end_of(DType dtype) const;
  // Whether a floating value is one whose cast to `dtype` C leaves undefined.
  bool cast_is_undefined(DType dtype) const;

  bool non_finite = false;
  bool duplicate_indices = false;
  bool takes_powers = false;  // as a norm of a finite order does
  int operands = 0;           // tensors, and numbers other than 1

 private:
  void add(const Number& number);

  double widest_exponent_ = 0;  // natural logarithms of magnitudes, or of their inverses
  double exponent_sum_ = 0;
  double largest_element_ = 0;
  double terms_ = 1;
  double lowest_ = 0;
  double highest_ = 0;
};

// The order of a norm, if `argument` is one.
std::optional<double> norm_order(const Argument& argument);

// Operators accept nearly anything about an empty tensor, so such a case teaches nothing.
bool is_hollow(const Case& input);

// Whether the case is so small, in every size and value, that no operator has cause to take long
// or to need much memory. Only such a case can show a hang or a runaway allocation.
bool is_modest(const Case& input);

}  // namespace opfuzz
