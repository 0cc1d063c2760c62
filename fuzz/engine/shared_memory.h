// Zeroed memory that a process shares with the children it forks. Untouched pages cost nothing.
#pragma once

#include <algorithm>
#include <cerrno>
#include <span>
#include <sys/mman.h>
#include <system_error>

namespace opfuzz {

class SharedMemory {
 public:
  explicit SharedMemory(size_t bytes)
      : size_(std::max<size_t>(bytes, 1)),
        data_(map(nullptr, size_ + 2 * kMoat, PROT_NONE, MAP_PRIVATE) + kMoat) {
    map(data_, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED);
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(data_ - kMoat, size_ + 2 * kMoat); }

  std::span<std::byte> bytes() const { return {data_, size_}; }

 private:
  // A child's large tensors are mapped next to this memory. With no gap, an operator that runs off
  // the end of one would write over what the supervisor reads.
  static constexpr size_t kMoat = size_t{64} << 20;

  static std::byte* map(void* place, size_t bytes, int protection, int flags) {
    void* data = mmap(place, bytes, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
    return static_cast<std::byte*>(data);
  }

  size_t size_;
  std::byte* data_;
};

// One object in shared memory. It starts as zero bytes, and its constructor does not run.
template <class T>
class Shared {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  T& operator*() const { return *operator->(); }
  T* operator->() const { return reinterpret_cast<T*>(memory_.bytes().data()); }

 private:
  SharedMemory memory_{sizeof(T)};
};

}  // namespace opfuzz
