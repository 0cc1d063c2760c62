// Which strand gets the next slice. It reads no clock, and knows strands by their numbers alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

namespace opfuzz {

// Every strand gets a first slice, in order, and then at least half of an equal share of the time.
// The rest goes to those whose latest slices gave the most new blocks a second. Where none gives
// any, the strand that has had the least time is next.
class Scheduler {
 public:
  explicit Scheduler(size_t strands);

  bool empty() const { return next_fresh_ == strands_.size() && by_time_.empty(); }
  // The strand stops waiting. One that is done is simply never put back.
  size_t take();
  // Both figures are those of the one slice.
  void put_back(size_t strand, double cpu_seconds, uint64_t new_blocks);
  bool has_run(size_t strand) const { return strands_[strand].has_run; }

 private:
  struct History {
    bool has_run = false;
    double seconds = 0;
    double recent_seconds = 0;
    double recent_blocks = 0;
    double yield = 0;
  };

  size_t choose() const;

  std::vector<History> strands_;
  size_t next_fresh_ = 0;
  double waiting_seconds_ = 0;
  std::set<std::pair<double, size_t>> by_time_;
  std::set<std::pair<double, size_t>> by_yield_;  // negated, so that the best is first
};

}  // namespace opfuzz
