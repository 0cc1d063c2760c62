#include "fuzz/engine/known_cases.h"

#include <algorithm>
#include <utility>

#include "fuzz/engine/confirm.h"
#include "generators/text.h"

namespace opfuzz {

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

std::optional<Finding> KnownCases::run(const KnownFinding& known, Lane& lane) {
  const std::optional<Case> input = case_of(known);
  if (!input) return std::nullopt;
  const Operator& op = *catalog_.find(input->op);
  const PropertySet all = known.finding.repro.needs_python ? PropertySet().set() : without_guises();
  const auto* property = std::ranges::find(kProperties, known.finding.property, &Property::name);
  const size_t index = property - kProperties.begin();
  Examination examination{lane, op, all, session_.deadline};
  std::optional<Finding> finding;
  // Most fail just as they were written down, which takes one process to tell.
  if (property != kProperties.end() && !known.finding.key.is_missing_check() &&
      !op.traits.third_party) {
    if (index != kCrashProperty) examination.properties = needed_for(index, all);
    finding = known.finding;
    finding->input = *input;
    // A timed run would spend the whole limit on each known hang, to learn nothing new.
    const bool is_hurried = session_.shares_time && finding->symptom == Symptom::hang;
    const double seconds =
        is_hurried ? patience_for(lane.limits(), input->device) : lane.limits().seconds;
    if (!confirm_known(examination, *finding, seconds)) finding.reset();
    examination.properties = all;
  }
  if (!finding) finding = recheck(examination, *input, known.finding.key);
  if (const auto row = session_.report.operators.find(op.name);
      row != session_.report.operators.end()) {
    row->second.cpu_seconds += examination.cpu_seconds;
    row->second.time.findings += examination.cpu_seconds;
  }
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
