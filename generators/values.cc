#include "generators/values.h"

#include <algorithm>
#include <limits>

namespace opfuzz {
namespace {

// A prime, so that a long tensor's pattern lines up with no vector width or row length.
constexpr int64_t kLongestPattern = 67;

double whole(Random& random, int64_t low, int64_t high) {
  return static_cast<double>(low + static_cast<int64_t>(random.below(high - low + 1)));
}

double special_real(Random& random, const DTypeInfo& type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return random.pick(std::to_array(
      {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN(),
       kInfinity, -kInfinity, 0.0, -0.0, type.highest, type.lowest, type.smallest_normal,
       type.smallest_normal * type.epsilon, -type.smallest_normal / 2, type.epsilon}));
}

double draw_real(Random& random, Style style, const DTypeInfo& type, int64_t bound) {
  switch (style) {
    case Style::generic: return random.unit() * 6 - 3;
    case Style::positive: return whole(random, 1, 32) / 8;
    case Style::unit: return whole(random, 1, 31) / 32;
    case Style::index: return whole(random, 0, bound - 1);
    case Style::kinks:
      return random.pick(
          std::to_array({0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 1.5, 2.5, -2.5, 3.0, -3.0, 6.0}));
    case Style::special:
      if (random.one_in(3)) return special_real(random, type);
      break;
    case Style::wide: {
      const double exponent = (2 * random.unit() - 1) * (std::ilogb(type.highest) - 1);
      return random.sign() * std::exp2(exponent);
    }
    case Style::overflow: {
      const double edge = std::log(type.highest) * random.pick(std::to_array({1.0, 1.0, 0.5}));
      return random.sign() * (edge + whole(random, -8, 8) / 4);
    }
    case Style::offset: return std::round(std::sqrt(1 / type.epsilon)) + whole(random, -8, 8) / 8;
    default: break;
  }
  return whole(random, -16, 16) / 4;
}

Number special_integer(Random& random, const DTypeInfo& type) {
  const uint64_t top_bit = uint64_t{1} << (8 * type.size - 1);
  // These wrap into the limits of signed and of unsigned dtypes.
  return random.pick(
      std::to_array<uint64_t>({top_bit, top_bit - 1, top_bit + 1, ~uint64_t{0}, 0, 8 * type.size}));
}

Number draw_integer(Random& random, Style style, const DTypeInfo& type, int64_t bound) {
  switch (style) {
    case Style::positive: return whole(random, 1, 9);
    case Style::unit: return whole(random, 0, 1);
    case Style::index: return whole(random, 0, bound - 1);
    case Style::kinks: return whole(random, type.lowest < 0 ? -1 : 0, 2);
    case Style::special:
      if (random.one_in(3)) return special_integer(random, type);
      break;
    case Style::wide: return random.next() >> random.below(64);
    case Style::overflow:
    case Style::offset: return whole(random, 80, 127);
    default: break;
  }
  return whole(random, type.lowest < 0 ? -9 : 0, 9);
}

}  // namespace

Style draw_style(Choices& choices) {
  using enum Style;
  return choices.weighted<Style>({{ramp, 20},
                                  {tame, 52},
                                  {generic, 44},
                                  {positive, 20},
                                  {unit, 20},
                                  {index, 12},
                                  {kinks, 22},
                                  {special, 34},
                                  {wide, 10},
                                  {overflow, 7},
                                  {offset, 7},
                                  {constant, 8}});
}

Number draw_element(Random& random, Style style, DType dtype, int64_t bound) {
  const DTypeInfo& type = info(dtype);
  bound = std::max<int64_t>(bound, 1);
  switch (type.category) {
    case Category::boolean: return random.one_in(2);
    case Category::integer: return draw_integer(random, style, type, bound);
    case Category::floating: return draw_real(random, style, type, bound);
    case Category::complex: break;
  }
  const double real = draw_real(random, style, type, bound);
  return Complex(real, draw_real(random, style, type, bound));
}

void fill_values(Tensor& tensor, Style style, int64_t bound, uint64_t seed) {
  const int64_t count = element_count(tensor.distinct_shape());
  if (count == 0) return;
  if (style == Style::ramp && tensor.dtype != DType::boolean) {
    tensor.append(is_complex(tensor.dtype) ? Number(Complex(1, 1)) : Number(1.0));
    tensor.step = count > 1 ? 1 : 0;
    return;
  }
  Random random(seed);
  const int64_t length = style == Style::constant ? 1 : std::min(count, kLongestPattern);
  tensor.pattern.resize(length * info(tensor.dtype).size, boost::container::default_init);
  for (int64_t i = 0; i < length; ++i) {
    tensor.set_pattern_at(i, draw_element(random, style, tensor.dtype, bound));
  }
}

}  // namespace opfuzz
