#include "fuzz/engine/triage.h"

#include <algorithm>

#include "fuzz/engine/confirm.h"
#include "fuzz/engine/message.h"
#include "generators/edit.h"
#include "generators/shrink.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// The rest of the journal is for the questions that follow shrinking.
constexpr int kMostShrinkTries = Prober::kMostQuestions / 2;

// Follows one failure through other cases.
class Tracker {
 public:
  Tracker(Prober& prober, const Signature& signature, Sighting sighting)
      : prober_(prober), signature_(signature), sighting_(sighting) {}

  // Whether `input` fails in the same way, or with a graver symptom of the same kind.
  bool fails(const Case& input, bool required) {
    answer_ = prober_.ask(input, required);
    complete_ = complete_ && !answer_.out_of_time;
    return found() != answer_.sightings.end();
  }

  // As `fails`, and then expects that graver symptom of later cases.
  bool follow(const Case& input, bool required) {
    if (!fails(input, required)) return false;
    sighting_ = *found();
    return true;
  }

  bool is_complete() const { return complete_; }

  // The message that `conclude` reads.
  std::string summary(const Case& input, const std::vector<Feature>& features) {
    std::vector<std::string> fields{write_case(input),
                                    cat(static_cast<int>(sighting_.symptom)),
                                    cat(sighting_.property),
                                    cat(sighting_.variant),
                                    sighting_.plain_is_wrong ? "plain" : "",
                                    complete_ ? "complete" : "",
                                    dtype_flags(input)};
    for (const Feature& feature : features) fields.push_back(to_text(feature));
    return pack(fields);
  }

  std::vector<Feature> needed_features(const Case& input) {
    std::vector<Feature> features = features_of(input);
    std::erase_if(features, [&](const Feature& feature) { return !needs(input, feature); });
    // Where it is known which argument is huge, that says more.
    if (std::ranges::count(features, Oddity::huge, &Feature::oddity) > 0)
      std::erase(features, Feature{"value", Oddity::extreme});
    return features;
  }

 private:
  const Sighting* found() const {
    return std::ranges::find_if(answer_.sightings, [&](Sighting other) {
      return info(other.symptom).kind == info(sighting_.symptom).kind &&
             other.symptom <= sighting_.symptom &&
             (other.variant == sighting_.variant || other.symptom == Symptom::special_value);
    });
  }

  bool needs(const Case& input, const Feature& feature) {
    const bool about_bad_input =
        sighting_.symptom <= Symptom::assertion || sighting_.symptom == Symptom::accepts;
    // Valid calls have zeros and negative numbers too: among wrong results they would split one
    // cause.
    if (feature.oddity >= Oddity::zero && sighting_.symptom > Symptom::assertion) return false;
    const bool may_be_the_norm =
        feature.oddity == Oddity::broadcast || feature.oddity == Oddity::mixed_dtypes ||
        (feature.oddity == Oddity::zero && std::ranges::any_of(signature_, [&](const Parameter& p) {
           return p.name == feature.subject && p.role == Role::dimension;
         }));
    bool passes_without = false;
    const std::vector<Case> others = undo(input, feature);
    for (const Case& other : others) {
      if (fails(other, /*required=*/sighting_.symptom != Symptom::hang)) return false;
      // Where the operator refuses the case without it, the oddity may be just how it is called.
      passes_without = passes_without || answer_.accepted || (about_bad_input && !may_be_the_norm);
    }
    return passes_without || (others.empty() && about_bad_input);
  }

  // One letter for each dtype, in which the case does or does not fail.
  std::string dtype_flags(const Case& input) {
    const std::optional<DType> own = leading_dtype(input);
    std::string flags;
    for (const DTypeInfo& type : kDTypes) {
      const bool may_try = own && sighting_.symptom != Symptom::hang;
      flags += type.dtype == own || (may_try && fails(with_dtype(input, *own, type.dtype), false))
                   ? 'y'
                   : 'n';
    }
    return flags;
  }

