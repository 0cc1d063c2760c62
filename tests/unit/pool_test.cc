#include "fuzz/learn/pool.h"

#include <algorithm>

#include "fuzz/properties/hazards.h"
#include "tests/unit/support/cases.h"

namespace opfuzz {
namespace {

Case numbered(int64_t number) { return case_of({ramp({number}), ramp({number})}); }

// Each element takes its room.
Case bulky(int64_t elements) {
  return case_of({literal_tensor(ramp({elements}).elements()), ramp({1})});
}

class PoolTest : public testing::Test {
 protected:
  template <class Index>
  std::optional<Case> read(bool (Pool::*reader)(Index, Case&) const, uint64_t index) const {
    Case result{.op = "test::op"};
    return (pool.*reader)(index, result) ? std::optional(result) : std::nullopt;
  }
  void refuse(uint32_t cause, const Case& input, std::string_view message = "no") {
    pool.keep_refused(cause, input, message, 0, random);
  }

  Signature signature = tensors_signature(2);
  std::vector<std::byte> memory = std::vector<std::byte>(Pool::kBytes);
  Pool pool{memory, signature};
  Random random{1};
};

TEST(Hollow, IsACaseWithAnyEmptyTensor) {
  EXPECT_TRUE(is_hollow(case_of({ramp({2}), ramp({3, 0})})));
  EXPECT_FALSE(is_hollow(case_of({ramp({2}), ramp({})})));
}

TEST_F(PoolTest, KeepsTheLatestAcceptedCaseOfEachNiche) {
  pool.keep_accepted(7, numbered(1));
  pool.keep_accepted(8, numbered(2));
  pool.keep_accepted(7, bulky(100));
  ASSERT_EQ(pool.accepted_count(), 2U);
  EXPECT_EQ(read(&Pool::accepted, 0), bulky(100));
  EXPECT_EQ(read(&Pool::accepted, 1), numbered(2));
}

TEST_F(PoolTest, LivesInItsMemoryAlone) {
  Pool(memory, signature).keep_accepted(1, numbered(3));
  ASSERT_EQ(pool.accepted_count(), 1U);
  EXPECT_EQ(read(&Pool::accepted, 0), numbered(3));
}

TEST_F(PoolTest, PassesOverACaseThatIsTooLarge) {
  const Case input = bulky(Pool::kBytes);
  pool.keep_accepted(1, input);
  pool.keep_reached(input, true);
  refuse(1, input);
  EXPECT_EQ(pool.accepted_count() + pool.reached_count() + pool.refused_count(), 0U);
}

TEST_F(PoolTest, KeepsWholeCasesWhenItIsFull) {
  for (uint32_t i = 1; i < 3000; ++i) {
    const Case input = bulky(i);
    pool.keep_accepted(i, input);
    refuse(i, input);
  }
  const auto is_whole = [](const std::optional<Case>& input) {
    return input && *input == bulky(input->tensors[0].count());
  };
  ASSERT_GT(pool.accepted_count(), 0U);
  for (size_t i = 0; i < pool.accepted_count(); ++i)
    EXPECT_TRUE(is_whole(read(&Pool::accepted, i)));
  for (size_t i = 0; i < pool.refused_count(); ++i) EXPECT_TRUE(is_whole(read(&Pool::refused, i)));
}

TEST_F(PoolTest, GivesNothingForACaseThatWasWrittenOver) {
  pool.keep_accepted(1, numbered(3));
  const auto last = std::find_if(memory.rbegin(), memory.rend(),
                                 [](std::byte byte) { return byte != std::byte{0}; });
  *last = std::byte{0};
  EXPECT_EQ(read(&Pool::accepted, 0), std::nullopt);
}

TEST_F(PoolTest, KeepsTheTidiestCaseOfEachCauseWithItsMessage) {
  const Case messy = case_of({ramp({2, 3, 4}), ramp({5, 6}, DType::int8)});
  refuse(1, messy, "messy");
  refuse(1, numbered(2), "tidy");
  for (int i = 0; i < 20; ++i) refuse(1, messy, "messy");
  ASSERT_EQ(pool.refused_count(), 1U);
  EXPECT_EQ(read(&Pool::refused, 0), numbered(2));
  EXPECT_EQ(pool.message(0), "tidy");
}

TEST_F(PoolTest, KeepsTheStartOfALongMessage) {
  const std::string message = "the start" + std::string(10'000, '.');
  refuse(1, numbered(2), message);
  EXPECT_TRUE(pool.message(0).starts_with("the start"));
  EXPECT_TRUE(message.starts_with(pool.message(0)));
}

TEST_F(PoolTest, GoesOnMostlyFromTheRareCause) {
  for (int i = 0; i < 1000; ++i) refuse(1, numbered(2), "common");
  refuse(3, numbered(2), "rare");
  int rare = 0;
  for (int i = 0; i < 1000; ++i) rare += pool.message(pool.some_refused(random)) == "rare" ? 1 : 0;
  EXPECT_GT(rare, 650);
  EXPECT_LT(rare, 1000);
}

TEST_F(PoolTest, HasRoomForANewCauseHoweverManyCameBefore) {
  for (uint32_t cause = 1; cause < 1000; ++cause) refuse(cause, numbered(2));
  refuse(1000, numbered(2), "new");
  bool is_kept = false;
  for (size_t i = 0; i < pool.refused_count(); ++i) is_kept |= pool.message(i) == "new";
  EXPECT_TRUE(is_kept);
}

TEST_F(PoolTest, KeepsTheLastCasesThatReachedNewBlocksInOrder) {
  constexpr int64_t kCount = 3 * Pool::kReachedSlots + 5;
  for (int64_t i = 0; i < kCount; ++i) pool.keep_reached(numbered(i), i % 3 == 0);
  ASSERT_EQ(pool.reached_count(), uint64_t{kCount});
  for (int64_t i = kCount - Pool::kReachedSlots; i < kCount; ++i) {
    EXPECT_EQ(read(&Pool::reached, i), numbered(i));
    EXPECT_EQ(pool.may_alter(i), i % 3 == 0);
  }
}

}  // namespace
}  // namespace opfuzz
