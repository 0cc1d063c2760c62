// Zeroed arrays of a fixed size, outside the heap.
//
// The signal handlers allocate nothing else: the operator may have damaged the heap, and its
// addresses should not depend on which functions some other worker has disassembled.
#pragma once

#include "fuzz/mapping.h"

namespace opfuzz::coverage {

template <class T>
class MappedArray {
 public:
  explicit MappedArray(size_t size, Sharing sharing = Sharing::per_process)
      : size_(size), memory_(size * sizeof(T), sharing) {}

  T& operator[](size_t index) const { return data()[index]; }
  T* data() const { return reinterpret_cast<T*>(memory_.bytes().data()); }
  size_t size() const { return size_; }

 private:
  size_t size_;
  Mapping memory_;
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
