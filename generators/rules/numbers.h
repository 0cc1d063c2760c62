// One number from a range. Choice 0 gives the simplest, and `random` only fills in digits.
#pragma once

#include "generators/domain.h"

namespace opfuzz::notation {

// Both ends are inside, and either may be infinite.
struct WholeRange {
  double low;
  double high;

  bool is_empty() const { return !(low <= high); }
};

WholeRange whole_numbers_in(const Range& range);

// Mostly small, so that cases are fast, but with the ends of the range among them.
double draw_whole_size(WholeRange range, uint8_t choice, Random& random);
// Spread more widely, and now and then as far as an open end allows if `may_be_huge`.
double draw_whole_number(WholeRange range, uint8_t choice, Random& random, bool may_be_huge);
double draw_length(WholeRange range, uint8_t choice, bool of_tensors);
double draw_real_number(const Range& range, uint8_t choice, Random& random);

// Makes the choice available to generators that take one.
class OneChoice : public Choices {
 public:
  explicit OneChoice(const uint8_t& choice) : Choices({&choice, 1}) {}
  explicit OneChoice(uint8_t&&) = delete;
};

}  // namespace opfuzz::notation
