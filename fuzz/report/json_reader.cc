// Reads report.json back. A field that an earlier release did not write takes its default.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "fuzz/findings/severity.h"
#include "fuzz/report/formats.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostReportBytes = size_t{256} << 20;
constexpr size_t kMostReproBytes = size_t{64} << 20;
constexpr size_t kLongestId = 200;
constexpr double kMostSeconds = 1e12;

// An error in one field, whose message starts with the field's path.
struct FieldError : InputError {
  using InputError::InputError;
};

void expect(bool holds, std::string_view what) {
  if (!holds) throw FieldError(cat(" must be ", what));
}

template <class Action>
void within(const std::string& step, Action action) {
  try {
    action();
  } catch (const FieldError& error) {
    throw FieldError(step + error.what());
  }
}

void read(const Json& json, std::string& value) {
  expect(json.is_string(), "a string");
  value = json.get<std::string>();
}

void read(const Json& json, fs::path& value) {
  expect(json.is_string(), "a path");
  value = json.get<std::string>();
}

void read(const Json& json, bool& value) {
  expect(json.is_boolean(), "true or false");
  value = json.get<bool>();
}

void read(const Json& json, uint64_t& value) {
  expect(json.is_number_unsigned(), "a whole number that is not negative");
  value = json.get<uint64_t>();
}

void read(const Json& json, double& value) {
  expect(json.is_number() && json >= 0 && json <= kMostSeconds, "a number of seconds");
  value = json.get<double>();
}

void read(const Json& json, PropertyCounts& verdicts);
void read(const Json& json, OriginCounts& cases);
void read(const Json& json, TimeSpent& time);
void read(const Json& json, std::pair<std::string, OperatorCounts>& row);
void read(const Json& json, LeftOut& op);
void read(const Json& json, Entry& entry);
void read(const Json& json, Run& run);
void read(const Json& json, Baseline& baseline);
void read(const Json& json, Replayed::Cause& cause);
void read(const Json& json, Replayed::Saved& saved);
void read(const Json& json, Replayed& replay);

template <class T>
void read(const Json& json, std::optional<T>& value) {
  read(json, value.emplace());
}

template <class T>
void read(const Json& json, std::vector<T>& values) {
  expect(json.is_array(), "a list");
  values.resize(json.size());
  for (size_t i = 0; i < json.size(); ++i)
    within(cat("[", i, "]"), [&] { read(json[i], values[i]); });
}

template <class T>
void read(const Json& json, std::map<std::string, T>& values) {
  expect(json.is_object(), "an object");
  for (auto item = json.begin(); item != json.end(); ++item)
    within("." + item.key(), [&] { read(item.value(), values[item.key()]); });
}

class Fields {
 public:
  explicit Fields(const Json& json) : json_(json) { expect(json.is_object(), "an object"); }

  template <class T>
  bool optional(const char* name, T& value) const {
    const auto found = json_.find(name);
    if (found == json_.end()) return false;
    within(cat(".", name), [&] { read(*found, value); });
    return true;
  }

  template <class T>
  void required(const char* name, T& value) const {
    if (!optional(name, value)) throw FieldError(cat(".", name, " is missing"));
  }

 private:
  const Json& json_;
};

void read(const Json& json, PropertyCounts& verdicts) {
  const Fields fields(json);
  fields.required("held", verdicts.held);
  fields.required("failed", verdicts.failed);
  fields.optional("rejected", verdicts.rejected);
  fields.optional("skipped", verdicts.skipped);
  // A time that was rounded to 0 is still a time, and is written again.
  if (fields.optional("seconds", verdicts.seconds))
    verdicts.seconds = std::max(verdicts.seconds, 1e-9);
}

void read(const Json& json, OriginCounts& cases) {
  const Fields fields(json);
  fields.required("tried", cases.tried);
  fields.required("accepted", cases.accepted);
}

void read(const Json& json, TimeSpent& time) {
  const Fields fields(json);
  fields.optional("accepted", time.accepted);
  fields.optional("rejected", time.rejected);
  fields.optional("findings", time.findings);
  fields.optional("lessons", time.lessons);
}

void read(const Json& json, std::pair<std::string, OperatorCounts>& row) {
  const Fields fields(json);
  OperatorCounts& counts = row.second;
  fields.required("name", row.first);
  fields.required("tried", counts.tried);
  fields.required("accepted", counts.accepted);
  fields.optional("checked", counts.checked);
  fields.optional("calls", counts.calls);
  fields.optional("elements", counts.elements);
  fields.optional("cpu_seconds", counts.cpu_seconds);
  fields.optional("cpu_seconds_on", counts.time);
  fields.optional("variants", counts.variants);
  fields.optional("properties", counts.properties);
  fields.optional("refusals", counts.refusals);
  fields.optional("unconfirmed", counts.unconfirmed);
  uint64_t peak_mib = 0;
  fields.optional("peak_mib", peak_mib);
  counts.peak_bytes = static_cast<int64_t>(peak_mib << 20);
  fields.optional("probes", counts.probes);
  fields.optional("learned_rules", counts.learned_rules);
  fields.optional("origins", counts.origins);
  fields.optional("missing_meta_kernels", counts.missing_meta_kernels);
  fields.optional("opened_at", counts.opened_at);
  fields.optional("seconds_to_finding", counts.seconds_to_finding);
  fields.optional("blocks", counts.blocks);
  fields.optional("stopped", counts.stopped);
}

