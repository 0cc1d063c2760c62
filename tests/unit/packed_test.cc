#include "generators/packed.h"

#include <algorithm>

#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

using Packed = std::vector<std::byte>;

Packed packed(const Case& input) {
  Packed bytes(size_t{1} << 18);
  bytes.resize(pack_case(input, bytes));
  return bytes;
}

Case pair_of_matrices() { return case_of({ramp({2, 3}), tensor_of({3, 2}, {0.5, -1})}); }

bool unpacks(const Packed& bytes) {
  Case result;
  return unpack_case(bytes, tensors_signature(2), result);
}

TEST(Packed, GivesEveryCaseBackWhateverTheResultHeldBefore) {
  Case result{.op = "test::op"};
  for_all_cases([&](const Case& input) {
    ASSERT_TRUE(unpack_case(packed(input), wide_signature(), result));
    EXPECT_EQ(result, input);
  });
}

TEST(Packed, LeavesTheOperatorAndTheDeviceAlone) {
  Case result{.op = "another::op", .device = "cuda"};
  ASSERT_TRUE(unpack_case(packed(pair_of_matrices()), tensors_signature(2), result));
  EXPECT_EQ(result.op, "another::op");
  EXPECT_EQ(result.device, "cuda");
}

TEST(Packed, StaysWithinMemoryThatIsTooSmall) {
  constexpr std::byte kFiller{0xA5};
  const size_t needed = packed(pair_of_matrices()).size();
  for (size_t room = 0; room <= needed; ++room) {
    Packed memory(needed + 16, kFiller);
    EXPECT_EQ(pack_case(pair_of_matrices(), std::span(memory).first(room)),
              room == needed ? needed : 0);
    EXPECT_EQ(std::ranges::count(std::span(memory).subspan(room), kFiller), memory.size() - room);
  }
}

TEST(Packed, RefusesAnyChangedBit) {
  const Packed whole = packed(pair_of_matrices());
  ASSERT_TRUE(unpacks(whole));
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    Packed damaged = whole;
    damaged[bit / 8] ^= std::byte{1} << bit % 8;
    EXPECT_FALSE(unpacks(damaged)) << "bit " << bit;
  }
}

TEST(Packed, RefusesBytesThatAreCutShortOrHalfWritten) {
  const Packed whole = packed(pair_of_matrices());
  for (size_t kept = 0; kept < whole.size(); ++kept) {
    Packed damaged = whole;
    damaged.resize(kept);
    EXPECT_FALSE(unpacks(damaged)) << kept << " bytes";
    damaged.resize(whole.size());
    EXPECT_EQ(unpacks(damaged), damaged == whole) << kept << " bytes, and then zeros";
  }
}

}  // namespace
}  // namespace opfuzz
