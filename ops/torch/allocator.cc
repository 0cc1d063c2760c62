#include "ops/torch/allocator.h"

#include <cstring>

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>

#include "generators/text.h"
#include "ops/overrun.h"

namespace opfuzz {
namespace {

// A block is: padding, the header, a guard, the data, a guard. The guards hold the data's filler,
// so a read of one shows as stale memory.
struct Header {
  size_t bytes;
  uint8_t padding;
  uint8_t fill;
};
constexpr size_t kFrontGuard = 16;
constexpr size_t kBackGuard = 64;  // the widest vector
constexpr size_t kFront = sizeof(Header) + kFrontGuard;

bool holds_only(const uint8_t* guard, size_t bytes, uint8_t fill) {
  uint8_t differing = 0;
  for (size_t i = 0; i < bytes; ++i) differing |= guard[i] ^ fill;
  return differing == 0;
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
  const size_t whole = c10::gAlignment + kFront + bytes + kBackGuard;
  auto* block = static_cast<uint8_t*>(bytes > 0 && whole > bytes ? std::malloc(whole) : nullptr);
  uint8_t* data = nullptr;
  if (block != nullptr) {
    const size_t padding = -reinterpret_cast<uintptr_t>(block + kFront) % c10::gAlignment;
    data = block + padding + kFront;
    new (data - kFront) Header{bytes, static_cast<uint8_t>(padding), fill_};
    std::memset(data - kFrontGuard, fill_, kFrontGuard + bytes + kBackGuard);
  } else if (bytes > 0) {
    throw std::bad_alloc();
  }
  return {data, data, &release, c10::Device(c10::kCPU)};
}

void FillingAllocator::release(void* memory) {
  if (memory == nullptr) return;
  auto* data = static_cast<uint8_t*>(memory);
  const Header& header = *reinterpret_cast<const Header*>(data - kFront);
  // The write may have reached the header too, so the block is not freed.
  if (!holds_only(data - kFrontGuard, kFrontGuard, header.fill))
    return installed().overrun_.store(kBeforeStart, std::memory_order_relaxed);
  if (!holds_only(data + header.bytes, kBackGuard, header.fill))
    installed().overrun_.store(header.bytes, std::memory_order_relaxed);
  std::free(data - kFront - header.padding);
}

void FillingAllocator::note_overrun(Call& call) const {
  const size_t bytes = overrun_.load(std::memory_order_relaxed);
  if (bytes == 0 || !call.returned()) return;
  call.message = bytes == kBeforeStart
                     ? cat(kOverrun, "before the start of a tensor")
                     : cat(kOverrun, "past the end of a tensor of ", bytes, " bytes");
}

c10::DeleterFnPtr FillingAllocator::raw_deleter() const { return &release; }

}  // namespace opfuzz
