#include "generators/bounds.h"

#include <algorithm>

namespace opfuzz {
namespace {

// Above the elements of Style::index, where the range does not say.
constexpr int64_t kIndexBound = 8;

// The least value of `dtype` from `end` up, or above it if it is open.
double first_inside(double end, bool is_open, DType dtype) {
  if (!is_inexact(dtype)) return is_open ? std::floor(end) + 1 : std::ceil(end);
  if (std::isinf(end)) return is_open && end < 0 ? info(dtype).lowest : end;
  const DTypeInfo& type = info(dtype);
  double value = as_real(rounded(dtype, std::max(end, type.lowest)));
  while (std::isfinite(value) && (value < end || (is_open && value == end))) {
    const double gap = std::max(std::abs(value) * 0.75, type.smallest_normal) * type.epsilon;
    value = as_real(rounded(dtype, value + gap));
  }
  return value;
}

}  // namespace

Bounds::Bounds(const Range& range, DType dtype)
    : range_(range),
      dtype_(dtype),
      part_(real_dtype(dtype)),
      low_(first_inside(range.low, range.low_is_open, part_)),
      high_(0 - first_inside(-range.high, range.high_is_open, part_)) {
  const DTypeInfo& type = info(dtype);
  if (!is_inexact(dtype)) {
    // A double is stored as a signed integer, so none reaches the upper half of uint64.
    const double highest = std::min(type.highest, 0x1p63);
    low_ = std::clamp(low_, type.lowest, highest);
    high_ = std::clamp(high_, type.lowest, highest);
  }
  if (std::isnan(low_)) low_ = 0;
  if (!(high_ >= low_)) high_ = low_;
}

bool Bounds::holds(const Number& value) const {
  if (!has_low() && !has_high()) return true;
  const Complex z = as_complex(value);
  return holds_real(z.real()) && (!is_complex(dtype_) || holds_real(z.imag()));
}

// The value next to an open end is as extreme as a subnormal, and belongs with those.
std::optional<double> Bounds::some_end(Random& random, Style style) const {
  if (!random.one_in(style == Style::special || style == Style::kinks ? 3 : 10)) return {};
  const bool takes_open = style == Style::special || !is_inexact(dtype_);
  const bool low = has_low() && (takes_open || !range_.low_is_open);
  const bool high = has_high() && (takes_open || !range_.high_is_open);
  if (low && (!high || random.one_in(2))) return low_;
  return high ? std::optional(high_) : std::nullopt;
}

// Moves a value of the style into the range.
double Bounds::folded(double value, Random& random, Style style) const {
  const bool spreads = style == Style::generic || style == Style::index;
  const double width = high_ - low_;
  if (has_low() && has_high() && std::isfinite(width) && (spreads || !holds_real(value))) {
    if (!is_inexact(dtype_)) return low_ + std::floor(random.unit() * (width + 1));
    return low_ +
           width * (spreads ? random.unit() : static_cast<double>(1 + random.below(31)) / 32);
  }
  if (holds_real(value)) return value;
  return has_low() ? low_ + std::abs(value) : high_ - std::abs(value);
}

double Bounds::draw_real(Random& random, Style style) const {
  if (const auto end = some_end(random, style)) return *end;
  constexpr int kTries = 6;
  for (int i = 0; i < kTries; ++i) {
    const double drawn = as_real(rounded(part_, draw_element(random, style, part_, kIndexBound)));
    const double value = folded(drawn, random, style);
    const bool at_open_end = is_inexact(dtype_) && ((range_.low_is_open && value == low_) ||
                                                    (range_.high_is_open && value == high_));
    if (value >= low_ && value <= high_ && !at_open_end) return as_real(rounded(part_, value));
  }
  return std::clamp(1.0, low_, high_);
}

Number Bounds::draw(Random& random, Style style) const {
  if (!has_low() && !has_high()) return draw_element(random, style, dtype_, kIndexBound);
  const double real = draw_real(random, style);
  return is_complex(dtype_) ? Number(Complex(real, draw_real(random, style))) : Number(real);
}

}  // namespace opfuzz
