// Steers an operator's cases towards valid ones, by keeping the choices that it accepted and those
// that drew a new error message, and mutating them.
#pragma once

#include "fuzz/properties/trial.h"
#include "generators/random.h"

namespace opfuzz {

// What an engine learns from one case.
struct Feedback {
  enum class Kind : uint8_t { accepted, refused, not_run };
  Kind kind = Kind::not_run;
  // Cases of one niche stand in for each other: the same error message, or like dtypes and ranks.
  uint64_t niche = 0;
  bool cheap = true;  // fit to be run again and again

  static Feedback of(Trial& trial);
};

// It lives in memory that the caller owns, and so outlasts the worker that fills it.
class Pool {
 public:
  static size_t bytes_needed(size_t choice_count);

  // `memory` is zeroed at first.
  Pool(std::span<std::byte> memory, size_t choice_count);

  // Whether refusals are still rare enough to try a new structure.
  bool may_explore() const;
  // Fills `bytes` with the next case's choices. `fresh` draws them all anew.
  void propose(std::span<uint8_t> bytes, Random& random, const std::function<void()>& fresh);
  void learn(std::span<const uint8_t> bytes, const Feedback& feedback);
  // A crash costs as much as many refusals.
  void count_crash();

  size_t size() const;
  std::span<const uint8_t> entry(size_t index) const;

 private:
  struct Shelf;
  struct State;

  std::span<uint8_t> slot(const Shelf& shelf, size_t index) const;
  std::span<const uint8_t> some_entry(const Shelf& shelf, Random& random) const;

  State* state_;
  uint8_t* entries_;
  size_t choice_count_;
  bool structure_is_new_ = true;
};

}  // namespace opfuzz
