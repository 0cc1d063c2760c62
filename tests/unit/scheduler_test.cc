#include "fuzz/coverage/scheduler.h"

#include <functional>

#include <gtest/gtest.h>

namespace opfuzz {
namespace {

// How many slices of a second each strand gets. `blocks` takes a strand and its slices so far.
std::vector<int> slices_of(size_t strands, int total,
                           const std::function<uint64_t(size_t, int)>& blocks) {
  Scheduler scheduler(strands);
  std::vector<int> slices(strands);
  for (int i = 0; i < total; ++i) {
    const size_t strand = scheduler.take();
    scheduler.put_back(strand, 1, blocks(strand, slices[strand]++));
  }
  return slices;
}

TEST(Scheduler, GivesEveryStrandAFirstSliceInOrder) {
  Scheduler scheduler(3);
  for (size_t strand = 0; strand < 3; ++strand) {
    EXPECT_FALSE(scheduler.has_run(strand));
    EXPECT_EQ(scheduler.take(), strand);
    scheduler.put_back(strand, 0, 1000);
    EXPECT_TRUE(scheduler.has_run(strand));
  }
}

TEST(Scheduler, IsEmptyWhileNoStrandWaits) {
  EXPECT_TRUE(Scheduler(0).empty());
  Scheduler scheduler(2);
  scheduler.take();
  scheduler.take();
  EXPECT_TRUE(scheduler.empty());
  scheduler.put_back(1, 1, 0);
  EXPECT_FALSE(scheduler.empty());
  EXPECT_EQ(scheduler.take(), 1U);
  EXPECT_TRUE(scheduler.empty());
}

TEST(Scheduler, WithoutCoverageTheLeastTimeGoesFirst) {
  Scheduler scheduler(3);
  for (const double seconds : {1.2, 1.0, 1.1}) scheduler.put_back(scheduler.take(), seconds, 0);
  for (const size_t strand : {1, 2, 0}) EXPECT_EQ(scheduler.take(), strand);
}

TEST(Scheduler, AStrandThatYieldsGetsAllButTheFloor) {
  const auto slices = slices_of(4, 400, [](size_t strand, int) { return strand == 2 ? 5 : 0; });
  for (const size_t strand : {0, 1, 3}) EXPECT_NEAR(slices[strand], 50, 1);
  EXPECT_NEAR(slices[2], 250, 3);
}

TEST(Scheduler, YieldIsByTheSecond) {
  Scheduler scheduler(2);
  for (int slice = 0; slice < 4; ++slice) {
    const size_t strand = scheduler.take();
    scheduler.put_back(strand, strand == 0 ? 1.5 : 1, strand == 0 ? 12 : 10);
  }
  EXPECT_EQ(scheduler.take(), 1U);
}

TEST(Scheduler, ALargeFirstSliceBuysOnlyASecond) {
  const auto slices = slices_of(2, 6, [](size_t strand, int before) {
    return strand == 1 ? 1 : before == 0 ? 9000 : 0;
  });
  EXPECT_EQ(slices, std::vector({2, 4}));
}

TEST(Scheduler, TimeEvensOutOnceNothingYields) {
  const auto slices = slices_of(
      3, 300, [](size_t strand, int before) { return strand == 0 && before < 20 ? 50 : 0; });
  EXPECT_EQ(slices, std::vector({100, 100, 100}));
}

}  // namespace
}  // namespace opfuzz
