#include "fuzz/learn/lesson.h"

#include <algorithm>

#include "fuzz/learn/mismatch.h"
#include "fuzz/learn/prepare.h"
#include "fuzz/learn/widen.h"
#include "generators/mutate.h"

namespace opfuzz {
namespace {

constexpr int kSamples = 32;
constexpr int kGoodEnough = kSamples - 3;
constexpr int kWorthKeeping = kSamples / 4;
constexpr int kMostPins = 3;
constexpr int64_t kSampleElements = 2000;

// Each step varied one thing at a time. A pin takes one of them back, for where they interact.
std::vector<Draft> pinned_drafts(const Draft& draft, const Signature& signature) {
  std::vector<Draft> drafts;
  const auto add = [&](bool applies, auto pin) {
    if (applies) pin(drafts.emplace_back(draft));
  };
  const Ties& ties = draft.ties;
  for (const int64_t least : {1, 2}) {
    add(true, [&](Draft& d) {
      for (size_t s = 0; s < d.symbols.size(); ++s) {
        if (d.symbols[s].listed.empty())
          d.symbols[s].low = std::max(d.symbols[s].low, std::min(least, ties.values[s]));
      }
    });
  }
  add(!draft.broadcast_cells.empty(), [](Draft& d) { d.broadcast_cells.clear(); });
  add(!draft.batches.empty(), [](Draft& d) { d.batches.clear(); });
  for (size_t p = 0; p < signature.size(); ++p) {
    const Draft::ArgumentForm& form = draft.arguments[p];
    add(signature[p].type != Type::device && signature[p].type != Type::absent &&
            (form.is_free || form.or_none || !form.text.empty() || form.length),
        [&](Draft& d) { d.arguments[p] = {}; });
  }
  for (size_t t = 0; t < draft.tensors.size(); ++t) {
    add(draft.tensors[t].leader == t && draft.tensors[t].dtypes.size() > 1, [&](Draft& d) {
      for (Draft::TensorForm& form : d.tensors) {
        if (form.leader == t) form.dtypes = {ties.example.input.tensors[t].dtype};
      }
    });
  }
  for (size_t s = 0; s < draft.symbols.size(); ++s)
    add(!draft.symbols[s].is_single(),
        [&](Draft& d) { d.symbols[s] = {ties.values[s], ties.values[s]}; });
  return drafts;
}

struct Graded {
  std::shared_ptr<const Rule> rule;
  int accepted = 0;  // of kSamples; only a guess below `to_beat`
};

Graded grade(const Draft& draft, const Description& op, const Probe& probe, int to_beat) {
  Graded graded;
  try {
    graded.rule = std::make_shared<Rule>(lines_of(draft, op.signature), op.signature);
  } catch (const RuleError&) {
    return graded;  // the example holds a value that the notation cannot spell
  }
  const Generator generator(op.name, op.signature,
                            {kSampleElements, {}, draft.ties.example.input.device}, graded.rule);
  ChoiceBytes bytes(generator.choice_count());
  Random random(1);
  for (int left = kSamples; left > 0 && graded.accepted + left > to_beat; --left) {
    redraw(bytes, random);
    graded.accepted += probe(generator.generate(bytes)).outcome > Outcome::refused ? 1 : 0;
  }
  return graded;
}

std::shared_ptr<const Rule> best_rule(Draft draft, const Description& op, const Probe& probe) {
  Graded best = grade(draft, op, probe, -1);
  try {
    for (int pins = 0; pins < kMostPins && best.accepted < kGoodEnough; ++pins) {
      const int before = best.accepted;
      for (Draft& other : pinned_drafts(Draft(draft), op.signature)) {
        // A pin has to be worth what it takes away.
        const int to_beat = std::max(best.accepted, before + 2);
        Graded graded = grade(other, op, probe, to_beat);
        if (graded.accepted <= to_beat) continue;
        best = std::move(graded);
        draft = std::move(other);
        if (best.accepted >= kGoodEnough) break;
      }
      if (best.accepted == before) break;
    }
  } catch (const NoMoreProbes&) {  // NOLINT(bugprone-empty-catch): the best so far will do
  }
  return best.accepted >= kWorthKeeping && !best.rule->lines().empty() ? best.rule : nullptr;
}

}  // namespace

Lesson::Lesson(const Description& op, const Probe& probe, std::vector<std::string> words,
               bool is_unchecked)
    : op_(op), probe_(probe), words_(std::move(words)), is_unchecked_(is_unchecked) {}

std::optional<Case> Lesson::look_for_missing_check(const Case& example) {
  const Examiner examiner{op_.signature, probe_, true};
  const std::optional<Sketch> sketch = prepared(example, examiner);
  std::optional<Case> found = sketch ? find_mismatch(*sketch, examiner) : std::nullopt;
  is_unchecked_ = is_unchecked_ || found.has_value();
  return found;
}

std::shared_ptr<const Rule> Lesson::generalise(const Case& example) const {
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
  return best_rule(std::move(draft), op_, probe_);
}

}  // namespace opfuzz
