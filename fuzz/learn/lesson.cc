#include "fuzz/learn/lesson.h"

#include "fuzz/learn/grade.h"
#include "fuzz/learn/mismatch.h"
#include "fuzz/learn/prepare.h"
#include "fuzz/learn/widen.h"

namespace opfuzz {

Lesson::Lesson(const Description& op, const Probe& probe, std::vector<std::string> words,
               bool is_unchecked)
    : op_(op), probe_(probe), words_(std::move(words)), is_unchecked_(is_unchecked) {}

std::optional<Case> Lesson::look_for_missing_check(const Case& example) {
  const Examiner examiner{op_.signature, probe_, true};
  const std::optional<Sketch> sketch = prepared(example, examiner);
  std::optional<Case> found = sketch ? find_mismatch(*sketch, examiner) : std::nullopt;
  is_unchecked_ = is_unchecked_ || found.has_value();
  if (found) mismatch_ = found;
  return found;
}

std::shared_ptr<const Rule> Lesson::generalise(const Case& example) {
  const Examiner examiner{op_.signature, probe_, is_unchecked_};
  const std::optional<Sketch> sketch = prepared(example, examiner);
  std::optional<Ties> ties = sketch ? find_ties(*sketch, examiner) : std::nullopt;
  if (!ties) return nullptr;
  Draft draft{std::move(*ties), {}, {}, {}, {}, {}};
  draft.tensors.resize(draft.ties.example.input.tensors.size());
  draft.arguments.resize(example.arguments.size());
  widen_symbols(draft, examiner);
  widen_values(draft, examiner);
  widen_dtypes(draft, examiner);
  widen_ranks(draft, examiner);
  widen_to_broadcasts(draft, examiner);
  widen_arguments(draft, examiner, words_);
  widen_lists(draft, examiner);
  Graded graded = best_rule(std::move(draft), op_, examiner);
  if (!graded.mismatch || is_unchecked_) return graded.rule;
  is_unchecked_ = true;
  mismatch_ = std::move(graded.mismatch);
  return generalise(example);
}

}  // namespace opfuzz