void read(const Json& json, LeftOut& op) {
  const Fields fields(json);
  fields.required("name", op.name);
  fields.required("reason", op.reason);
}

void read(const Json& json, Entry& entry) {
  const Fields fields(json);
  fields.required("id", entry.id);
  const auto is_safe = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (entry.id.empty() || entry.id.size() > kLongestId || !std::ranges::all_of(entry.id, is_safe))
    throw FieldError(".id must be a folder's name, of letters, digits, _ and -");
  fields.required("operator", entry.op);
  fields.required("property", entry.property);
  fields.required("title", entry.title);
  fields.required("case", entry.case_path);
  fields.required("repro", entry.repro_path);
  fields.optional("known", entry.known);
  fields.optional("detail", entry.detail);
  fields.optional("kind", entry.kind);
  fields.optional("variant", entry.variant);
  if (!fields.optional("device", entry.device)) entry.device = "cpu";
  fields.optional("features", entry.features);
  fields.optional("dtypes", entry.dtypes);
  fields.optional("fully_shrunk", entry.fully_shrunk);
  fields.optional("family", entry.family);
  fields.optional("symptom", entry.symptom);
  fields.optional("severity", entry.severity);
  fields.optional("snippet", entry.snippet);
  fields.optional("replay_flags", entry.replay_flags);
  fields.optional("known_reason", entry.known_reason);
  fields.optional("fault", entry.fault);
  fields.optional("through", entry.through);
  fields.optional("duplicate_of", entry.duplicate_of);
  fields.optional("runs", entry.runs);
  fields.optional("change", entry.change);
  fields.optional("change_note", entry.change_note);
  if (json.contains("picture")) entry.picture = read_picture(json["picture"]);
}

// `Target` is a Report or a Run.
template <class Target>
void read_run_fields(const Fields& fields, Target& target) {
  fields.optional("versions", target.versions);
  fields.optional("seed", target.seed);
  fields.optional("engine", target.engine);
  fields.optional("wall_seconds", target.wall_seconds);
  fields.optional("cpu_seconds", target.cpu_seconds);
  // Before reports named their command, only a run had an engine.
  if (!fields.optional("command", target.settings.command) && target.engine.empty())
    target.settings.command = "replay";
  fields.optional("shard", target.settings.shard);
  fields.optional("devices", target.settings.devices);
  fields.optional("dtypes", target.settings.dtypes);
}

void read(const Json& json, Run& run) {
  const Fields fields(json);
  fields.required("id", run.id);
  read_run_fields(fields, run);
  fields.optional("properties", run.properties);
  fields.optional("operators", run.operators);
  std::ranges::sort(run.operators);
}

void read(const Json& json, Baseline& baseline) {
  const Fields fields(json);
  fields.optional("baseline_versions", baseline.versions);
  fields.optional("fixed", baseline.fixed);
  fields.optional("not_checked", baseline.not_checked);
}

void read(const Json& json, Replayed::Cause& cause) {
  const Fields fields(json);
  fields.required("id", cause.id);
  fields.optional("cases", cause.group.cases);
  fields.optional("files", cause.group.files);
}

void read(const Json& json, Replayed::Saved& saved) {
  // In the order of Fate.
  constexpr auto kFates =
      std::to_array<std::string_view>({"fails_differently", "still_fails", "fixed", "not_checked"});
  const Fields fields(json);
  std::string status;
  fields.required("id", saved.id);
  fields.required("status", status);
  const auto* fate = std::ranges::find(kFates, status);
  if (fate == kFates.end()) throw FieldError(".status must be one of " + join(kFates, ", "));
  saved.fate = static_cast<Fate>(fate - kFates.begin());
  fields.optional("title", saved.title);
  fields.optional("now", saved.now);
  fields.optional("reason", saved.reason);
  fields.optional("cases", saved.group.cases);
  fields.optional("files", saved.group.files);
}

void read(const Json& json, Replayed& replay) {
  const Fields fields(json);
  fields.optional("passed", replay.passed);
  fields.optional("failed", replay.failed);
  fields.optional("skipped", replay.skipped);
  fields.optional("bad", replay.bad);
  fields.optional("causes", replay.causes);
  fields.optional("saved_findings", replay.saved);
}

