#include "fuzz/coverage/scheduler.h"

#include <algorithm>
#include <limits>

namespace opfuzz {
namespace {

constexpr double kFairShare = 0.5;
// How much a slice counts beside the one after it.
constexpr double kMemory = 0.5;
constexpr double kLeastBlocks = 0.25;
constexpr double kLeastSeconds = 1e-6;

}  // namespace

Scheduler::Scheduler(size_t strands) : strands_(strands) {}

size_t Scheduler::choose() const {
  const auto [least_seconds, neediest] = *by_time_.begin();
  const double equal_share = waiting_seconds_ / static_cast<double>(by_time_.size());
  const size_t best = by_yield_.begin()->second;
  return least_seconds < kFairShare * equal_share || strands_[best].yield == 0 ? neediest : best;
}

size_t Scheduler::take() {
  if (next_fresh_ < strands_.size()) return next_fresh_++;
  const size_t strand = choose();
  const History& history = strands_[strand];
  by_time_.erase({history.seconds, strand});
  by_yield_.erase({-history.yield, strand});
  waiting_seconds_ -= history.seconds;
  return strand;
}

void Scheduler::put_back(size_t strand, double cpu_seconds, uint64_t new_blocks) {
  History& history = strands_[strand];
  if (history.has_run) {
    history.recent_seconds = kMemory * history.recent_seconds + cpu_seconds;
    history.recent_blocks = kMemory * history.recent_blocks + static_cast<double>(new_blocks);
    history.yield = history.recent_blocks < kLeastBlocks
                        ? 0
                        : history.recent_blocks / std::max(history.recent_seconds, kLeastSeconds);
  } else if (new_blocks > 0) {
    // A first slice finds the code that every call runs, which says nothing of what is left. It
    // takes a second one to tell.
    history.yield = std::numeric_limits<double>::infinity();
  }
  history.has_run = true;
  history.seconds += cpu_seconds;
  waiting_seconds_ += history.seconds;
  by_time_.emplace(history.seconds, strand);
  by_yield_.emplace(-history.yield, strand);
}

}  // namespace opfuzz
