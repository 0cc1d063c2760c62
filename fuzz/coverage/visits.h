// The part of a trace that breakpoints write: the functions entered, and their blocks reached.
//
// It is a log, so that a trace touches only as much memory as it needs.
#pragma once

#include <atomic>
#include <cstdint>

namespace opfuzz::coverage {

// One bit for each of the function's blocks follows it.
struct Visit {
  uint32_t function;
  uint32_t block_count;
  uint32_t round;  // how many cases had found new blocks before the one that entered it

  static size_t words_for(size_t blocks) { return 3 + (blocks + 31) / 32; }

  bool has_reached(size_t block) const {
    return block < block_count &&
           (reinterpret_cast<const uint32_t*>(this + 1)[block / 32] >> block % 32 & 1) != 0;
  }
  void reach(size_t block) {
    reinterpret_cast<uint32_t*>(this + 1)[block / 32] |= 1U << block % 32;
  }
};

// It starts as zero bytes, and its constructor does not run.
struct VisitLog {
  static constexpr size_t kMostVisits = 1 << 15;
  static constexpr size_t kWords = 6 * kMostVisits;

  std::atomic<uint64_t> blocks;
  uint32_t round;
  uint32_t visit_count;
  std::atomic<uint32_t> used;
  uint32_t words[kWords];

  Visit& at(size_t place) { return *reinterpret_cast<Visit*>(&words[place]); }

  // Null once the log is full.
  Visit* add(uint32_t function, uint32_t block_count) {
    const size_t end = used + Visit::words_for(block_count);
    if (visit_count >= kMostVisits || end > kWords) return nullptr;
    // A worker that was killed here may have left part of a visit, but none of its bits.
    Visit& visit = at(used) = {function, block_count, round};
    ++visit_count;
    used = end;
    return &visit;
  }

  template <class Function>
  void for_each(Function function) {
    for (size_t place = 0; place < used; place += Visit::words_for(at(place).block_count))
      function(at(place));
  }
};

}  // namespace opfuzz::coverage
