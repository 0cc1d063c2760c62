// The command line, parsed. docs/command-line.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opfuzz {

enum ExitStatus : uint8_t { kNoNewFinding = 0, kNewFinding = 1, kCannotRun = 2 };

struct Options {
  enum class Command : uint8_t { none, run, replay, shrink, list, report, merge, minimise, accept };
  Command command = Command::none;    // none after --help or --version
  std::vector<std::string> operands;  // operators, or paths

  std::vector<std::string> libraries;
  bool python = false;  // it is set by whatever needs Python, too
  std::vector<std::string> modules;
  std::vector<std::string> wrappers;
  std::string compile_backend;  // empty for the default
  std::vector<std::string> rule_files;
  std::optional<std::string> corpus;
  bool as_rules = false;
  std::vector<std::string> disabled;
  std::string entered_file;
  std::vector<std::string> properties;
  std::vector<std::string> dtypes;
  std::vector<std::string> devices;
  std::optional<double> seconds;
  std::optional<uint64_t> cases;
  std::optional<int64_t> max_elements;
  std::string engine = "random";
  int jobs = 0;  // 0 for all cores
  std::optional<uint64_t> seed;
  uint64_t shard = 0;  // from 0
  uint64_t shards = 1;
  std::vector<std::string> known;
  bool no_known = false;
  std::string out;
  std::optional<std::string> baseline;  // the run that `report` compares with
  bool strict = false;
  std::optional<double> timeout_seconds;
  std::optional<int64_t> memory_mib;
  bool verbose = false;

  bool in_place = false;
  std::string from = "opfuzz-out";  // the run whose ids `corpus accept` takes
  std::string reason;
  std::string fault;
  std::vector<std::string> shows_on;
};

// Throws InputError, with a suggestion where a word is misspelt.
Options parse_options(int argc, const char* const* argv);

}  // namespace opfuzz
