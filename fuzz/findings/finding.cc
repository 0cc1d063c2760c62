#include "fuzz/findings/finding.h"

#include <algorithm>

#include "generators/text.h"

namespace opfuzz {

std::optional<DType> leading_dtype(const Case& input) {
  return input.tensors.empty() ? std::nullopt : std::optional(input.tensors[0].dtype);
}

bool Finding::explains(const Operator& op, const Case& other, Sighting sighting) const {
  // A graver symptom of the same cause makes a better report.
  if (sighting.symptom < symptom || !key.covers(op, other, sighting)) return false;
  // With no feature to go by, another dtype may well be another fault.
  const auto dtype = leading_dtype(other);
  return !key.features.empty() || !dtype || std::ranges::count(dtypes, *dtype) > 0;
}

std::string write_finding(const Finding& finding) {
  Note features{"features", {}, true};
  for (const Feature& feature : finding.key.features) features.values.push_back(to_text(feature));
  Note dtypes{"dtypes", {}, true};
  for (const DType dtype : finding.dtypes) dtypes.values.emplace_back(info(dtype).name);
  std::vector<Note> notes{{"title", {finding.title}},
                          {"family", {finding.key.family}},
                          {"kind", {finding.key.kind}},
                          {"variant", {finding.key.variant}},
                          features,
                          dtypes};
  if (!finding.known_reason.empty()) notes.push_back({"reason", {finding.known_reason}});
  return write_case(finding.input, notes);
}

std::string read_note(const CaseFile& file, std::string_view name) {
  const auto note = std::ranges::find(file.notes, name, &Note::key);
  return note != file.notes.end() ? join(note->values, " ") : "";
}

Key read_key(const CaseFile& file) {
  const auto require = [&](std::string_view name) -> const Note& {
    const auto note = std::ranges::find(file.notes, name, &Note::key);
    if (note != file.notes.end()) return *note;
    throw InputError(
        cat(file.name, ":", file.notes.empty() ? file.operator_line : file.notes[0].line,
            ": a known finding needs ", name,
            " in its [finding] table; copy the case.toml that a run or `opfuzz shrink` wrote"));
  };
  Key key;
  key.family = join(require("family").values, " ");
  key.device = file.input.device.substr(0, file.input.device.find(':'));
  key.kind = join(require("kind").values, " ");
  key.variant = join(require("variant").values, " ");
  const Note& features = require("features");
  for (const std::string& text : features.values) {
    try {
      key.features.push_back(parse_feature(text));
    } catch (const InputError& error) {
      throw InputError(cat(file.name, ":", features.line, ": ", error.what()));
    }
  }
  std::ranges::sort(key.features);
  return key;
}

}  // namespace opfuzz
