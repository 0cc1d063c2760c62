#include "fuzz/properties/gradient/excuses.h"

#include <algorithm>

#include "fuzz/properties/hazards.h"

namespace opfuzz::gradient {

Magnitudes::Magnitudes(const Case& input) {
  for (const Tensor& tensor : input.tensors) {
    const Array values = tensor.distinct_elements();
    for (int64_t i = 0; i < values.count(); ++i) add(as_complex(values.at(i)), false);
  }
  const double base = std::max(2.0, most_);
  for (const Argument& argument : input.arguments) {
    for (const Item& item : argument.items) {
      const auto* number = std::get_if<Number>(&item);
      if (number == nullptr) continue;
      // The order of a norm is the one number that is meant to be infinite.
      const std::optional<double> order = norm_order(argument);
      if (order && std::isinf(*order)) continue;
      add(as_complex(*number), true);
      // Its formulas take powers to the order, and to the inverse of that.
      if (!order || *order == 0) continue;
      const double exponent = std::max(std::abs(*order) * std::log2(base), 1 / std::abs(*order));
      add(std::exp2(std::min(exponent / 4, 1000.0)), true);
    }
  }
}

void Magnitudes::add(Complex z, bool is_number) {
  all_finite = all_finite && is_finite(z);
  for (const double part : {std::abs(z.real()), std::abs(z.imag())}) {
    if (part == 0 || !std::isfinite(part)) continue;
    least_ = std::min(least_, part);
    most_ = std::max(most_, part);
    if (!is_number) least_in_tensors_ = std::min(least_in_tensors_, part);
  }
}

bool Magnitudes::suit(DType dtype) const {
  return std::pow(most_, 4) <= info(dtype).highest &&
         std::pow(least_in_tensors_, 4) >= info(dtype).smallest_normal * info(dtype).epsilon &&
         least_ >= info(dtype).smallest_normal * info(dtype).epsilon;
}

bool Magnitudes::suit(const Grade& grade) const {
  // A small number is mostly an `eps`, which only float64 has the steps to look below.
  const double least = &grade == &Grade::of(DType::float64) ? least_ : least_in_tensors_;
  return most_ / least <= grade.range && most_ <= std::pow(grade.range, 0.75);
}

}  // namespace opfuzz::gradient
