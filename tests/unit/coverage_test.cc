#include "fuzz/coverage/coverage.h"

#include <barrier>
#include <cmath>
#include <csignal>
#include <dlfcn.h>
#include <functional>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include <gtest/gtest.h>

#include "fuzz/coverage/mapped_array.h"

namespace opfuzz {
namespace {

using coverage::MappedArray;
using Function = int64_t (*)(int64_t, int64_t);
using Numbers = std::vector<int64_t>;

template <class T, class U>
bool has(const std::vector<T>& items, const U& item) {
  return std::ranges::find(items, item) != items.end();
}

int status_of(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    work();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

// What `work` gives in a child process.
Numbers in_child(const std::function<Numbers()>& work) {
  const MappedArray<int64_t> shared(256, Sharing::with_children);
  EXPECT_EQ(status_of([&] {
              const Numbers numbers = work();
              shared[0] = numbers.size();
              std::ranges::copy(numbers, &shared[1]);
            }),
            0);
  return {&shared[1], &shared[1] + shared[0]};
}

struct OwnedTrace {
  explicit OwnedTrace(const Coverage& coverage)
      : memory(Trace::bytes_needed(coverage), Sharing::with_children),
        trace(coverage, {memory.data(), memory.size()}) {}

  // The new blocks of each call, in a fresh worker.
  Numbers run(Function function, const std::vector<std::pair<int64_t, int64_t>>& calls) {
    return in_child([&] {
      trace.resume();
      Numbers news;
      for (const auto& [a, b] : calls) {
        function(a, b);
        news.push_back(trace.take_new_blocks());
      }
      return news;
    });
  }

  MappedArray<std::byte> memory;
  Trace trace;
};

class Covered : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    library_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library_, nullptr) << dlerror();
    coverage_.emplace(std::vector{path_});
    first_.emplace(*coverage_);
  }

  Function function(const char* name) const {
    return reinterpret_cast<Function>(dlsym(library_, name));
  }
  bool has_counters() const { return GetParam() == "counters" || GetParam() == "guards"; }
  Trace& trace() { return first_->trace; }

  std::string path_ = OPFUZZ_COVERED_FOLDER "/libcovered_" + GetParam() + ".so";
  void* library_ = nullptr;
  std::optional<Coverage> coverage_;
  std::optional<OwnedTrace> first_;
};

TEST_P(Covered, SaysWhichMethodEachLibraryGot) {
  const Coverage coverage({path_, path_}, {"libnot_loaded.so"});
  ASSERT_EQ(coverage.libraries().size(), 2U);
  EXPECT_EQ(coverage.libraries()[0].method,
            has_counters() ? CoverageMethod::sanitizer : CoverageMethod::breakpoints);
  EXPECT_EQ(coverage.libraries()[1].method, CoverageMethod::none);
  EXPECT_EQ(coverage.libraries()[1].why_none, "it is not loaded");
  EXPECT_TRUE(coverage.covers_anything());
}

TEST_P(Covered, CountsEachBlockOnce) {
  const Numbers news =
      first_->run(function("nested"), {{1, 1}, {2, 2}, {37, 1}, {37, 2}, {37, 1234}, {37, 1234}});
  ASSERT_EQ(news.size(), 6U);
  for (size_t i = 0; i < news.size(); ++i) EXPECT_EQ(news[i] > 0, i % 2 == 0) << i;
  EXPECT_EQ(trace().blocks(), static_cast<uint64_t>(news[0] + news[2] + news[4]));
}

TEST_P(Covered, GoesOnInTheNextWorker) {
  const Numbers at_once = OwnedTrace(*coverage_).run(function("nested"), {{1, 1}, {37, 1234}});
  first_->run(function("nested"), {{1, 1}});
  EXPECT_EQ(first_->run(function("nested"), {{1, 1}, {37, 1234}}), Numbers({0, at_once.at(1)}));
}

TEST_P(Covered, TracesDoNotAffectEachOther) {
  const Numbers news = first_->run(function("table"), {{0, 1}, {3, 1}, {9, 1}});
  EXPECT_EQ(OwnedTrace(*coverage_).run(function("table"), {{0, 1}, {3, 1}, {9, 1}}), news);
}

TEST_P(Covered, OutlivesAWorkerThatIsKilled) {
  status_of([&] {
    trace().resume();
    function("nested")(37, 1);
    trace().take_new_blocks();
    raise(SIGKILL);
  });
  EXPECT_GT(trace().blocks(), 0U);
  EXPECT_EQ(first_->run(function("nested"), {{37, 1}}), Numbers{0});
}

TEST_P(Covered, LeavesOtherProcessesAsTheyAre) {
  first_->run(function("nested"), {{1, 1}});
  const uint64_t blocks = trace().blocks();
  EXPECT_EQ(in_child([&] { return Numbers{function("nested")(37, 1234)}; }), Numbers{2});
  EXPECT_EQ(function("table")(1, 2), 6);
  EXPECT_EQ(trace().blocks(), blocks);
  EXPECT_EQ(first_->run(function("nested"), {{1, 1}}), Numbers{0});
}

