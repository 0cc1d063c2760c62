// Zeroed memory outside the heap. Untouched pages cost nothing, not even in a fork.
#pragma once

#include <algorithm>
#include <cerrno>
#include <span>
#include <sys/mman.h>
#include <system_error>

namespace opfuzz {

enum class Sharing { per_process = MAP_PRIVATE, with_children = MAP_SHARED };

class Mapping {
 public:
  Mapping(size_t bytes, Sharing sharing)
      : size_(std::max<size_t>(bytes, 1)),
        data_(map(nullptr, size_ + 2 * kMoat, PROT_NONE, MAP_PRIVATE) + kMoat) {
    map(data_, size_, PROT_READ | PROT_WRITE, static_cast<int>(sharing) | MAP_FIXED);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(data_ - kMoat, size_ + 2 * kMoat); }

  std::span<std::byte> bytes() const { return {data_, size_}; }

 private:
  // A worker's large tensors are mapped next to this memory. With no gap, an operator that runs off
  // the end of one would write over what the supervisor and later workers read.
  static constexpr size_t kMoat = size_t{64} << 20;

  static std::byte* map(void* place, size_t bytes, int protection, int flags) {
    void* data = mmap(place, bytes, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map memory");
    return static_cast<std::byte*>(data);
  }

  size_t size_;
  std::byte* data_;
};

}  // namespace opfuzz
