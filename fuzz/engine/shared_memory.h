// Zeroed memory that a process shares with the children it forks. Untouched pages cost nothing.
#pragma once

#include <type_traits>

#include "fuzz/mapping.h"

namespace opfuzz {

struct SharedMemory : Mapping {
  explicit SharedMemory(size_t size) : Mapping(size, Sharing::with_children) {}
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
