// A range, as far as one dtype holds it.
#pragma once

#include "generators/domain.h"

namespace opfuzz {

class Bounds {
 public:
  // A range that holds no value of `dtype` gives the one value nearest to its lower end.
  Bounds(const Range& range, DType dtype);

  // The least and the greatest value inside.
  double low() const { return low_; }
  double high() const { return high_; }
  bool has_low() const { return std::isfinite(range_.low); }
  bool has_high() const { return std::isfinite(range_.high); }

  // Both parts of a complex number must be inside. Only a range with no end holds NaN.
  bool holds(const Number& value) const;
  bool holds_real(double value) const { return value >= low_ && (value <= high_ || !has_high()); }
  // A value inside, of `style` where that has some.
  Number draw(Random& random, Style style) const;
  double draw_real(Random& random, Style style) const;

 private:
  double folded(double value, Random& random, Style style) const;
  std::optional<double> some_end(Random& random, Style style) const;

  Range range_;
  DType dtype_;
  DType part_;
  double low_;
  double high_;
};

}  // namespace opfuzz
