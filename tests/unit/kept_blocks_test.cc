#include "fuzz/properties/kept_blocks.h"

#include <gtest/gtest.h>

namespace opfuzz {
namespace {

TEST(KeptBlocks, HandsOutTheSmallestIdleBlockThatFits) {
  KeptBlocks blocks;
  void* small = blocks.allocate(1000);
  void* large = blocks.allocate(5000);
  blocks.deallocate(large, 5000);
  blocks.deallocate(small, 1000);
  EXPECT_EQ(blocks.allocate(900), small);
  EXPECT_EQ(blocks.allocate(900), large);
  EXPECT_EQ(blocks.bytes_held(), 6000);
  blocks.deallocate(small, 900);
  blocks.deallocate(large, 900);
}

TEST(KeptBlocks, BlocksThatAreTooSmallDoNotPileUp) {
  KeptBlocks blocks;
  for (size_t bytes = 1000; bytes <= 50'000; bytes += 1000)
    blocks.deallocate(blocks.allocate(bytes), bytes);
  EXPECT_EQ(blocks.bytes_held(), 50'000);
}

TEST(KeptBlocks, ABlockIsReusedOnlyForAnAlignmentThatItHas) {
  KeptBlocks blocks;
  blocks.deallocate(blocks.allocate(1000, 8), 1000, 8);
  void* aligned = blocks.allocate(100, 4096);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(aligned) % 4096, 0);
  EXPECT_EQ(blocks.bytes_held(), 100);
  blocks.deallocate(aligned, 100, 4096);
}

}  // namespace
}  // namespace opfuzz
