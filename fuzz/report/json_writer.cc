#include "fuzz/report/json_writer.h"

#include "fuzz/report/formats.h"
#include "fuzz/report/words.h"

namespace opfuzz {
namespace {

// An ordered object copies all that it holds whenever it grows.
Json roomy_object(size_t members) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(members);
  return json;
}

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

Json verdicts_json(const PropertyCounts& verdicts) {
  Json json = roomy_object(5);
  json["held"] = verdicts.held;
  json["failed"] = verdicts.failed;
  json["rejected"] = verdicts.rejected;
  json["skipped"] = verdicts.skipped;
  if (verdicts.seconds > 0) json["seconds"] = to_milliseconds(verdicts.seconds);
  return json;
}

Json operator_json(const std::string& name, const OperatorCounts& counts) {
  Json row = roomy_object(24);
  row["name"] = name;
  row["tried"] = counts.tried;
  row["accepted"] = counts.accepted;
  row["checked"] = counts.checked;
  row["calls"] = counts.calls;
  row["elements"] = counts.elements;
  row["cpu_seconds"] = to_milliseconds(counts.cpu_seconds);
  row["cpu_seconds_on"] = {{"accepted", to_milliseconds(counts.time.accepted)},
                           {"rejected", to_milliseconds(counts.time.rejected)},
                           {"findings", to_milliseconds(counts.time.findings)},
                           {"lessons", to_milliseconds(counts.time.lessons)}};
  row["variants"] = counts.variants;
  Json& properties = row["properties"] = roomy_object(counts.properties.size());
  for (const auto& [property, verdicts] : counts.properties)
    properties[property] = verdicts_json(verdicts);
  row["refusals"] = counts.refusals;
  row["unconfirmed"] = counts.unconfirmed;
  row["peak_mib"] = counts.peak_bytes >> 20;
  row["probes"] = counts.probes;
  row["learned_rules"] = counts.learned_rules;
  Json& origins = row["origins"] = roomy_object(counts.origins.size());
  for (const auto& [origin, cases] : counts.origins)
    origins[origin] = {{"tried", cases.tried}, {"accepted", cases.accepted}};
  if (!counts.missing_meta_kernels.empty())
    row["missing_meta_kernels"] = counts.missing_meta_kernels;
  if (counts.opened_at) row["opened_at"] = *counts.opened_at;
  if (counts.seconds_to_finding)
    row["seconds_to_finding"] = to_milliseconds(*counts.seconds_to_finding);
  if (counts.blocks) row["blocks"] = *counts.blocks;
  if (!counts.stopped.empty()) row["stopped"] = counts.stopped;
  return row;
}

// `Source` is a Report or a Run.
template <class Source>
void add_run_fields(Json& json, const Source& source) {
  json["versions"] = source.versions;
  json["seed"] = source.seed;
  json["engine"] = source.engine;
  json["wall_seconds"] = to_milliseconds(source.wall_seconds);
  json["cpu_seconds"] = to_milliseconds(source.cpu_seconds);
  json["command"] = source.settings.command;
  if (!source.settings.shard.empty()) json["shard"] = source.settings.shard;
  json["devices"] = source.settings.devices;
  json["dtypes"] = source.settings.dtypes;
}

Json run_json(const Run& run) {
  Json json{{"id", run.id}};
  add_run_fields(json, run);
  json["properties"] = run.properties;
  json["operators"] = run.operators;
  return json;
}

Json comparison_json(const Record& record) {
  Json json{{"baseline_versions", record.baseline->versions}};
  for (const char* list : {"new", "unchanged", "fixed", "not_checked"}) json[list] = Json::array();
  for (const Entry& entry : record.findings)
    json[entry.change == "unchanged" ? "unchanged" : "new"].push_back(entry.id);
  for (const Entry& entry : record.baseline->fixed) json["fixed"].push_back(finding_json(entry));
  for (const Entry& entry : record.baseline->not_checked)
    json["not_checked"].push_back(finding_json(entry));
  return json;
}

}  // namespace

Json finding_json(const Entry& entry) {
  Json json = roomy_object(32);
  json["id"] = entry.id;
  json["operator"] = entry.op;
  json["property"] = entry.property;
  json["known"] = entry.known;
  json["title"] = entry.title;
  json["case"] = entry.case_path.string();
  json["repro"] = entry.repro_path.string();
  json["detail"] = entry.detail;
  json["kind"] = entry.kind;
  json["variant"] = entry.variant;
  json["device"] = entry.device;
  json["features"] = entry.features;
  json["dtypes"] = entry.dtypes;
  json["fully_shrunk"] = entry.fully_shrunk;
  json["family"] = entry.family;
  json["symptom"] = entry.symptom;
  json["severity"] = entry.severity;
  json["snippet"] = entry.snippet;
  json["replay"] = entry.replay_command();
  json["replay_flags"] = entry.replay_flags;
  if (!entry.known_reason.empty()) json["known_reason"] = entry.known_reason;
  if (!entry.fault.empty()) json["fault"] = entry.fault;
  if (!entry.through.empty()) json["through"] = entry.through;
  if (!entry.duplicate_of.empty()) json["duplicate_of"] = entry.duplicate_of;
  if (entry.picture) json["picture"] = picture_json(*entry.picture);
  if (!entry.runs.empty()) json["runs"] = entry.runs;
  if (!entry.change.empty()) json["change"] = entry.change;
  if (!entry.change_note.empty()) json["change_note"] = entry.change_note;
  return json;
}

Json head_json(const Record& record) {
  const Report& report = record.report;
  Json json = roomy_object(32);
  json["format"] = kReportFormat;
  add_run_fields(json, report);
  json["interrupted"] = report.interrupted;
  json["coverage"] = report.coverage;
  json["cautions"] = cautions_of(record);
  json["left_out"] = Json::array();
  for (const auto& [name, reason] : report.left_out)
    json["left_out"].push_back({{"name", name}, {"reason", reason}});
  json["no_longer_failing"] = report.no_longer_failing;
  json["unconfirmed_cases"] = report.unconfirmed_cases;
  json["skipped_cases"] = report.skipped_cases;
  json["errors"] = report.errors;
  if (report.replay) json["replay"] = replayed_json(*report.replay);
  if (record.runs.size() > 1) {
    for (const Run& run : record.runs) json["runs"].push_back(run_json(run));
  }
  return json;
}

std::string report_json(const Record& record) {
  Json json = head_json(record);
  if (record.baseline) json["comparison"] = comparison_json(record);
  for (const char* list : {"findings", "duplicates", "advice", "operators"})
    json[list] = Json::array();
  for (const Entry& entry : record.findings)
    json[entry.advice                 ? "advice"
         : entry.duplicate_of.empty() ? "findings"
                                      : "duplicates"]
        .push_back(finding_json(entry));
  for (const auto& [name, counts] : record.report.operators)
    json["operators"].push_back(operator_json(name, counts));
  return dumped(json, 1) + "\n";
}

}  // namespace opfuzz
