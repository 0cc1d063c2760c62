#include "generators/rules/numbers.h"

#include <algorithm>
#include <numeric>

#include "generators/bounds.h"
#include "generators/shapes.h"

namespace opfuzz::notation {
namespace {

// A range with no more values than this gives each as often.
constexpr double kFewValues = 12;
// The length of a list that nothing else limits.
constexpr double kLongestFreeList = 5;

bool has_few(WholeRange range) { return range.high - range.low < kFewValues; }

double inside(WholeRange range, double number) { return std::clamp(number, range.low, range.high); }

// Counts up from `simplest`, and then down from it.
double draw_evenly(WholeRange range, double simplest, uint8_t choice) {
  const double steps = std::floor(choice * (range.high - range.low + 1) / 256);
  const double above = inside(range, simplest) + steps;
  return above <= range.high ? above : range.high - steps;
}

double anywhere(WholeRange range, Random& random) {
  return inside(range, range.low + std::floor(random.unit() * (range.high - range.low + 1)));
}

double near_vector_width(Random& random) {
  return static_cast<double>((8 << random.below(4)) + random.below(3) - 1);
}

uint8_t rescaled(uint8_t choice, unsigned bound) {
  return static_cast<uint8_t>(choice * 256 / bound);
}

}  // namespace

WholeRange whole_numbers_in(const Range& range) {
  return {range.low_is_open ? std::floor(range.low) + 1 : std::ceil(range.low),
          range.high_is_open ? std::ceil(range.high) - 1 : std::floor(range.high)};
}

double draw_whole_size(WholeRange range, uint8_t choice, Random& random) {
  if (has_few(range)) return draw_evenly(range, 1, choice);
  const unsigned usual = std::isfinite(range.high) ? 208 : 252;
  if (choice < usual) {
    const uint8_t small = rescaled(choice, usual);
    OneChoice choices(small);
    const auto size = static_cast<double>(draw_size(choices));
    return inside(range, range.low > 0 ? range.low + size - 1 : size);
  }
  if (std::isinf(range.high))
    return inside(range, static_cast<double>(7 + 8 * random.below(2) + random.below(3)));
  if (choice < 216) return range.low;
  if (choice < 232) return inside(range, near_vector_width(random));
  return choice < 244 ? anywhere(range, random) : range.high;
}

double draw_whole_number(WholeRange range, uint8_t choice, Random& random, bool may_be_huge) {
  if (has_few(range)) return draw_evenly(range, 0, choice);
  const bool has_low = std::isfinite(range.low);
  const bool has_high = std::isfinite(range.high);
  const double simplest = inside(range, 0);
  const double sign = range.low >= 0 ? 1 : range.high <= 0 ? -1 : random.sign();
  if (choice < 128) return inside(range, simplest + sign * std::floor(choice / 24.0));
  if (choice < 152 && has_low) return range.low;
  if (choice < 176 && has_high) return range.high;
  if (choice >= 176 && choice < 240 && has_low && has_high) return anywhere(range, random);
  if (choice < 240) return inside(range, simplest + sign * static_cast<double>(random.below(6)));
  if (choice < 254 || !may_be_huge) return inside(range, sign * near_vector_width(random));
  return inside(range, sign * random.pick(std::to_array({0x1p31 - 1, 0x1p32, 0x1p63})));
}

double draw_length(WholeRange range, uint8_t choice, bool of_tensors) {
  if (has_few(range)) return draw_evenly(range, 1, choice);
  if (std::isfinite(range.high) && choice >= 248) return range.high;
  OneChoice choices(choice);
  const double length =
      of_tensors ? choices.weighted<double>({{1, 22}, {2, 24}, {3, 12}, {4, 4}, {0, 1}})
                 : choices.weighted<double>(
                       {{1, 72}, {2, 72}, {0, 32}, {3, 44}, {4, 24}, {kLongestFreeList, 12}});
  return inside(range, range.low > 2 ? range.low + length - 1 : length);
}

double draw_real_number(const Range& range, uint8_t choice, Random& random) {
  const Bounds bounds(range, DType::float64);
  OneChoice choices(choice);
  const Style style = draw_style(choices);
  if (style != Style::ramp) return bounds.draw_real(random, style);
  if (bounds.holds_real(1)) return 1;
  if (bounds.has_low() && bounds.has_high()) return std::midpoint(bounds.low(), bounds.high());
  return bounds.has_low() ? std::ceil(bounds.low()) : std::floor(bounds.high());
}

}  // namespace opfuzz::notation