TEST_P(Covered, SeesEachCaseOfAJumpTable) {
  const Numbers news =
      first_->run(function("table"), {{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 1}, {5, 1}});
  EXPECT_EQ(news.size(), 6U);
  EXPECT_FALSE(has(news, 0));
}

TEST_P(Covered, ChangesNoResult) {
  const auto results = [&] {
    Numbers numbers;
    for (const char* name : {"nested", "table", "catches", "data_in_code", "new_instructions"}) {
      for (const int64_t n : {-5, 0, 1, 2, 3, 4, 5, 37}) numbers.push_back(function(name)(n, 0));
    }
    return numbers;
  };
  EXPECT_EQ(in_child([&] { return trace().resume(), results(); }), results());
}

TEST_P(Covered, SeesPastInstructionsThatCapstoneLacks) {
  if (has_counters()) GTEST_SKIP() << "assembly has no counters";
  EXPECT_EQ(first_->run(function("new_instructions"), {{0, 0}, {1, 0}}), Numbers({3, 1}));
}

TEST_P(Covered, ThreadsReachTheSameBlocksAsOne) {
  const auto call_all = [&] {
    for (int64_t n = -1; n < 7; ++n) {
      if (function("table")(n, 0) + function("catches")(n, 0) > 100) _exit(1);
    }
  };
  const auto blocks_with = [&](int count) {
    OwnedTrace own(*coverage_);
    return in_child([&] {
      own.trace.resume();
      std::barrier start(count);
      std::vector<std::jthread> threads(count);
      for (auto& thread : threads)
        thread = std::jthread([&] { start.arrive_and_wait(), call_all(); });
      threads.clear();
      return Numbers{static_cast<int64_t>(own.trace.take_new_blocks())};
    });
  };
  const Numbers alone = blocks_with(1);
  for (int round = 0; round < 20; ++round) EXPECT_EQ(blocks_with(8), alone);
}

TEST_P(Covered, CrashesEndAWorkerAsTheyWouldWithoutIt) {
  const std::vector<std::function<void()>> crashes{[&] { function("own_trap")(1, 0); },
                                                   [&] { function("traps_at_once")(0, 0); },
                                                   [&] { function("reads")(8, 0); },
                                                   [] { raise(SIGTRAP); },
                                                   [] { raise(SIGSEGV); },
                                                   [] { std::abort(); }};
  for (const auto& crash : crashes) {
    const int usual = status_of(crash);
    EXPECT_NE(usual, 0);
    // The second worker finds the function already entered.
    for (int worker = 0; worker < 2; ++worker)
      EXPECT_EQ(status_of([&] { trace().resume(), crash(); }), usual);
  }
}

TEST_P(Covered, SuggestsTheConstantsThatLeadFurther) {
  EXPECT_EQ(trace().constants().integers, Numbers());
  first_->run(function("nested"), {{1, 1}});
  EXPECT_EQ(trace().constants().integers, Numbers{37});
  first_->run(function("nested"), {{37, 1}});
  EXPECT_EQ(trace().constants().integers, Numbers{1234});
  first_->run(function("nested"), {{37, 1234}});
  EXPECT_EQ(trace().constants().integers, Numbers());
}

TEST_P(Covered, SuggestsBothTermsOfACondition) {
  first_->run(function("both"), {{1, 1}});
  EXPECT_TRUE(has(trace().constants().integers, 96));
  first_->run(function("both"), {{96, 1}});
  EXPECT_TRUE(has(trace().constants().integers, 4099));
}

TEST_P(Covered, SuggestsReals) {
  for (const double value : {1.0, std::nan("")}) {
    first_->run(function("real"), {{reinterpret_cast<int64_t>(&value), 0}});
    EXPECT_EQ(trace().constants().reals, std::vector{42.5}) << value;
  }
}

TEST_P(Covered, FindsWordsThatAreComparedInPieces) {
  first_->run(function("mode"), {{reinterpret_cast<int64_t>("x"), 1}});
  for (const char* word : {"sum", "nearest", "half_to_even", "negative"})
    EXPECT_TRUE(has(trace().words(), word)) << word << testing::PrintToString(trace().words());
}

std::vector<std::string> builds() {
#if !defined(__x86_64__)
  return {};
#elif defined(__clang__)
  return {"plain", "trace_pc", "counters", "guards"};
#else
  return {"plain", "trace_pc"};
#endif
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Covered);
INSTANTIATE_TEST_SUITE_P(Coverage, Covered, testing::ValuesIn(builds()),
                         [](const auto& build) { return build.param; });

TEST(Coverage, OfNothingIsEmpty) {
  const Coverage coverage(std::vector<std::string>{});
  EXPECT_FALSE(coverage.covers_anything());
  OwnedTrace own(coverage);
  EXPECT_EQ(own.run([](int64_t a, int64_t b) { return a + b; }, {{1, 2}}), Numbers{0});
  EXPECT_TRUE(own.trace.words().empty());
}

}  // namespace
}  // namespace opfuzz
