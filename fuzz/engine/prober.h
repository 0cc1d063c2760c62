// Runs a procedure that asks about many cases, any of which may kill its process.
//
// The child writes each answer to a journal in shared memory. When it dies, the supervisor writes
// that down as the answer and starts another child, which runs the procedure from its start and
// takes the journal's answers as far as they go. So the procedure must be deterministic.
#pragma once

#include "fuzz/engine/lane.h"
#include "fuzz/findings/key.h"
#include "fuzz/learn/probe.h"

namespace opfuzz {

// The failures of one case, the gravest first.
struct Sightings {
  uint8_t count = 0;
  std::array<Sighting, kProperties.size()> items;

  static Sightings of(const PropertyVerdicts& verdicts, PropertySet chosen);
  const Sighting* begin() const { return items.data(); }
  const Sighting* end() const { return items.data() + count; }
};

// A sighting comes from a process in which the operator may have written anywhere.
inline bool is_possible(Sighting sighting, const Operator& op) {
  return sighting.symptom <= kLastSymptom && sighting.property < kProperties.size() &&
         sighting.variant < op.variants.size();
}

struct Answer {
  bool accepted = false;
  bool out_of_time = false;  // the case was not run
  Sightings sightings;
  Reply reply;  // to a probe
};

struct Deadline {
  Clock::time_point soft = kNever;  // work settles for what it has
  Clock::time_point hard = kNever;  // children are killed
};

// A fault of opfuzz's own, in a child.
struct WorkerError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What the steps from a failure to a finding have in common.
struct Examination {
  Lane& lane;
  const Operator& op;
  PropertySet properties;
  Deadline deadline;
  // After so many, only required cases are still run. Each timeout costs the whole patience.
  int most_timeouts = 12;
  int most_deaths = 600;
  double cpu_seconds = 0;
  uint64_t questions = 0;
  bool passed_alone = false;  // so an earlier case had damaged the process in which it failed

  // Throws WorkerError.
  Ending run(double call_seconds, const std::function<void()>& work);
};

// How long a call may run before its case is looked at as a possible hang.
double patience_for(const Limits& limits, const std::string& device);

class Prober {
 public:
  static constexpr int kMostQuestions = 8192;
  using Procedure = std::function<std::string(Prober&)>;

  // Gives what `procedure` returned, unless time ran out. With `verify_deaths`, a death counts only
  // if the case was its process's first, since an earlier one may have damaged the heap.
  static std::optional<std::string> run(Examination& examination, const std::string& device,
                                        bool verify_deaths, const Procedure& procedure);

  // Past the soft deadline, only a `required` case is still run.
  Answer ask(const Case& input, bool required) { return ask(examination_.op, input, required); }
  Answer ask(const Operator& op, const Case& input, bool required);
  // Throws NoMoreProbes where `ask` would be out of time.
  Reply probe(const Operator& op, const Case& input);
  // The same, and then `look` sees the plain call if it was clean. That call is made again whenever
  // the procedure is.
  void look_at(const Operator& op, const Case& input, const std::function<void(const Call&)>& look);

 private:
  struct Journal;
  Prober(Examination& examination, Journal& journal);
  Answer journaled(const Operator& op, const Case& input, bool required,
                   const std::function<void(Trial&, Answer&)>& run);

  Examination& examination_;
  Journal& journal_;
  Workspace workspace_;
  size_t asked_ = 0;
};

}  // namespace opfuzz
