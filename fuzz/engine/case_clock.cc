#include "fuzz/engine/case_clock.h"

#include <numeric>
#include <utility>

#include "fuzz/engine/process.h"

namespace opfuzz {
namespace {

constexpr double kSecondsPerReading = 1e-3;

double sum(const std::array<double, 3>& parts) {
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

}  // namespace

CaseClock::CaseClock(TimeSpent& total) : total_(total), cpu_settled_(own_cpu_seconds()) {}

double CaseClock::lap(Use use) {
  const Wall::time_point now = Wall::now();
  const double seconds = std::chrono::duration<double>(now - std::exchange(last_lap_, now)).count();
  unsettled_[static_cast<size_t>(use)] += seconds;
  if (sum(unsettled_) >= kSecondsPerReading) settle();
  return seconds;
}

void CaseClock::settle() {
  const double wall = sum(unsettled_);
  if (wall <= 0) return;
  const double now = own_cpu_seconds();
  const double scale = (now - std::exchange(cpu_settled_, now)) / wall;
  total_.accepted += scale * unsettled_[static_cast<size_t>(Use::accepted)];
  total_.rejected += scale * unsettled_[static_cast<size_t>(Use::rejected)];
  unsettled_ = {};
}

}  // namespace opfuzz
