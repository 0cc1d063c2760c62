// The memory of the tensors in a call. Each lies between guards, and the guards and the gaps of a
// strided view hold a filler. That shows stray writes and reads in a library with no sanitizer.
#pragma once

#include <memory_resource>
#include <span>

#include "generators/array.h"

namespace opfuzz {

inline constexpr size_t kGuardBytes = 128;

// Zero, or poison: NaN, true, or an integer that no tame value is.
Number filler(DType dtype, bool poison);

// A tensor's memory before any call: guard, storage, guard. `arena` owns the bytes.
class Image {
 public:
  // With no `values`, the elements hold the filler too.
  Image(View view, const Array* values, bool poison, std::pmr::memory_resource& arena);

  const View& view() const { return view_; }
  bool has_values() const { return has_values_; }
  size_t storage_bytes() const { return size_ - 2 * kGuardBytes; }
  std::span<const std::byte> bytes() const { return {bytes_, size_}; }
  Array values() const;

 private:
  View view_;
  bool has_values_;
  size_t size_;
  std::byte* bytes_;
};

// What a call did to an operand's memory. Places count elements; a stray one may be negative.
struct Damage {
  std::optional<int64_t> changed_element;
  std::optional<int64_t> stray_place;
};

// One call's copy of an image.
struct Operand {
  const Image* image = nullptr;
  std::byte* memory = nullptr;
  int same_as = -1;      // an earlier operand, which is passed here again
  bool written = false;  // the variant declares that it writes to it

  // The back end sets these after the call.
  bool version_moved = false;
  bool reshaped = false;
  bool moved = false;  // its strides, offset, flags or storage changed

  static Operand copy_of(const Image& image, std::pmr::memory_resource& arena);

  std::byte* storage() const { return memory + kGuardBytes; }
  Damage inspect() const;
};

}  // namespace opfuzz
