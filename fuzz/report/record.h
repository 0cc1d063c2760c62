// All that a report says. It needs no library under test, so it can be read back and merged.
#pragma once

#include "fuzz/findings/picture.h"
#include "fuzz/findings/report.h"

namespace opfuzz {

using Versions = std::map<std::string, std::string>;

// A finding. Its words stay text, so that a report with kinds of a later release can be shown.
struct Entry {
  std::string id;
  std::string op;
  std::string family;
  std::string property;
  std::string title;
  std::string detail;
  std::string severity;
  std::string kind;
  std::string symptom;
  std::string variant;
  std::string device;
  std::vector<std::string> features;
  std::vector<std::string> dtypes;
  bool fully_shrunk = true;
  bool advice = false;
  bool known = false;
  std::string known_reason;
  std::string fault;
  std::vector<std::string> through;
  std::string duplicate_of;  // the id of the finding that it is listed under
  std::string snippet;
  std::optional<Picture> picture;
  std::string replay_flags;
  std::vector<std::string> runs;  // in a merged report, the ids of those that found it
  std::string change;             // against a baseline: "new" or "unchanged"
  std::string change_note;

  fs::path home;  // the folder of the report, which the next two start from
  fs::path case_path;
  fs::path repro_path;
  std::string repro;  // that file's text; empty if it is missing

  // "new", which fails a run, or "unchanged", "known" or "advice".
  std::string_view standing() const;
  bool is_new() const { return standing() == "new"; }
  std::string replay_command() const;
  // Its key, symptom and dtypes. Throws InputError for a word that this release does not know.
  Finding cause() const;
};

// One of the runs that a report sums up.
struct Run {
  std::string id;
  Settings settings;
  Versions versions;
  uint64_t seed = 0;
  std::string engine;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::vector<std::string> properties;
  std::vector<std::string> operators;  // those that it tried, in order
};

struct Baseline {
  Versions versions;
  // Its findings that are gone, each with a `change_note`.
  std::vector<Entry> fixed;
  std::vector<Entry> not_checked;
};

struct Record {
  Report report;
  std::vector<Entry> findings;  // the gravest first, advice among them
  std::vector<Run> runs;        // one, unless it is merged
  std::optional<Baseline> baseline;

  bool has_new_finding() const;
  std::vector<const Entry*> duplicates_of(const Entry& entry) const;
};

Entry entry_of(const Finding& finding, const Book& book);

Record record_of(const Report& report, const Book& book);

// The run that an unmerged record is of. Its id is the same wherever the report is copied to.
Run run_of(const Record& record);

}  // namespace opfuzz