Record record_from(const Json& json) {
  const Fields fields(json);
  uint64_t format = 0;
  fields.required("format", format);
  if (format != kReportFormat) {
    throw InputError(cat("it has format ", format, ", and this release reads format ",
                         kReportFormat, format > kReportFormat ? "; use a newer opfuzz" : ""));
  }
  Record record;
  Report& report = record.report;
  read_run_fields(fields, report);
  fields.optional("interrupted", report.interrupted);
  fields.optional("coverage", report.coverage);
  fields.optional("left_out", report.left_out);
  fields.optional("no_longer_failing", report.no_longer_failing);
  fields.optional("unconfirmed_cases", report.unconfirmed_cases);
  fields.optional("skipped_cases", report.skipped_cases);
  fields.optional("errors", report.errors);
  fields.optional("replay", report.replay);
  std::vector<std::pair<std::string, OperatorCounts>> rows;
  fields.required("operators", rows);
  for (auto& [name, counts] : rows) {
    if (!report.operators.try_emplace(name, std::move(counts)).second)
      throw InputError(cat("it has two rows for ", quote(name)));
  }
  fields.required("findings", record.findings);
  std::vector<Entry> duplicates;
  fields.optional("duplicates", duplicates);
  std::ranges::move(duplicates, std::back_inserter(record.findings));
  std::vector<Entry> advice;
  fields.optional("advice", advice);
  for (Entry& entry : advice) record.findings.emplace_back(std::move(entry)).advice = true;
  fields.optional("runs", record.runs);
  fields.optional("comparison", record.baseline);
  return record;
}

// The first release kept these in the case file alone.
void recover_from_case(Entry& entry, const fs::path& path) {
  const CaseFile file = read_case(read_file(path, kMaxCaseFileBytes), path.string());
  const Finding finding = read_finding(file);
  entry.family = finding.key.family;
  entry.symptom = info(finding.symptom).name;
  if (!entry.kind.empty()) return;
  entry.kind = finding.key.kind;
  entry.variant = finding.key.variant;
  for (const Feature& feature : finding.key.features) entry.features.push_back(to_text(feature));
}

void guess_from_title(Entry& entry) {
  entry.family = entry.title.substr(0, entry.title.find(": "));
  Symptom symptom = entry.kind == kMissingCheck ? Symptom::signal : Symptom::values;
  for (int s = static_cast<int>(kLastSymptom); s >= 0; --s) {
    if (info(static_cast<Symptom>(s)).kind == entry.kind) symptom = static_cast<Symptom>(s);
  }
  entry.symptom = info(symptom).name;
}

void complete(Entry& entry, const fs::path& folder) {
  entry.home = folder;
  const std::optional<fs::path> case_file = file_inside(folder, entry.case_path);
  if (const std::optional<fs::path> repro = file_inside(folder, entry.repro_path)) {
    entry.repro = read_file(*repro, kMostReproBytes);
    if (entry.repro.size() > kMostReproBytes)
      throw InputError(cat(repro->string(), " is larger than ", kMostReproBytes >> 20, " MiB"));
  }
  if (entry.symptom.empty() && case_file) recover_from_case(entry, *case_file);
  if (entry.symptom.empty()) guess_from_title(entry);
  if (std::ranges::count(kSeverities, entry.severity) == 0)
    entry.severity = severity_of(entry.family, parse_symptom(entry.symptom));
}

Json parse_report(const fs::path& path) {
  const std::string text = read_file(path, kMostReportBytes);
  if (text.size() > kMostReportBytes)
    throw InputError(cat("it is larger than ", kMostReportBytes >> 20, " MiB"));
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw InputError(cat("it is not valid JSON, at byte ", error.byte));
  } catch (const Json::exception&) {
    throw InputError("it has a number that is out of range");
  }
}

[[noreturn]] void refuse_folder(const fs::path& folder) {
  std::error_code error;
  std::string hint;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (fs::exists(entry->path() / "report.json", ignored))
      hint = cat("; did you mean ", (folder / "*").string(), "?");
  }
  throw InputError(one_line(error ? cat("cannot read ", folder.string(), ": ", error.message())
                                  : cat("there is no report.json in ", folder.string(), hint)));
}

}  // namespace

Record read_record(const fs::path& path) {
  const fs::path folder = folder_of_report(path);
  const fs::path file = folder == path ? folder / "report.json" : path;
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) refuse_folder(folder);
  try {
    Record record = record_from(parse_report(file));
    for (Entry& entry : record.findings) complete(entry, folder);
    if (record.baseline) {
      for (Entry& entry : record.baseline->fixed) complete(entry, folder);
      for (Entry& entry : record.baseline->not_checked) complete(entry, folder);
    }
    for (const std::string& saved : record.report.unconfirmed_cases) file_inside(folder, saved);
    if (record.runs.empty()) record.runs = {run_of(record)};
    return record;
  } catch (const FieldError& error) {
    const std::string_view words = error.what();
    throw InputError(one_line(cat(file.string(), " is no report of opfuzz: ",
                                  words.starts_with('.') ? "" : "it ", words.substr(1))));
  } catch (const InputError& error) {
    throw InputError(one_line(cat(file.string(), ": ", error.what())));
  }
}

}  // namespace opfuzz
