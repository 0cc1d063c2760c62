// The steps of a lesson. Each widens one side of a draft from the example to all that is allowed.
#pragma once

#include "fuzz/learn/draft.h"

namespace opfuzz {

// The values that the fewest operators mind.
inline constexpr Range kFractions{0.25, 0.75};

// Coordinates, after a position in a batch.
inline constexpr Domain kBoxes{{0, 64}, Structure::boxes};

inline bool can_hold_boxes(const Tensor& tensor) {
  return !tensor.shape.empty() && tensor.shape.back() >= 4;
}

// Gives each tensor values that stay valid when its shape changes.
void choose_safe_values(Sketch& example, const Examiner& examiner);

void widen_symbols(Draft& draft, const Examiner& examiner);
void widen_values(Draft& draft, const Examiner& examiner);
void widen_dtypes(Draft& draft, const Examiner& examiner);
void widen_ranks(Draft& draft, const Examiner& examiner);
void widen_to_broadcasts(Draft& draft, const Examiner& examiner);
// `words` are tried for each string argument.
void widen_arguments(Draft& draft, const Examiner& examiner, std::span<const std::string> words);
void widen_lists(Draft& draft, const Examiner& examiner);

// The run of lengths around `own` that `allows`. One that reaches `most` has no upper end.
Span lengths_around(int64_t own, int64_t most, const std::function<bool(size_t)>& allows);

}  // namespace opfuzz
