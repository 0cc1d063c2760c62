// Tries a draft's rule on the operator, and takes back what is too wide.
#pragma once

#include "fuzz/learn/draft.h"
#include "ops/operator.h"

namespace opfuzz {

struct Graded {
  std::shared_ptr<const Rule> rule;
  int score = 0;                 // roughly, how many of its samples were accepted
  std::optional<Case> mismatch;  // one of them that shows a missing check
};

// The rule is null if too few samples are accepted. A missing check that `examiner` does not know
// of ends the search at once.
Graded best_rule(Draft draft, const Description& op, const Examiner& examiner);

}  // namespace opfuzz
