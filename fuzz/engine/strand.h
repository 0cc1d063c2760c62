// One operator's sequence of cases, run slice by slice, each slice in a fresh worker.
//
// Strands share nothing but the book, so with a fixed number of cases their findings do not depend
// on which lane runs them, or when.
#pragma once

#include "fuzz/engine/corpus.h"
#include "fuzz/engine/triage.h"
#include "fuzz/engine/worker.h"

namespace opfuzz {

// What all strands of a run have in common.
struct Session {
  Book& book;
  Report& report;
  PropertySet properties;
  Deadline deadline;
  Engine engine{};
  Corpus* corpus = nullptr;
  const Catalog* catalog = nullptr;  // with one, findings say which operators they come through
  // A strand also skips what other strands have found. That saves time, and costs determinism.
  bool shares_findings = false;
  // The properties share the time by the clock, which costs determinism too.
  bool shares_time = false;
  // A given case is shrunk all the way, even if a chain may have made it.
  bool shrinks_freely = false;
};

class Strand {
 public:
  // Generates `quota` cases.
  Strand(std::unique_ptr<Source> source, uint64_t seed, uint64_t quota);

  const Operator& op() const { return *op_; }
  const std::string& device() const { return source_->supply.scope().device; }
  uint64_t cases_done() const { return next_case_; }
  uint64_t cases_left() const { return quota_ - next_case_; }
  bool is_done() const { return next_case_ >= quota_; }
  // It has accepted no case yet, and is one of the framework's: those have rules where they can.
  bool is_closed() const { return !op_->traits.third_party && !source_->supply.opened_at(); }
  // These two are what the schedule goes by.
  double cpu_seconds() const { return cpu_seconds_; }
  uint64_t blocks() const { return source_->is_guided ? blocks_ : 0; }

  // From now on, failures that `finding` explains are only counted, and its crash is avoided.
  void learn_of(const Finding& finding) { precedents_.findings.push_back(finding); }

  // Runs cases until `until`, the end of the quota, or a failure with no finding yet, which it then
  // turns into one.
  void run_slice(Lane& lane, Session& session, SliceEnd until);

 private:
  bool run_worker(Lane& lane, Session& session, SliceEnd until, Progress& progress);
  std::optional<Suspect> last_case(const Progress& progress) const;
  void after_worker(const Ending& ending, const Progress& progress, Lane& lane, Session& session);
  void after_death(const Ending& ending, Suspect suspect, Lane& lane, Session& session);
  bool look_into(const Suspect& suspect, size_t property, Lane& lane, Session& session);
  void put_error_down_to_damage(const Progress& progress, Lane& lane, Session& session);
  void keep_early_crash(const Progress& progress, const Lane& lane);
  void hold_lessons(Lane& lane, Session& session);
  void read_corpus(Corpus& corpus);
  void note_what_was_reached(Session& session);
  void take_allowance(const Allowance& used, Session& session);
  void charge(const Examination& examination, double TimeSpent::* part, Session& session);

  const Operator* op_;
  std::unique_ptr<Source> source_;
  Precedents precedents_;
  std::optional<Allowance> allowance_;
  // The first from before the lesson. It is a fault unless that finds a missing check.
  std::optional<Suspect> early_crash_;
  uint64_t seed_ = 0;
  uint64_t quota_;
  uint64_t next_case_ = 0;
  uint64_t deaths_ = 0;
  uint64_t blocks_ = 0;
  double cpu_seconds_ = 0;
  double large_debt_ = 0;
  bool asks_host_first_ = false;
};

}  // namespace opfuzz
