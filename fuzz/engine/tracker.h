// Follows one failure through other cases, in a prober's child.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/findings/finding.h"

namespace opfuzz {

class Tracker {
 public:
  Tracker(Prober& prober, const Signature& signature, Sighting sighting)
      : prober_(prober), signature_(signature), sighting_(sighting) {}

  // A case that this turns down is not run, and counts as refused.
  std::function<bool(const Case&)> admits;

  // Whether `input` fails in the same way, or with a graver symptom of the same kind.
  bool fails(const Case& input, bool required);
  // As `fails`, and then expects that graver symptom of later cases.
  bool follow(const Case& input, bool required);

  bool is_complete() const { return complete_; }
  std::vector<Feature> needed_features(const Case& input);

  // The message that `read_summary` reads. `mismatch` says how the arguments do not match, where
  // that is why they fail.
  std::string summary(const Case& input, const std::vector<Feature>& features,
                      const std::string& mismatch = "");

 private:
  const Sighting* found() const;
  bool needs(const Case& input, const Feature& feature);
  std::string dtype_flags(const Case& input, bool tries_others);

  Prober& prober_;
  const Signature& signature_;
  Sighting sighting_;
  Answer answer_;
  bool complete_ = true;
};

// The finding that a tracker's summary describes, before it is confirmed. Throws InputError.
Finding read_summary(const std::string& summary, const Operator& op, Sighting& sighting);

}  // namespace opfuzz
