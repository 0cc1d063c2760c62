// Makes findings known: it copies their cases to a list, with a reason and the versions they show
// on.
#pragma once

#include "fuzz/findings/files.h"

namespace opfuzz::corpus {

struct Acceptance {
  // Runs' folders, findings' folders, case files, and ids of findings in `run`.
  std::vector<std::string> sources;
  fs::path run;
  fs::path list;  // the folder of known findings
  std::string reason;
  std::vector<std::string> versions;  // beside those that the findings have recorded
  std::string fault;                  // empty to leave each finding's as it is
};

struct Accepted {
  std::string id;
  fs::path path;
  bool was_known;
  std::vector<std::string> versions;
};

// Throws InputError, and if a source is at fault, before anything is written.
std::vector<Accepted> accept(const Acceptance& request);

}  // namespace opfuzz::corpus
