#include "fuzz/engine/known_cases.h"

#include <algorithm>
#include <utility>

#include "generators/text.h"
#include "ops/device.h"

namespace opfuzz {
namespace {

constexpr size_t kCasesPerProcess = 32;

PropertySet properties_for(const Finding& known) {
  return known.repro.needs_python ? PropertySet().set() : without_guises();
}

}  // namespace

bool KnownCases::concerns(const KnownFinding& known, const std::string& family,
                          const std::string& device) const {
  const Operator* op = catalog_.find(known.file.input.op);
  if (known.finding.repro.needs_python && !catalog_.has_python()) return false;
  return op != nullptr && op->family == family && device.starts_with(known.finding.key.device);
}

std::optional<Case> KnownCases::case_of(const KnownFinding& known) const {
  const Operator* op = catalog_.find(known.file.input.op);
  if (op == nullptr) return std::nullopt;
  try {
    if (known.finding.key.family != op->family)
      throw InputError(cat(known.file.name, ": its family must be ", op->family));
    return bind_arguments(known.file, op->signature);
  } catch (const InputError& error) {
    session_.report
        .skipped_cases["a known finding does not fit its operator: " + one_line(error.what())] = 1;
  }
  return std::nullopt;
}

// Most fail just as they were written down, which takes one process to tell.
std::optional<Claim> KnownCases::claim_of(const KnownFinding& known, const Case& input) const {
  const Operator* op = catalog_.find(input.op);
  const auto* property = std::ranges::find(kProperties, known.finding.property, &Property::name);
  if (property == kProperties.end() || known.finding.key.is_missing_check() ||
      op->traits.third_party)
    return std::nullopt;
  Claim claim{op, properties_for(known.finding), known.finding};
  claim.finding.input = input;
  if (const size_t index = property - kProperties.begin(); index != kCrashProperty)
    claim.properties = needed_for(index, claim.properties);
  return claim;
}

void KnownCases::charge(const Operator& op, double seconds) {
  const auto row = session_.report.operators.find(op.name);
  if (row == session_.report.operators.end()) return;
  row->second.cpu_seconds += seconds;
  row->second.time.findings += seconds;
}

void KnownCases::expect(KnownFinding& known) {
  const Symptom symptom = known.finding.symptom;
  if (!is_fatal(symptom) && !may_be_overrun(symptom) && !known.finding.repro.needs_python &&
      known.file.input.device == kHost)
    expected_.push_back(&known);
}

void KnownCases::check_expected(Lane& lane) {
  while (!expected_.empty() && !is_over(session_)) {
    std::vector<KnownFinding*> sources;
    std::vector<Claim> claims;
    for (; !expected_.empty() && claims.size() < kCasesPerProcess; expected_.pop_back()) {
      const std::optional<Case> input = case_of(*expected_.back());
      std::optional<Claim> claim = input ? claim_of(*expected_.back(), *input) : std::nullopt;
      if (!claim) continue;
      sources.push_back(expected_.back());
      claims.push_back(std::move(*claim));
    }
    if (claims.empty()) return;
    const double seconds = confirm_together(claims, lane, session_.deadline);
    for (size_t i = 0; i < claims.size(); ++i) {
      charge(*claims[i].op, seconds / static_cast<double>(claims.size()));
      if (!claims[i].is_confirmed || was_checked(*sources[i])) continue;
      results_[sources[i]] = {.is_ready = true, .finding = std::move(claims[i].finding)};
      sources[i]->still_fails = true;
    }
  }
}

std::optional<Finding> KnownCases::run(const KnownFinding& known, Lane& lane) {
  const std::optional<Case> input = case_of(known);
  if (!input) return std::nullopt;
  const Operator& op = *catalog_.find(input->op);
  Examination examination{lane, op, {}, session_.deadline};
  std::optional<Finding> finding;
  if (std::optional<Claim> claim = claim_of(known, *input)) {
    examination.properties = claim->properties;
    // A timed run would spend the whole limit on each known hang, to learn nothing new.
    const bool is_hurried = session_.shares_time && known.finding.symptom == Symptom::hang;
    const double seconds =
        is_hurried ? patience_for(lane.limits(), input->device) : lane.limits().seconds;
    if (confirm_known(examination, claim->finding, seconds)) finding = std::move(claim->finding);
  }
  examination.properties = properties_for(known.finding);
  if (!finding) finding = recheck(examination, *input, known.finding.key);
  charge(op, examination.cpu_seconds);
  if (finding) {
    finding->key = known.finding.key;
  } else if (!is_over(session_)) {
    std::vector<std::string>& ids = session_.report.no_longer_failing;
    const std::string id = known.finding.key.id();
    const auto place = std::ranges::lower_bound(ids, id);
    if (place == ids.end() || *place != id) ids.insert(place, id);
  }
  return finding;
}

const Finding* KnownCases::check(KnownFinding& known, Lane& lane) {
  const auto [entry, is_first] = results_.try_emplace(&known);
  Result& result = entry->second;
  if (is_first) {
    result.finding = run(known, lane);
    result.is_ready = true;
    known.still_fails = result.finding.has_value();
  }
  while (!result.is_ready && !was_interrupted()) lane.pause();
  return result.finding ? &*result.finding : nullptr;
}

void KnownCases::list(const KnownFinding& known) {
  Result& result = results_.at(&known);
  if (result.finding && !std::exchange(result.is_listed, true))
    session_.book.add(*result.finding, *catalog_.find(known.file.input.op));
}

}  // namespace opfuzz
