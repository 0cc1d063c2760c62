// One operator's sequence of cases, run slice by slice, each slice in a fresh worker.
//
// Strands share nothing but the book, so with a fixed number of cases their findings do not depend
// on which lane runs them, or when.
#pragma once

#include "fuzz/engine/engines.h"
#include "fuzz/engine/triage.h"

namespace opfuzz {

// What all strands of a run have in common.
struct Session {
  Book& book;
  Report& report;
  PropertySet properties;
  Deadline deadline;
  Engine engine{};
  // A strand also skips what other strands have found. That saves time, and costs determinism.
  bool shares_findings = false;
};

// A slice ends at whichever comes first.
struct SliceEnd {
  Clock::time_point time = kNever;
  uint64_t case_number = UINT64_MAX;
};

class Strand {
 public:
  // Generates `quota` cases. `pool_memory` is shared, and outlives the strand.
  Strand(const Operator& op, const Scope& scope, uint64_t seed, uint64_t quota,
         std::span<std::byte> pool_memory);
  // Checks the given cases, which are all for one device.
  Strand(const Operator& op, std::vector<Case> cases);

  const Operator& op() const { return *op_; }
  const std::string& device() const {
    return generator_ ? generator_->scope().device : cases_[0].device;
  }
  uint64_t cases_done() const { return next_case_; }
  uint64_t cases_left() const { return quota_ - next_case_; }
  bool is_done() const { return next_case_ >= quota_; }
  double cpu_seconds() const { return cpu_seconds_; }

  // From now on, failures that `finding` explains are only counted, and its crash is avoided.
  void learn_of(const Finding& finding) { findings_.push_back(finding); }

  // Runs cases until `until`, the end of the quota, or a failure with no finding yet, which it then
  // turns into one.
  void run_slice(Lane& lane, Session& session, SliceEnd until);

 private:
  // A failure that did not lead to a new finding: like ones are passed over for a while.
  struct BackOff {
    Sighting sighting;
    uint64_t until_case;
    uint64_t length;
  };
  // A case that was slow by request: those with all its features are not run for a while.
  struct Costly {
    std::vector<Feature> features;
    uint64_t until_case;
  };
  struct Progress;
  class Worker;

  bool is_explained(const Case& input, Sighting sighting) const;
  std::optional<Sighting> unexplained(const Case& input, const Sightings& sightings,
                                      uint64_t case_number) const;
  std::string_view reason_to_avoid(const Case& input, uint64_t case_number) const;
  Suspect last_case(const Progress& progress) const;
  void after_death(const Ending& ending, Suspect suspect, Lane& lane, Session& session);
  bool look_into(const Suspect& suspect, Lane& lane, Session& session);
  void look_behind(const Finding& known, Case input);
  void back_off(Sighting sighting);

  const Operator* op_;
  std::optional<Generator> generator_;
  std::span<std::byte> pool_memory_;
  std::vector<Case> cases_;
  uint64_t seed_ = 0;
  uint64_t quota_;
  uint64_t next_case_ = 0;
  uint64_t deaths_ = 0;
  double cpu_seconds_ = 0;
  std::vector<Finding> findings_;
  std::vector<BackOff> back_offs_;
  std::vector<Costly> costly_;
};

}  // namespace opfuzz
