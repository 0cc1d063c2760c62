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
        data_(mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(data_, size_); }

  std::span<std::byte> bytes() const { return {static_cast<std::byte*>(data_), size_}; }

 private:
  size_t size_;
  void* data_;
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
