// A lesson turns one accepted case into a rule, by asking the operator about cases near it. Given
// the same replies it asks the same questions, so it can be resumed after a crash.
#pragma once

#include "fuzz/learn/probe.h"
#include "generators/rules/rule.h"
#include "ops/operator.h"

namespace opfuzz {

class Lesson {
 public:
  // `op` and `probe` must outlive it. `words` are tried for string arguments.
  Lesson(const Description& op, const Probe& probe, std::vector<std::string> words,
         bool is_unchecked);

  // A case near `example` on which the operator overruns for want of a check, if there is one. The
  // rules that follow then keep clear of overruns.
  std::optional<Case> look_for_missing_check(const Case& example);

  // Null, unless the operator accepts most of the rule's cases. `example` must not be hollow.
  std::shared_ptr<const Rule> generalise(const Case& example);

  // The case that showed a missing check, to either of these.
  const std::optional<Case>& mismatch() const { return mismatch_; }

 private:
  const Description& op_;
  const Probe& probe_;
  std::vector<std::string> words_;
  bool is_unchecked_;
  std::optional<Case> mismatch_;
};

}  // namespace opfuzz
