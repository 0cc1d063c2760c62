// What disassembly tells of one function. It is the same for every trace.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace opfuzz::coverage {

constexpr uint8_t kBreakpoint = 0xcc;

struct Block {
  uint32_t offset : 24;     // from the function's start
  uint32_t first_byte : 8;  // which a breakpoint replaces
};

// Stands for code that no breakpoint watches, and that so never counts as reached.
constexpr uint16_t kNoBlock = UINT16_MAX;

struct Comparison {
  int64_t value;  // the bits of a double, if `is_real`
  bool is_real;
  uint16_t within;                   // the block that is the only way to it, if there is one
  std::array<uint16_t, 2> leads_to;  // neither is a block, if no branch shows the outcome
};

using Word = std::array<char, 24>;  // it ends with a zero

struct FunctionFacts {
  std::span<const Block> blocks;  // in order; the first is the entry
  std::span<const Comparison> comparisons;
  std::span<const Word> words;

  uint16_t block_at(size_t offset) const {
    const auto block =
        std::ranges::partition_point(blocks, [&](Block other) { return other.offset < offset; });
    return block != blocks.end() && block->offset == offset ? block - blocks.begin() : kNoBlock;
  }
};

}  // namespace opfuzz::coverage
