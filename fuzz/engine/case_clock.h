// Tells how much of a worker's CPU time its accepted and its rejected cases take.
#pragma once

#include <array>
#include <chrono>

#include "fuzz/findings/report.h"

namespace opfuzz {

// Reading the CPU time is a system call. So it is read once a millisecond, and shared out among the
// cases since then by the wall clock.
class CaseClock {
 public:
  enum class Use : uint8_t { accepted, rejected, other };
  using Wall = std::chrono::steady_clock;

  explicit CaseClock(TimeSpent& total);

  // Puts the time since the last lap down to `use`, and gives its seconds on the wall clock.
  double lap(Use use);
  Wall::time_point last_lap() const { return last_lap_; }
  // Adds the laps since it was last called to the total.
  void settle();

 private:
  TimeSpent& total_;
  double cpu_settled_;
  Wall::time_point last_lap_ = Wall::now();
  std::array<double, 3> unsettled_{};
};

}  // namespace opfuzz
