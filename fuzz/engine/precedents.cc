#include "fuzz/engine/precedents.h"

#include <algorithm>

namespace opfuzz {
namespace {

constexpr uint64_t kFirstBackOff = 32;
// So many cases take about as long as several calls that have to be stopped.
constexpr uint64_t kCasesPerCostlyOne = 50'000;

constexpr std::string_view kKnownCrash = "the case would repeat a crash that was already found";

bool is_alike(Sighting a, Sighting b) { return a.symptom == b.symptom && a.variant == b.variant; }

// A crash in integer division says nothing about floats.
bool shows_in_kind_of(const Finding& finding, const Case& input) {
  const auto dtype = leading_dtype(input);
  return !dtype || finding.symptom != Symptom::signal ||
         std::ranges::any_of(finding.dtypes, [&](DType other) {
           return info(other).category == info(*dtype).category;
         });
}

}  // namespace

bool Precedents::explains(const Case& input, Sighting sighting) const {
  return std::ranges::any_of(
      findings, [&](const Finding& finding) { return finding.explains(*op_, input, sighting); });
}

std::optional<Sighting> Precedents::unexplained(const Case& input, const Sightings& sightings,
                                                uint64_t case_number) const {
  for (const Sighting* sighting = sightings.begin(); sighting != sightings.end(); ++sighting) {
    // A lesser symptom of the same kind has the same cause.
    const auto same_kind = [&](Sighting graver) {
      return info(graver.symptom).kind == info(sighting->symptom).kind;
    };
    if (std::any_of(sightings.begin(), sighting, same_kind)) continue;

    const auto defers = [&](const BackOff& wait) {
      return is_alike(wait.sighting, *sighting) && case_number < wait.until_case;
    };
    if (!explains(input, *sighting) && std::ranges::none_of(back_offs_, defers)) return *sighting;
  }
  return std::nullopt;
}

std::string_view Precedents::reason_to_avoid(const Case& input, uint64_t case_number) const {
  for (const Finding& finding : findings) {
    if (is_fatal(finding.symptom) && !std::ranges::all_of(finding.key.features, is_commonplace) &&
        shows_in_kind_of(finding, input) && finding.key.has_features_of(input)) {
      return kKnownCrash;
    }
  }
  for (const auto& [features, until_case] : costly_) {
    if (case_number < until_case &&
        std::ranges::all_of(
            features, [&](const Feature& feature) { return has_feature(input, feature); }))
      return kTooCostly;
  }
  return {};
}

void Precedents::back_off(Sighting sighting, uint64_t case_number) {
  auto wait = std::ranges::find_if(
      back_offs_, [&](const BackOff& other) { return is_alike(other.sighting, sighting); });
  if (wait == back_offs_.end()) wait = back_offs_.insert(wait, {sighting, 0, kFirstBackOff});
  wait->until_case = case_number + wait->length;
  wait->length = std::min<uint64_t>(4 * wait->length, UINT32_MAX);
}

void Precedents::note_costly(const Case& input, uint64_t case_number) {
  std::vector<Feature> features = features_of(input);
  std::erase_if(features, [](const Feature& f) {
    return f.oddity != Oddity::huge && f.oddity != Oddity::extreme && f.oddity != Oddity::large;
  });
  if (!features.empty()) costly_.push_back({std::move(features), case_number + kCasesPerCostlyOne});
}

}  // namespace opfuzz