  Prober& prober_;
  const Signature& signature_;
  Sighting sighting_;
  Answer answer_;
  bool complete_ = true;
};

// The finding that a tracker's summary describes, before it is confirmed.
Finding read_summary(const std::string& summary, const Operator& op, Sighting& sighting) {
  const std::vector<std::string> fields = unpack(summary);
  sighting = {static_cast<Symptom>(std::stoi(fields[1])),
              static_cast<uint8_t>(std::stoi(fields[2])),
              static_cast<uint16_t>(std::stoi(fields[3])), !fields[4].empty()};
  Finding finding{.symptom = sighting.symptom,
                  .property = std::string(kProperties[sighting.property].name),
                  .input = bind_arguments(read_case(fields[0], "a shrunk case"), op.signature),
                  .fully_shrunk = !fields[5].empty(),
                  .advice = sighting.symptom == Symptom::version && op.traits.third_party};
  for (const DTypeInfo& type : kDTypes) {
    if (fields[6][static_cast<size_t>(type.dtype)] == 'y') finding.dtypes.push_back(type.dtype);
  }
  std::vector<Feature> features;
  std::transform(fields.begin() + 7, fields.end(), std::back_inserter(features), parse_feature);
  finding.key = Key(op, finding.input, sighting, std::move(features));
  return finding;
}

std::optional<Finding> conclude(Examination& examination,
                                const std::optional<std::string>& summary) {
  examination.passed_alone = summary && summary->empty();
  if (!summary || summary->empty()) return std::nullopt;
  Sighting sighting;
  Finding finding;
  try {
    finding = read_summary(*summary, examination.op, sighting);
  } catch (const InputError&) {
    return std::nullopt;  // the operator wrote over the case while it was being shrunk
  }
  return confirm(examination, sighting, finding) ? std::optional(std::move(finding)) : std::nullopt;
}

}  // namespace

std::optional<Finding> investigate(Examination& examination, const Suspect& suspect) {
  const Symptom symptom = suspect.sighting.symptom;
  Deadline& deadline = examination.deadline;
  // Confirming a hang takes the whole limit, and shrinking has to leave time for that.
  if (symptom == Symptom::hang && deadline.soft != kNever)
    deadline.soft -= seconds(examination.lane.limits().seconds + 1);
  int tries = kMostShrinkTries;
  const auto procedure = [&](Prober& prober) -> std::string {
    Tracker tracker(prober, examination.op.signature, suspect.sighting);
    if (!tracker.follow(suspect.input, true)) return "";
    Shrinker shrinker(
        suspect.input, examination.op.signature,
        [&](const Case& candidate) {
          const bool fails = tracker.follow(candidate, false);
          if (!tracker.is_complete()) shrinker.stop();
          return fails;
        },
        tries);
    // Each step that keeps a hang costs a timeout, so there the bolder edits of the case go first.
    if (suspect.generator != nullptr && symptom != Symptom::hang)
      shrinker.shrink_choices(*suspect.generator, suspect.choices);
    shrinker.shrink_case();
    return tracker.summary(shrinker.best(), tracker.needed_features(shrinker.best()));
  };
  // Most crashes are the fault of the case that was running, so trusting that is tried first.
  std::optional<Finding> finding =
      conclude(examination, Prober::run(examination, suspect.input.device, false, procedure));
  if (finding || examination.passed_alone ||
      (symptom != Symptom::signal && symptom != Symptom::hang))
    return finding;
  // A hang that grows with its input may have shrunk to a call that is only slow.
  if (symptom == Symptom::hang) tries = 0;
  finding = conclude(examination, Prober::run(examination, suspect.input.device, true, procedure));
  if (finding && tries == 0) finding->fully_shrunk = false;
  return finding;
}

std::optional<Finding> recheck(Examination& examination, const Case& input, const Key& key) {
  const auto procedure = [&](Prober& prober) -> std::string {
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
