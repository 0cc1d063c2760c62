#include "fuzz/engine/triage.h"

#include <algorithm>

#include "fuzz/engine/confirm.h"
#include "fuzz/engine/tracker.h"
#include "fuzz/learn/mismatch.h"
#include "fuzz/properties/hazards.h"
#include "generators/edit.h"
#include "generators/shrink.h"
#include "ops/chain.h"

namespace opfuzz {
namespace {

// The rest of the journal is for the questions that follow shrinking.
constexpr int kMostShrinkTries = Prober::kMostQuestions / 2;
// Each that fails takes dozens of probes.
constexpr int kMostMismatchTries = 60;
// Each is a compilation or two.
constexpr int kMostCompiledTries = 60;
constexpr int64_t kLargeCase = 1000;

std::optional<Finding> conclude(Examination& examination,
                                const std::optional<std::string>& summary) {
  examination.passed_alone = summary && summary->empty();
  if (!summary || summary->empty()) return std::nullopt;
  Sighting sighting;
  Finding finding;
  try {
    finding = read_summary(*summary, examination.op, sighting);
  } catch (const std::exception&) {
    return std::nullopt;  // the operator wrote over the case while it was being shrunk
  }
  return confirm(examination, sighting, finding) ? std::optional(std::move(finding)) : std::nullopt;
}

bool may_lack_checks(const Operator& op) { return op.traits.third_party && !op.inputs.binding; }

std::optional<std::string> mismatch_words(Prober& prober, const Operator& op, const Case& input) {
  try {
    const Probe probe = [&](const Case& other) { return prober.probe(op, other); };
    return mismatch_in(Sketch(input), {op.signature, probe});
  } catch (const NoMoreProbes&) {
    return std::nullopt;
  }
}

// The summary of a missing check, if that is what `input` shows; else nothing.
std::string missing_check_summary(Prober& prober, const Operator& op, const Case& input) {
  if (!may_lack_checks(op) || !mismatch_words(prober, op, input)) return "";
  const Case plain = Sketch(input).build().value_or(input);
  const Answer answer = prober.ask(plain, true);
  const Sighting* sighting =
      std::ranges::find_if(answer.sightings, may_be_overrun, &Sighting::symptom);
  if (sighting == answer.sightings.end()) return "";
  Tracker tracker(prober, op.signature, *sighting);
  std::string words = mismatch_words(prober, op, plain).value_or("its arguments do not match");
  Shrinker shrinker(
      plain, op.signature,
      [&](const Case& candidate) {
        if (is_hollow(candidate) || !tracker.fails(candidate, false)) return false;
        const std::optional<std::string> own = mismatch_words(prober, op, candidate);
        words = own.value_or(words);
        return own && tracker.follow(candidate, true);
      },
      kMostMismatchTries);
  shrinker.shrink_case();
  return tracker.summary(shrinker.best(), {}, words);
}

// The same shapes, dtypes and values, whatever the layouts and settings.
bool has_same_arguments(const Case& a, const Case& b) {
  return a.arguments == b.arguments &&
         std::ranges::equal(a.tensors, b.tensors, [](const Tensor& x, const Tensor& y) {
           return x.dtype == y.dtype && x.shape == y.shape && x.elements().same_bytes(y.elements());
         });
}

// A smaller call of the producer gives a smaller case that is still valid.
Case shrunk_through_chain(Prober& prober, Tracker& tracker, const Suspect& suspect) {
  const auto source = suspect.supply->producer_case();
  Case best = suspect.input;
  if (!source) return best;
  const Supply& producer = *source->first;
  const Chain& chain = *suspect.supply->op().inputs.chains[suspect.supply->plan().index];
  const auto fails = [&](const Case& given) {
    if (breach_of(producer.contract(), given)) return false;
    Case drawn = suspect.supply->types().generate(suspect.choices);
    bool followed = false;
    prober.look_at(producer.op(), given,
                   [&](const Call& call) { followed = follow(chain, call, drawn); });
    if (!followed || !tracker.follow(drawn, false)) return false;
    best = std::move(drawn);
    return true;
  };
  try {
    Shrinker(source->second, producer.op().signature, fails, kMostShrinkTries / 4).shrink_case();
  } catch (const NoMoreProbes&) {  // NOLINT(bugprone-empty-catch): the best so far stands
  }
  return best;
}

// What a case may be changed to without leaving the inputs that the operator was meant for.
std::function<bool(const Case&)> bounds_for(const Operator& op, const Supply* supply,
                                            const Case& start) {
  // A case that a shipped rule calls valid makes a better report than one that it does not.
  const RuleSpan rules =
      supply != nullptr && supply->is_bound() ? supply->contract() : RuleSpan(op.inputs.rules);
  if (rules.empty() || breach_of(rules, start)) return nullptr;
  const bool may_be_hollow = supply == nullptr || !supply->is_unchecked() || is_hollow(start);
  return [=](const Case& input) {
    return (may_be_hollow || !is_hollow(input)) && !breach_of(rules, input);
  };
}

}  // namespace

std::optional<Finding> report_missing_check(Examination& examination, const Case& input) {
  return conclude(examination, Prober::run(examination, input.device, false, [&](Prober& prober) {
                    return missing_check_summary(prober, examination.op, input);
                  }));
}

std::optional<Finding> investigate(Examination& examination, const Suspect& suspect) {
  const Symptom symptom = suspect.sighting.symptom;
  Deadline& deadline = examination.deadline;
  // Confirming a hang takes the whole limit, and shrinking has to leave time for that.
  if (symptom == Symptom::hang && deadline.soft != kNever)
    deadline.soft -= seconds(examination.lane.limits().seconds + 1);
  const bool is_dear = kProperties[suspect.sighting.property].cost_seconds > 0;
  int tries = is_dear ? kMostCompiledTries : kMostShrinkTries;
  const auto procedure = [&](Prober& prober) -> std::string {
    const Operator& op = examination.op;
    Tracker tracker(prober, op.signature, suspect.sighting);
    if (!tracker.follow(suspect.input, true)) return "";
    const bool may_overrun =
        symptom == Symptom::signal || info(symptom).kind == info(Symptom::values).kind;
    const auto as_missing_check = [&](const Case& input) {
      return may_overrun ? missing_check_summary(prober, op, input) : "";
    };
    if (std::string summary = as_missing_check(suspect.input); !summary.empty()) return summary;
    const Case start =
        suspect.supply != nullptr && tries > 0 && symptom != Symptom::hang && !is_dear
            ? shrunk_through_chain(prober, tracker, suspect)
            : suspect.input;
    tracker.admits = bounds_for(op, suspect.supply, start);
    Shrinker shrinker(
        start, op.signature,
        [&](const Case& candidate) {
          if (suspect.is_chained && !has_same_arguments(candidate, start)) return false;
          const bool fails = tracker.follow(candidate, false);
          if (!tracker.is_complete()) shrinker.stop();
          return fails;
        },
        tries);
    // Every try on a large case is slow, and the other passes make many that keep its size.
    if (start.largest_tensor() > kLargeCase && !is_fatal(symptom)) {
      prefer_closed_forms(shrinker);
      shorten_dimensions(shrinker);
    }
    // Each step that keeps a hang costs a timeout, so there the bolder edits of the case go first.
    // So they do where each step is a compilation.
    const Generator* generator = suspect.supply != nullptr ? suspect.supply->generator() : nullptr;
    if (generator != nullptr && symptom != Symptom::hang && !is_dear)
      shrinker.shrink_choices(*generator, suspect.choices);
    shrinker.shrink_case();
    // Of several mismatches, no one cure shows until shrinking has taken away the others.
    if (std::string summary = as_missing_check(shrinker.best()); !summary.empty()) return summary;
    return tracker.summary(shrinker.best(), tracker.needed_features(shrinker.best()));
  };
  // Most crashes are the fault of the case that was running, so trusting that is tried first.
  std::optional<Finding> finding =
      conclude(examination, Prober::run(examination, suspect.input.device, false, procedure));
  if (finding || examination.passed_alone ||
      (symptom != Symptom::signal && symptom != Symptom::hang))
    return finding;
  if (symptom == Symptom::signal)
    finding =
        conclude(examination, Prober::run(examination, suspect.input.device, true, procedure));
  if (finding || examination.passed_alone) return finding;
  // A hang that grows with its input may have shrunk to a call that is only slow, and damage to the
  // heap to so little that it seldom kills.
  tries = 0;
  finding = conclude(examination, Prober::run(examination, suspect.input.device, true, procedure));
  if (finding) finding->fully_shrunk = false;
  return finding;
}

std::optional<Finding> recheck(Examination& examination, const Case& input, const Key& key) {
  const auto procedure = [&](Prober& prober) -> std::string {
    if (key.is_missing_check()) return missing_check_summary(prober, examination.op, input);
    const Answer answer = prober.ask(input, true);
    for (const Sighting sighting : answer.sightings) {
      if (key.covers(examination.op, input, sighting))
        return Tracker(prober, examination.op.signature, sighting).summary(input, key.features);
    }
    return "";
  };
  return conclude(examination, Prober::run(examination, input.device, false, procedure));
}

}  // namespace opfuzz
