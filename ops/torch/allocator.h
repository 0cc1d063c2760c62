// Stands in for PyTorch's CPU allocator, so that fresh memory holds a known filler between
// guards, and no one request can exhaust the machine.
#pragma once

#include <atomic>

#include <c10/core/Allocator.h>

namespace opfuzz {

struct Call;

class FillingAllocator final : public c10::Allocator {
 public:
  // Installs the allocator on first use.
  static FillingAllocator& installed();

  // Holds until the next call. Poison is 0xff, which is NaN in every floating dtype.
  void begin_call(bool poison, size_t limit) {
    fill_ = poison ? 0xff : 0;
    limit_ = limit;
    refused_.store(0, std::memory_order_relaxed);
    overrun_.store(0, std::memory_order_relaxed);
  }
  // The size of a request over the limit since `begin_call`, or 0.
  size_t refused() const { return refused_.load(std::memory_order_relaxed); }
  // Marks the call, if a block that was freed since `begin_call` had a guard overwritten.
  void note_overrun(Call& call) const;

  c10::DataPtr allocate(size_t bytes) override;
  c10::DeleterFnPtr raw_deleter() const override;
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  static constexpr size_t kBeforeStart = SIZE_MAX;
  static void release(void* memory);

  uint8_t fill_ = 0;
  size_t limit_ = SIZE_MAX;
  std::atomic<size_t> refused_ = 0;
  std::atomic<size_t> overrun_ = 0;  // the size of the block, or kBeforeStart
};

}  // namespace opfuzz
