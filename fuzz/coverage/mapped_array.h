// Zeroed memory of a fixed size, outside the heap. Untouched pages cost nothing, not even in a
// fork.
//
// The signal handlers allocate nothing else: the operator may have damaged the heap, and its
// addresses should not depend on which functions some other worker has disassembled.
#pragma once

#include <algorithm>
#include <cerrno>
#include <span>
#include <sys/mman.h>
#include <system_error>

namespace opfuzz::coverage {

enum class Sharing { per_process = MAP_PRIVATE, with_children = MAP_SHARED };

template <class T>
class MappedArray {
 public:
  explicit MappedArray(size_t size, Sharing sharing = Sharing::per_process) : size_(size) {
    void* data = mmap(nullptr, bytes(), PROT_READ | PROT_WRITE,
                      static_cast<int>(sharing) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot map memory for coverage");
    data_ = static_cast<T*>(data);
  }
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;
  ~MappedArray() { munmap(static_cast<void*>(data_), bytes()); }

  T& operator[](size_t index) const { return data_[index]; }
  T* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  size_t bytes() const { return std::max<size_t>(size_, 1) * sizeof(T); }

  size_t size_;
  T* data_;
};

// A list that drops what it has no room for.
template <class T>
class MappedList {
 public:
  explicit MappedList(size_t capacity) : items_(capacity) {}

  void push_back(const T& item) {
    if (size_ < items_.size()) items_[size_++] = item;
  }
  void clear() { size_ = 0; }
  std::span<T> items() const { return {items_.data(), size_}; }

 private:
  MappedArray<T> items_;
  size_t size_ = 0;
};

}  // namespace opfuzz::coverage
