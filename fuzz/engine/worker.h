// The part of a slice that runs in a child process.
#pragma once

#include "fuzz/coverage/coverage.h"
#include "fuzz/engine/batch.h"
#include "fuzz/engine/case_clock.h"
#include "fuzz/engine/engines.h"
#include "fuzz/engine/precedents.h"
#include "fuzz/engine/tutor.h"
#include "fuzz/properties/allowance.h"

namespace opfuzz {

// A slice ends at whichever comes first.
struct SliceEnd {
  Clock::time_point time = kNever;
  uint64_t case_number = UINT64_MAX;
  Clock::time_point time_if_closed = kNever;  // while the operator has accepted no case
};

// Which case a worker is on. It is in shared memory, so that a crash names its case.
struct Progress {
  uint64_t next_case;
  bool is_checking;
  bool is_screening;
  bool is_waiting;  // for the device, with the calls of several cases under way
  bool has_suspect;
  // The device has refused a case by an assertion, which costs a process. So the CPU is asked
  // first.
  bool asks_host_first;
  Sighting suspect;
  Allowance allowance;
  TimeSpent time;
  // What large cases have taken beyond their share, in seconds; nothing if they have no limit.
  std::optional<double> large_debt;
  std::optional<double> case_seconds;  // after which a case gets no further call
  Backlog backlog;
  std::array<uint8_t, kMaxChoices> choices;
  size_t packed_size;  // 0 where the choices give the case
  std::array<std::byte, size_t{64} << 20> packed;
};

inline constexpr std::string_view kScreened =
    "the arguments may not match, and the operator runs off the end of one";

// Where a strand's cases come from.
struct Source {
  Source(Supply own, Schooling schooling, uint64_t quota);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  Supply supply;
  std::vector<Tutor> tutors;  // the operator's, and then those of its chains' producers
  std::optional<Trace> trace;
  bool is_guided = false;
  std::optional<uint64_t> reached_kept;  // so many are in the corpus, if there is one
};

class Worker {
 public:
  Worker(const Operator& op, const Precedents& precedents, PropertySet properties, Lane& lane,
         Progress& progress, SliceEnd until);

  // It ends the process: at `until`, at a failure with no precedent, or when the supervisor has a
  // lesson to hold or cases to save.
  void generate(Source& source, const Engine& engine, uint64_t seed);

 private:
  Feedback step(Source& source, std::span<const uint8_t> choices, Random& random);
  Feedback check_now(const Source& source, uint64_t case_number);
  std::optional<Feedback> refusal_by_host();
  std::optional<Feedback> launch(const Supply& supply, std::span<const uint8_t> choices,
                                 uint64_t case_number);
  Feedback kept(Feedback feedback);
  void prepare_for_device(Supply& supply);
  void wait_for_batch(Supply& supply);
  void judge_batch(Supply& supply);
  void judge_backlog(Supply& supply);
  void take_up(Supply& supply, Batch::Member& member);
  void note_case(const Supply& supply, std::span<const uint8_t> choices, const Case& input);
  void judge(Trial& trial, uint64_t case_number);
  uint64_t begin_case();
  std::string_view reason_to_skip(uint64_t case_number) const;
  void account_for(Feedback::Kind kind);
  void refresh_hints(Source& source);
  void pay_for_start();
  bool is_over() const;

  const Operator& op_;
  const Precedents& precedents_;
  PropertySet properties_;
  Lane& lane_;
  Progress& progress_;
  SliceEnd until_;
  Workspace workspace_;
  CaseClock clock_;
  std::optional<Batch> batch_;  // on a device with memory of its own
  std::optional<Clock::time_point> starting_since_;
  Clock::time_point overdue_at_ = kNever;
  Case input_;
  std::string message_;
  std::optional<uint64_t> hints_due_at_;
};

}  // namespace opfuzz
