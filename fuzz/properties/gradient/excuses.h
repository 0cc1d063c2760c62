// When a derivative that is wrong proves nothing.
#pragma once

#include "fuzz/properties/gradient/function.h"

namespace opfuzz::gradient {

inline constexpr std::string_view kUnregistered = "no derivative is registered";
inline constexpr std::string_view kNotSmooth = "the function has a kink, a jump or a tie here";
inline constexpr std::string_view kNotFinite = "an input or a result is not finite";
inline constexpr std::string_view kExtreme = "an intermediate value may overflow or underflow";
inline constexpr std::string_view kIllConditioned = "the derivative is ill-conditioned";

// The sizes of the finite, non-zero values in a case's tensors and numbers.
class Magnitudes {
 public:
  explicit Magnitudes(const Case& input);

  // A formula may well take the fourth power of an input, in the dtype that it is given.
  bool suit(DType dtype) const;
  bool suit(const Grade& grade) const;

  bool all_finite = true;

 private:
  void add(Complex z, bool is_number);

  double least_ = 1;
  double least_in_tensors_ = 1;
  double most_ = 1;
};

}  // namespace opfuzz::gradient
