// The facts of each function that some worker has disassembled, shared by all workers.
//
// It has no lock, since a worker may be killed at any point: facts are written, then published.
#pragma once

#include <atomic>
#include <optional>

#include "fuzz/coverage/function_facts.h"
#include "fuzz/coverage/mapped_array.h"

namespace opfuzz::coverage {

class FactCache {
 public:
  FactCache(size_t functions, size_t code_bytes);

  std::optional<FunctionFacts> find(size_t function) const;
  // It does nothing once the cache is full.
  void add(size_t function, const FunctionFacts& facts);

 private:
  // Where each function's facts start in `store_`, plus one. The last is how much of that is used.
  MappedArray<std::atomic<uint32_t>> places_;
  MappedArray<uint64_t> store_;
};

}  // namespace opfuzz::coverage
