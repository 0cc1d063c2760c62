#include "fuzz/coverage/hints.h"

#include <bit>
#include <cmath>

namespace opfuzz::coverage {
namespace {

constexpr size_t kMostConstants = 32;
// A framework compares against hundreds, of which few have to do with the operator's arguments.
constexpr size_t kMostOfFramework = 24;
constexpr size_t kMostOfFrameworkBesideOwn = 4;

template <class T>
struct Candidate {
  uint32_t round;
  T value;
};

// Code that took longer to reach comes first, since what the first case runs is mostly dispatch.
// The order within a case is not used: threads decide it.
template <class T>
void add_best(std::vector<Candidate<T>>& candidates, size_t most, std::vector<T>& best) {
  std::ranges::sort(candidates, {}, [](const Candidate<T>& candidate) {
    return std::tuple(~candidate.round, std::abs(candidate.value), candidate.value);
  });
  for (const Candidate<T>& candidate : candidates) {
    if (best.size() >= most) return;
    if (std::ranges::find(best, candidate.value) == best.end()) best.push_back(candidate.value);
  }
}

template <class T>
struct Candidates {
  std::vector<Candidate<T>> own;
  std::vector<Candidate<T>> framework;

  void add(bool is_own, uint32_t round, T value) {
    (is_own ? own : framework).push_back({round, value});
  }

  std::vector<T> best() {
    std::vector<T> values;
    add_best(own, kMostConstants, values);
    add_best(framework, own.empty() ? kMostOfFramework : values.size() + kMostOfFrameworkBesideOwn,
             values);
    return values;
  }
};

// Nothing tells when a comparison without a branch is solved. A user's library has few enough of
// them to try them all.
bool is_open(const Comparison& comparison, const Visit& visit, bool is_own) {
  // An outcome that was reached proves little: branches often share one.
  if (comparison.within != kNoBlock && !visit.has_reached(comparison.within)) return false;
  const auto [one, other] = comparison.leads_to;
  if (one == kNoBlock && other == kNoBlock) return is_own;
  return visit.has_reached(one) != visit.has_reached(other);
}

}  // namespace

Constants open_constants(const Breakpoints& breakpoints, VisitLog& log) {
  Candidates<int64_t> integers;
  Candidates<double> reals;
  log.for_each([&](const Visit& visit) {
    const bool is_own = breakpoints.is_own(visit);
    const FunctionFacts facts = breakpoints.facts_of(visit).value_or(FunctionFacts());
    for (const Comparison& comparison : facts.comparisons) {
      if (!is_open(comparison, visit, is_own)) continue;
      if (comparison.is_real) {
        reals.add(is_own, visit.round, std::bit_cast<double>(comparison.value));
      } else {
        integers.add(is_own, visit.round, comparison.value);
      }
    }
  });
  return {integers.best(), reals.best()};
}

std::vector<std::string> used_words(const Breakpoints& breakpoints, VisitLog& log) {
  std::vector<std::string> words;
  log.for_each([&](const Visit& visit) {
    const FunctionFacts facts = breakpoints.facts_of(visit).value_or(FunctionFacts());
    for (const Word& word : facts.words) words.emplace_back(word.data());
  });
  std::ranges::sort(words, {}, [](const std::string& word) {
    return std::pair(word.size(), std::string_view(word));
  });
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

}  // namespace opfuzz::coverage
