// The one sequence that all generators draw from.
//
// A choice is a byte, and maps onto its outcomes in order, so a smaller choice is a simpler one and
// uniform bytes give the intended weights. Each argument owns a block at a fixed place: changing
// one argument's choices never shifts another's. A missing byte reads as 0, so any bytes decode.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

namespace opfuzz {

using ChoiceBytes = std::vector<uint8_t>;

// The two halves of a block. Structure (shapes, dtypes, integer arguments) decides whether an
// operator accepts a case. Dress (layouts, element values, destinations) seldom does.
enum class Part : uint8_t { structure, dress };

inline constexpr size_t kPartSize = 16;
inline constexpr size_t kBlockSize = 2 * kPartSize;
inline constexpr size_t kMaxBlocks = 64;
inline constexpr size_t kMaxChoices = kMaxBlocks * kBlockSize;

constexpr Part part_of(size_t position) {
  return position % kBlockSize < kPartSize ? Part::structure : Part::dress;
}

class Choices {
 public:
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  // Further draws come from this half of this block.
  void seek(size_t block, Part part) {
    start_ = (block % kMaxBlocks) * kBlockSize + (part == Part::dress ? kPartSize : 0);
    drawn_ = 0;
  }

  unsigned byte() {
    const size_t position = start_ + drawn_++ % kPartSize;
    return position < bytes_.size() ? bytes_[position] : 0;
  }
  // In [0, bound), for a bound of at most 256.
  size_t below(size_t bound) { return byte() * bound >> 8; }
  // True for the largest `in_256` of the 256 choices.
  bool chance(unsigned in_256) { return byte() + in_256 >= 256; }
  uint64_t seed() {
    const uint64_t high = byte();
    return high << 8 | byte();
  }

  template <class Range>
  auto pick(const Range& items) {
    return items[below(items.size())];
  }

  template <class T>
  struct Weighted {
    T outcome;
    unsigned weight;
  };
  template <class T>
  T weighted(std::initializer_list<Weighted<T>> options) {
    unsigned total = 0;
    for (const auto& option : options) total += option.weight;
    unsigned point = byte() * total >> 8;
    for (const auto& option : options) {
      if (point < option.weight) return option.outcome;
      point -= option.weight;
    }
    return options.begin()->outcome;
  }

 private:
  std::span<const uint8_t> bytes_;
  size_t start_ = 0;
  size_t drawn_ = 0;
};

}  // namespace opfuzz
