// What a run checked. fuzz/report/ writes it down.
#pragma once

#include "fuzz/findings/book.h"
#include "fuzz/findings/replayed.h"

namespace opfuzz {

using Counts = std::map<std::string, uint64_t>;

struct PropertyCounts {
  uint64_t held = 0;
  uint64_t failed = 0;
  uint64_t rejected = 0;
  Counts skipped;      // by reason
  double seconds = 0;  // that it took of its share, in a timed run
};

struct OriginCounts {
  uint64_t tried;
  uint64_t accepted;
};

// Parts of an operator's CPU time. The rest goes to starting and ending workers, and to cases that
// were not run or did not end.
struct TimeSpent {
  double accepted = 0;
  double rejected = 0;
  double findings = 0;  // shrinking and confirming them, and checking known ones
  double lessons = 0;

  void add(const TimeSpent& more) {
    accepted += more.accepted;
    rejected += more.rejected;
    findings += more.findings;
    lessons += more.lessons;
  }
};

struct OperatorCounts {
  uint64_t tried = 0;
  uint64_t accepted = 0;
  uint64_t checked = 0;   // accepted, and held or failed in at least one property
  uint64_t calls = 0;     // made for accepted cases
  uint64_t elements = 0;  // of their tensor arguments
  double cpu_seconds = 0;
  TimeSpent time;
  int64_t peak_bytes = 0;          // of its workers
  std::optional<uint64_t> blocks;  // where there is coverage
  uint64_t probes = 0;             // the questions of its lessons, which are no cases
  size_t learned_rules = 0;
  std::optional<uint64_t> opened_at;         // the first case that it accepted with no empty tensor
  std::optional<double> seconds_to_finding;  // its `cpu_seconds` at its first one
  std::map<std::string, OriginCounts> origins;
  Counts variants;
  std::map<std::string, PropertyCounts> properties;
  Counts refusals;              // by message
  Counts missing_meta_kernels;  // the skips that each one caused
  // Failures that did not show again in a fresh process, or that the run had no time left for.
  uint64_t unconfirmed = 0;
  std::string stopped;  // why its cases ended before the budget did, if they did
};

// What a run was asked to do.
struct Settings {
  std::string command = "run";       // or "replay", which `shrink` is too
  std::string shard;                 // "2/4"; empty for a whole run
  std::vector<std::string> devices;  // none: cpu
  std::vector<std::string> dtypes;   // none: all
  std::string replay_flags;          // " --load lib.so": what `opfuzz replay` needs beside a path
};

struct Report {
  Settings settings;
  std::map<std::string, std::string> versions;
  uint64_t seed = 0;
  std::string engine;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  bool interrupted = false;
  std::map<std::string, std::string> coverage;  // by library: the method, or "none: " and why
  std::map<std::string, OperatorCounts> operators;
  std::vector<LeftOut> left_out;
  std::vector<std::string> no_longer_failing;  // ids of known findings
  std::vector<std::string> unconfirmed_cases;  // paths
  Counts skipped_cases;                        // of a replay or a corpus, by reason
  std::vector<std::string> errors;             // bad files, and faults of opfuzz's own
  std::optional<Replayed> replay;
};

// In a replay, a saved crash that is now refused has been checked, and is fixed.
inline uint64_t cases_checked(std::string_view property, const PropertyCounts& verdicts,
                              const Settings& settings) {
  return verdicts.held + verdicts.failed +
         (settings.command != "run" && property == "crash" ? verdicts.rejected : 0);
}

}  // namespace opfuzz
