#include "fuzz/engine/tracker.h"

#include <algorithm>

#include "fuzz/engine/message.h"
#include "fuzz/properties/plausibility.h"
#include "generators/edit.h"

namespace opfuzz {

bool Tracker::fails(const Case& input, bool required) {
  answer_ = !admits || admits(input) ? prober_.ask(input, required) : Answer();
  complete_ = complete_ && !answer_.out_of_time;
  return found() != answer_.sightings.end();
}

bool Tracker::follow(const Case& input, bool required) {
  if (!fails(input, required)) return false;
  if (found()->symptom == sighting_.symptom && found()->gravity < sighting_.gravity) return false;
  sighting_ = *found();
  return true;
}

std::string Tracker::summary(const Case& input, const std::vector<Feature>& features,
                             const std::string& mismatch) {
  std::vector<std::string> fields{write_case(input),
                                  cat(static_cast<int>(sighting_.symptom)),
                                  cat(sighting_.property),
                                  cat(sighting_.variant),
                                  sighting_.plain_is_wrong ? "plain" : "",
                                  complete_ ? "complete" : "",
                                  dtype_flags(input, mismatch.empty()),
                                  mismatch};
  for (const Feature& feature : features) fields.push_back(to_text(feature));
  return pack(fields);
}

std::vector<Feature> Tracker::needed_features(const Case& input) {
  std::vector<Feature> features = features_of(input);
  std::erase_if(features, [&](const Feature& feature) { return !needs(input, feature); });
  // Where it is known which argument is huge, that says more.
  if (std::ranges::count(features, Oddity::huge, &Feature::oddity) > 0)
    std::erase(features, Feature{"value", Oddity::extreme});
  return features;
}

const Sighting* Tracker::found() const {
  return std::ranges::find_if(answer_.sightings, [&](Sighting other) {
    return info(other.symptom).kind == info(sighting_.symptom).kind &&
           other.symptom <= sighting_.symptom &&
           (other.variant == sighting_.variant || is_minor(other.symptom));
  });
}

bool Tracker::needs(const Case& input, const Feature& feature) {
  const bool about_bad_input =
      sighting_.symptom <= Symptom::assertion || sighting_.symptom == Symptom::accepts;
  // Valid calls have zeros and negative numbers too: among wrong results they would split one
  // cause.
  if (feature.oddity >= Oddity::zero && sighting_.symptom > Symptom::assertion) return false;
  const bool may_be_the_norm =
      is_commonplace(feature) ||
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
std::string Tracker::dtype_flags(const Case& input, bool tries_others) {
  const std::optional<DType> own = leading_dtype(input);
  std::string flags;
  for (const DTypeInfo& type : kDTypes) {
    const bool may_try = tries_others && own && sighting_.symptom != Symptom::hang;
    flags += type.dtype == own || (may_try && fails(with_dtype(input, *own, type.dtype), false))
                 ? 'y'
                 : 'n';
  }
  return flags;
}

bool is_advice(const Operator& op, const Finding& finding, Sighting sighting) {
  const auto is_non_finite = [](const Feature& feature) {
    return feature.oddity == Oddity::nan || feature.oddity == Oddity::infinite;
  };
  if (!op.traits.finite_only.empty() && std::ranges::any_of(finding.key.features, is_non_finite))
    return true;
  if (op.traits.third_party)
    return sighting.symptom == Symptom::version || sighting.symptom == Symptom::meta_accepts;
  return sighting.symptom == Symptom::assertion && sighting.variant == 0 &&
         is_guard_against_callers(op, finding.input);
}

Finding read_summary(const std::string& summary, const Operator& op, Sighting& sighting) {
  const std::vector<std::string> fields = unpack(summary);
  if (fields.size() < 8 || fields[6].size() != kDTypes.size())
    throw InputError("a damaged summary");
  sighting = {static_cast<Symptom>(std::stoi(fields[1])),
              static_cast<uint8_t>(std::stoi(fields[2])),
              static_cast<uint16_t>(std::stoi(fields[3])), !fields[4].empty()};
  if (!is_possible(sighting, op)) throw InputError("a damaged summary");
  Finding finding{.symptom = sighting.symptom,
                  .property = std::string(kProperties[sighting.property].name),
                  .input = bind_arguments(read_case(fields[0], "a shrunk case"), op.signature),
                  .fully_shrunk = !fields[5].empty()};
  for (const DTypeInfo& type : kDTypes) {
    if (fields[6][static_cast<size_t>(type.dtype)] == 'y') finding.dtypes.push_back(type.dtype);
  }
  std::vector<Feature> features;
  std::transform(fields.begin() + 8, fields.end(), std::back_inserter(features), parse_feature);
  finding.key = Key(op, finding.input, sighting, std::move(features));
  finding.advice = is_advice(op, finding, sighting);
  if (!fields[7].empty()) {
    finding.key.kind = kMissingCheck;
    finding.key.variant.clear();
    finding.title =
        one_line(cat(op.family, ": lacks a check, and runs off the end when ", fields[7]));
  }
  return finding;
}

}  // namespace opfuzz
