// One cause of failure, shrunk and confirmed.
#pragma once

#include "fuzz/findings/key.h"
#include "generators/case_file.h"

namespace opfuzz {

struct Finding {
  Key key;
  Symptom symptom = Symptom::signal;
  std::string property;
  std::string title;
  std::string detail;         // "out[1]   got 0   expected 0.8413447"
  std::vector<DType> dtypes;  // those that the case also fails in
  Case input;
  Repro repro;
  std::string picture;  // of the elements that differ, as `encode` gives it; empty if there is none
  bool fully_shrunk = true;
  bool advice = false;  // listed, but never fails a run
  bool known = false;
  std::string known_reason;
  std::string fault;  // a name that known findings share where one fix would cure them all
  // Other families that it calls, and that fail alike on the arguments that it gives them.
  std::vector<std::string> through;
  std::vector<std::string> versions;  // that it has shown on: "torch 2.14.1"

  // Whether this finding explains the failure, so that it need not be shrunk again.
  bool explains(const Operator& op, const Case& other, Sighting sighting) const;
  // Whether `other` is this fault again, perhaps with a condition that it did not need.
  bool subsumes(const Finding& other) const;
  bool is_new() const { return !known && !advice; }
};

// The text of the finding's case file.
std::string write_finding(const Finding& finding);

// What a case file's [finding] table says: all but the case, the detail and the repro. Throws
// InputError.
Finding read_finding(const CaseFile& file);

// The dtype that a finding's list of dtypes varies: that of the first tensor.
std::optional<DType> leading_dtype(const Case& input);

}  // namespace opfuzz
