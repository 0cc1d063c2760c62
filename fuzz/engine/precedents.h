// The failures that a strand has had, so that it neither shrinks nor suffers them again.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/findings/finding.h"

namespace opfuzz {

inline constexpr std::string_view kTooCostly =
    "the case asks for more time or memory than the limits allow";

class Precedents {
 public:
  explicit Precedents(const Operator& op) : op_(&op) {}

  // Failures that these explain are only counted, and their crashes are avoided.
  std::vector<Finding> findings;

  bool explains(const Case& input, Sighting sighting) const;
  // The gravest failure that is worth looking into.
  std::optional<Sighting> unexplained(const Case& input, const Sightings& sightings,
                                      uint64_t case_number) const;
  std::string_view reason_to_avoid(const Case& input, uint64_t case_number) const;

  // After a failure that led to no new finding: like ones are passed over, for longer each time.
  void back_off(Sighting sighting, uint64_t case_number);
  // After a case that was slow by request: those like it are not run for a while.
  void note_costly(const Case& input, uint64_t case_number);

 private:
  struct BackOff {
    Sighting sighting;
    uint64_t until_case;
    uint64_t length;
  };
  struct Costly {
    std::vector<Feature> features;
    uint64_t until_case;
  };

  const Operator* op_;
  std::vector<BackOff> back_offs_;
  std::vector<Costly> costly_;
};

}  // namespace opfuzz
