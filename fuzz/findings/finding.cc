#include "fuzz/findings/finding.h"

#include <algorithm>

#include "fuzz/findings/severity.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// A wrong shape, dtype or value are equally good evidence.
bool is_graver(Symptom a, Symptom b) { return a < b && b > Symptom::values; }

}  // namespace

std::optional<DType> leading_dtype(const Case& input) {
  return input.tensors.empty() ? std::nullopt : std::optional(input.tensors[0].dtype);
}

bool Finding::explains(const Operator& op, const Case& other, Sighting sighting) const {
  // A graver symptom of the same cause makes a better report.
  if (is_graver(sighting.symptom, symptom) || !key.covers(op, other, sighting)) return false;
  // With no feature to go by, another dtype may well be another fault.
  const auto dtype = leading_dtype(other);
  return !key.features.empty() || !dtype || std::ranges::count(dtypes, *dtype) > 0;
}

bool Finding::subsumes(const Finding& other) const {
  if (!key.generalises(other.key)) return false;
  if (!key.features.empty() || is_minor(symptom) || key.is_missing_check()) return true;
  // With no feature to go by, it has to be at least as grave, and to show in the other's dtypes.
  const auto shows_in = [&](DType dtype) { return std::ranges::count(dtypes, dtype) > 0; };
  if (other.key.features.empty()) return other.dtypes.empty() || shows_in(other.dtypes.front());
  // Against a right answer, one error can be too small for a coarse dtype and gross on odd values.
  if (symptom == other.symptom && is_against_right_answer(symptom))
    return std::ranges::any_of(other.dtypes, shows_in);
  return !is_graver(other.symptom, symptom) && std::ranges::all_of(other.dtypes, shows_in);
}

std::string write_finding(const Finding& finding) {
  Note features{"features", {}, true};
  for (const Feature& feature : finding.key.features) features.values.push_back(to_text(feature));
  Note dtypes{"dtypes", {}, true};
  for (const DType dtype : finding.dtypes) dtypes.values.emplace_back(info(dtype).name);
  std::vector<Note> notes{{"title", {finding.title}},
                          {"family", {finding.key.family}},
                          {"kind", {finding.key.kind}},
                          {"symptom", {std::string(info(finding.symptom).name)}},
                          {"variant", {finding.key.variant}},
                          features,
                          dtypes};
  notes.push_back({"severity", {std::string(severity_of(finding.key.family, finding.symptom))}});
  if (!finding.property.empty()) notes.push_back({"property", {finding.property}});
  if (finding.repro.needs_python) notes.push_back({"host", {"python"}});
  if (!finding.versions.empty()) notes.push_back({"versions", finding.versions, true});
  if (!finding.known_reason.empty()) notes.push_back({"reason", {finding.known_reason}});
  if (!finding.fault.empty()) notes.push_back({"fault", {finding.fault}});
  return write_case(finding.input, notes);
}

Finding read_finding(const CaseFile& file) {
  Finding finding{.known = true};
  // Calls `take` with each string under `name`, and gives what it throws the place in the file.
  const auto read = [&](std::string_view name, bool required, auto take) {
    const auto note = std::ranges::find(file.notes, name, &Note::key);
    try {
      if (note != file.notes.end()) {
        std::ranges::for_each(note->values, take);
      } else if (required) {
        throw InputError(
            cat("a known finding needs ", name,
                " in its [finding] table; copy the case.toml that a run or `opfuzz shrink` wrote"));
      }
    } catch (const InputError& error) {
      throw InputError(cat(file.name, ":",
                           note != file.notes.end() ? note->line : file.operator_line, ": ",
                           error.what()));
    }
  };
  Key& key = finding.key;
  key.device = file.input.device.substr(0, file.input.device.find(':'));
  read("family", true, [&](const std::string& text) { key.family = text; });
  read("kind", true, [&](const std::string& text) {
    check_kind(text);
    key.kind = text;
  });
  read("variant", true, [&](const std::string& text) { key.variant = text; });
  read("features", true,
       [&](const std::string& text) { key.features.push_back(parse_feature(text)); });
  read("symptom", false, [&](const std::string& text) { finding.symptom = parse_symptom(text); });
  read("dtypes", false,
       [&](const std::string& text) { finding.dtypes.push_back(parse_dtype(text)); });
  read("reason", false, [&](const std::string& text) { finding.known_reason = text; });
  read("fault", false, [&](const std::string& text) { finding.fault = text; });
  read("title", false, [&](const std::string& text) { finding.title = one_line(text); });
  read("property", false, [&](const std::string& text) { finding.property = text; });
  read("host", false,
       [&](const std::string& text) { finding.repro.needs_python = text == "python"; });
  read("versions", false, [&](const std::string& text) { finding.versions.push_back(text); });
  std::ranges::sort(key.features);
  if (const auto own = leading_dtype(file.input); own && finding.dtypes.empty())
    finding.dtypes = {*own};
  return finding;
}

}  // namespace opfuzz
