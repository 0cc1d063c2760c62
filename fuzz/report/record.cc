#include "fuzz/report/record.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "fuzz/findings/severity.h"
#include "fuzz/report/duplicates.h"
#include "fuzz/report/words.h"
#include "generators/random.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// No two runs agree in all of their timings.
std::string id_of(const Report& report) {
  const auto milliseconds = [](double seconds) { return std::llround(seconds * 1000); };
  std::string facts =
      cat(report.seed, " ", report.settings.shard, " ", milliseconds(report.wall_seconds), " ",
          milliseconds(report.cpu_seconds), " ", versions_words(report.versions));
  for (const auto& [name, counts] : report.operators)
    facts += cat(" ", name, " ", counts.tried, " ", milliseconds(counts.cpu_seconds));
  std::array<char, 16> id{};
  std::snprintf(id.data(), id.size(), "%012llx",
                static_cast<unsigned long long>(hash_text(facts) >> 16));
  return id.data();
}

}  // namespace

std::string_view Entry::standing() const {
  return known ? "known" : advice ? "advice" : change == "unchanged" ? "unchanged" : "new";
}

std::string Entry::replay_command() const {
  const std::string folder = (home / case_path.parent_path()).string();
  return cat("opfuzz replay ", shell_word(folder.starts_with('-') ? "./" + folder : folder),
             replay_flags);
}

Finding Entry::cause() const {
  Finding finding;
  finding.key.family = family;
  finding.key.device = device;
  finding.key.kind = kind;
  finding.key.variant = variant;
  try {
    finding.symptom = parse_symptom(symptom);
    for (const std::string& word : features) finding.key.features.push_back(parse_feature(word));
    for (const std::string& name : dtypes) finding.dtypes.push_back(parse_dtype(name));
  } catch (const InputError& error) {
    throw InputError(
        one_line(cat((home / "report.json").string(), ": the finding ", id, ": ", error.what())));
  }
  std::ranges::sort(finding.key.features);
  std::ranges::sort(finding.dtypes);
  return finding;
}

bool Record::has_new_finding() const { return std::ranges::any_of(findings, &Entry::is_new); }

std::vector<const Entry*> Record::duplicates_of(const Entry& entry) const {
  std::vector<const Entry*> duplicates;
  for (const Entry& other : findings) {
    if (other.duplicate_of == entry.id) duplicates.push_back(&other);
  }
  return duplicates;
}

Entry entry_of(const Finding& finding, const Book& book) {
  const Key& key = finding.key;
  Entry entry{.id = key.id(),
              .op = finding.input.op,
              .family = key.family,
              .property = finding.property,
              .title = finding.title,
              .detail = finding.detail,
              .severity = std::string(severity_of(key.family, finding.symptom)),
              .kind = key.kind,
              .symptom = std::string(info(finding.symptom).name),
              .variant = key.variant,
              .device = key.device,
              .fully_shrunk = finding.fully_shrunk,
              .advice = finding.advice,
              .known = finding.known,
              .known_reason = finding.known_reason,
              .fault = finding.fault,
              .through = finding.through,
              .snippet = finding.repro.snippet,
              .picture = decode_picture(finding.picture),
              .home = book.out(),
              .case_path = Book::folder_of(finding) / "case.toml",
              .repro_path = Book::folder_of(finding) / finding.repro.file_name,
              .repro = finding.repro.source};
  for (const Feature& feature : key.features) entry.features.push_back(to_text(feature));
  for (const DType dtype : finding.dtypes) entry.dtypes.emplace_back(info(dtype).name);
  return entry;
}

Record record_of(const Report& report, const Book& book) {
  Record record{report};
  // So that the order does not depend on the jobs or the shards.
  std::ranges::stable_sort(record.report.left_out, {}, &LeftOut::name);
  std::ranges::sort(record.report.unconfirmed_cases);
  for (const Finding* finding : book.findings())
    record.findings.emplace_back(entry_of(*finding, book)).replay_flags =
        report.settings.replay_flags;
  mark_duplicates(record);
  record.runs = {run_of(record)};
  return record;
}

Run run_of(const Record& record) {
  const Report& report = record.report;
  Run run{id_of(report), report.settings,     report.versions,   report.seed,
          report.engine, report.wall_seconds, report.cpu_seconds};
  std::set<std::string> properties;
  for (const auto& [name, counts] : report.operators) {
    if (counts.tried > 0) run.operators.push_back(name);
    for (const auto& [property, verdicts] : counts.properties) properties.insert(property);
  }
  run.properties.assign(properties.begin(), properties.end());
  // A report of the first release names no devices, but its findings do.
  std::vector<std::string>& devices = run.settings.devices;
  if (devices.empty()) devices = {"cpu"};
  for (const Entry& entry : record.findings) {
    const auto is_its = [&](const std::string& device) { return device.starts_with(entry.device); };
    if (std::ranges::none_of(devices, is_its)) devices.push_back(entry.device);
  }
  return run;
}

}  // namespace opfuzz
