#include "ops/torch/allocator.h"

#include <cstring>

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>

namespace opfuzz {
namespace {

// The byte before the data says how far before it the block starts.
void release(void* data) {
  auto* bytes = static_cast<uint8_t*>(data);
  if (bytes != nullptr) std::free(bytes - bytes[-1]);
}

}  // namespace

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
  // glibc's posix_memalign bypasses its per-thread cache, and took a tenth of a run's time.
  auto* block = static_cast<uint8_t*>(bytes > 0 ? std::malloc(bytes + c10::gAlignment) : nullptr);
  uint8_t* data = nullptr;
  if (block != nullptr) {
    const size_t shift = c10::gAlignment - reinterpret_cast<uintptr_t>(block) % c10::gAlignment;
    data = block + shift;
    data[-1] = static_cast<uint8_t>(shift);
    std::memset(data, fill_, bytes);
  } else if (bytes > 0) {
    throw std::bad_alloc();
  }
  return {data, data, &release, c10::Device(c10::kCPU)};
}

c10::DeleterFnPtr FillingAllocator::raw_deleter() const { return &release; }

}  // namespace opfuzz
