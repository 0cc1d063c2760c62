#include "ops/operand.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace opfuzz {
namespace {

// As the framework aligns its own storage, so that kernels take the same paths.
constexpr size_t kAlignment = 64;

std::optional<int64_t> first_difference(std::span<const std::byte> a, const std::byte* b) {
  const auto place = std::mismatch(a.begin(), a.end(), b).first;
  return place == a.end() ? std::nullopt : std::optional(place - a.begin());
}

}  // namespace

Number filler(DType dtype, bool poison) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  switch (info(dtype).category) {
    case Category::boolean: return poison;
    case Category::integer: return int64_t{poison ? 85 : 0};
    case Category::floating: return poison ? kNan : 0.0;
    default: return poison ? Complex(kNan, kNan) : Complex();
  }
}

Image::Image(View view, const Array* values, bool poison, std::pmr::memory_resource& arena)
    : view_(std::move(view)),
      has_values_(values != nullptr),
      size_(view_.extent() * info(view_.dtype).size + 2 * kGuardBytes),
      bytes_(static_cast<std::byte*>(arena.allocate(size_, kAlignment))) {
  // Every element size divides this one, so whole blocks keep the elements in step.
  std::array<std::byte, 16> block{};
  if (poison) {
    store(view_.dtype, filler(view_.dtype, true), block.data());
    repeat_bytes(block.data(), info(view_.dtype).size, block.size());
  }
  size_t done = 0;
  for (; done + block.size() <= size_; done += block.size())
    std::memcpy(bytes_ + done, block.data(), block.size());
  std::memcpy(bytes_ + done, block.data(), size_ - done);
  if (values != nullptr) scatter(*values, view_, bytes_ + kGuardBytes);
}

Array Image::values() const {
  Array result;
  gather(view_, bytes_ + kGuardBytes, result);
  return result;
}

Operand Operand::copy_of(const Image& image, std::pmr::memory_resource& arena) {
  auto* memory = static_cast<std::byte*>(arena.allocate(image.bytes().size(), kAlignment));
  std::memcpy(memory, image.bytes().data(), image.bytes().size());
  return {.image = &image, .memory = memory};
}

Damage Operand::inspect() const {
  const std::span<const std::byte> before = image->bytes();
  if (std::memcmp(before.data(), memory, before.size()) == 0) return {};
  const View& view = image->view();
  const auto size = static_cast<int64_t>(info(view.dtype).size);
  Damage damage;

  Array now;
  gather(view, storage(), now);
  const Array original = image->values();
  if (const auto byte =
          first_difference({original.bytes.data(), original.bytes.size()}, now.bytes.data())) {
    damage.changed_element = *byte / size;
  }
  // With the elements as they are now, all that still differs lies outside them.
  Bytes allowed(before.begin(), before.end());
  scatter(now, view, allowed.data() + kGuardBytes);
  if (const auto byte = first_difference({allowed.data(), allowed.size()}, memory)) {
    damage.stray_place = *byte / size - static_cast<int64_t>(kGuardBytes) / size;
  }
  return damage;
}

}  // namespace opfuzz
