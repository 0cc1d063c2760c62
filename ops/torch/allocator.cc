#include "ops/torch/allocator.h"

#include <cstring>

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

namespace opfuzz {

FillingAllocator& FillingAllocator::installed() {
  // Never destroyed: tensors that the library keeps may outlive any static.
  static FillingAllocator* const allocator = [] {
    auto* fresh = new FillingAllocator;
    c10::SetCPUAllocator(fresh, UINT8_MAX);
    return fresh;
  }();
  return *allocator;
}

c10::DataPtr FillingAllocator::allocate(size_t bytes) {
  if (bytes > limit_) {
    refused_.store(bytes, std::memory_order_relaxed);
    throw std::bad_alloc();
  }
  void* data = c10::alloc_cpu(bytes);
  if (bytes > 0) std::memset(data, fill_, bytes);
  return {data, data, &c10::free_cpu, c10::Device(c10::kCPU)};
}

c10::DeleterFnPtr FillingAllocator::raw_deleter() const { return &c10::free_cpu; }

}  // namespace opfuzz
