#include "fuzz/learn/grade.h"

#include <algorithm>

#include "fuzz/learn/mismatch.h"
#include "fuzz/learn/pool.h"
#include "fuzz/learn/widen.h"
#include "fuzz/properties/hazards.h"
#include "generators/mutate.h"

namespace opfuzz {
namespace {

constexpr int kSamples = 32;
constexpr int kGoodEnough = kSamples - 3;
// One of these makes a rule not good enough, since each would become a false finding.
constexpr int kRefusalsPerMismatch = 4;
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
  for (size_t t = 0; t < draft.tensors.size(); ++t) {
    const std::optional<Domain>& safe = ties.example.domains[t];
    if (!safe || safe->structure == Structure::boundaries) continue;
    add(can_hold_boxes(ties.example.input.tensors[t]), [&](Draft& d) { d.tensors[t].set(kBoxes); });
    add(true, [&](Draft& d) { d.tensors[t].set(*safe); });
  }
  for (size_t s = 0; s < draft.symbols.size(); ++s)
    add(!draft.symbols[s].is_single(),
        [&](Draft& d) { d.symbols[s] = {ties.values[s], ties.values[s]}; });
  return drafts;
}

// It stops as soon as the score cannot pass `to_beat`.
Graded grade(const Draft& draft, const Description& op, const Examiner& examiner, int to_beat) {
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
  graded.score = kSamples;
  for (int left = kSamples; left > 0 && graded.score > to_beat; --left) {
    redraw(bytes, random);
    Case sample = generator.generate(bytes);
    const Reply reply = examiner.probe(sample);
    if (op.traits.third_party && reply.is_unsafe() && !is_hollow(sample) &&
        mismatch_in(Sketch(sample), examiner)) {
      graded.score -= kRefusalsPerMismatch;
      graded.mismatch = std::move(sample);
      if (!examiner.is_unchecked) break;
    } else if (reply.outcome <= Outcome::refused) {
      --graded.score;
    }
  }
  return graded;
}

}  // namespace

Graded best_rule(Draft draft, const Description& op, const Examiner& examiner) {
  Graded best = grade(draft, op, examiner, 0);
  if (best.mismatch && !examiner.is_unchecked) return best;
  try {
    for (int pins = 0; pins < kMostPins && best.score < kGoodEnough; ++pins) {
      const int before = best.score;
      for (Draft& other : pinned_drafts(Draft(draft), op.signature)) {
        // A pin has to be worth what it takes away. Each mismatch may cost a process, so one that
        // leaves several is not sampled on.
        const int to_beat = std::max(
            {best.score, before + 2, best.mismatch ? kSamples - 2 * kRefusalsPerMismatch : 0});
        Graded graded = grade(other, op, examiner, to_beat);
        if (graded.score <= to_beat) continue;
        best = std::move(graded);
        draft = std::move(other);
        if (best.score >= kGoodEnough) break;
      }
      if (best.score == before) break;
    }
  } catch (const NoMoreProbes&) {  // NOLINT(bugprone-empty-catch): the best so far will do
  }
  if (best.score < kWorthKeeping || best.rule->lines().empty()) best.rule = nullptr;
  return best;
}

}  // namespace opfuzz
