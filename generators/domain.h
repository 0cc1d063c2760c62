// What the elements of a tensor may be: a range, and a structure.
#pragma once

#include <limits>

#include "generators/values.h"

namespace opfuzz {

enum class Structure : uint8_t {
  none,
  // Along the last dimension.
  sorted,
  offsets,      // sorted, and from 0
  boundaries,   // offsets that also end on the range's upper end
  distinct,     // no value twice
  permutation,  // of 0 up to the last size
  probabilities,
  log_probabilities,
  boxes,  // the last four are x1, y1, x2, y2, with x1 <= x2 and y1 <= y2; any before them are 0
  // Of the last two dimensions.
  symmetric,  // Hermitian, if complex
  positive_definite,
  invertible,
  lower_triangular,  // with a diagonal that is real, positive and far from 0
  upper_triangular,
};

// The words of the rule notation, in the order of Structure. That of `none` is empty.
std::span<const std::string_view> structure_words();

struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool low_is_open = false;
  bool high_is_open = false;

  bool operator==(const Range&) const = default;
};

struct Domain {
  Range range;
  Structure structure = Structure::none;

  bool operator==(const Domain&) const = default;
};

// Replaces the values of `tensor` with ones from `domain`, of `style` as far as the domain allows,
// and with the ends of the range among them. Where the structure needs it, an expanded tensor is
// given strides of its own.
void fill_domain(Tensor& tensor, const Domain& domain, Style style, uint64_t seed);

// Whether the values lie in `domain`, but for the rounding of their dtype.
bool is_in_domain(const Tensor& tensor, const Domain& domain);

}  // namespace opfuzz
