// Coverage of a library that was built with SanitizerCoverage.
#pragma once

#include <vector>

#include "fuzz/coverage/library.h"

namespace opfuzz::coverage {

class Counters {
 public:
  // Gives whether the library has any.
  bool add(const Library& library);
  bool empty() const { return arrays_.empty(); }
  // A trace has a bit for each counter.
  size_t trace_bytes() const { return (count_ + 7) / 8; }

  void start(Bytes reached);
  // Counters are read and never cleared, so libFuzzer still sees them.
  uint64_t take_new(Bytes reached);

 private:
  struct Array {
    Bytes counters;
    size_t width;
    size_t first;                    // its first bit in a trace
    std::vector<uint8_t> unreached;  // in a worker: a mask over `counters`
  };

  std::vector<Array> arrays_;
  size_t count_ = 0;
};

}  // namespace opfuzz::coverage
