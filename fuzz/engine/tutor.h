// Decides when an operator gets a lesson in its valid inputs, and holds it in child processes.
#pragma once

#include "fuzz/engine/prober.h"
#include "fuzz/learn/supply.h"

namespace opfuzz {

// When lessons are worth their time.
enum class Schooling : uint8_t {
  none,
  third_party,  // only a third party's operators, whose missing checks have to be found
  where_needed,
  always,  // since what is learned is kept
};

class Tutor {
 public:
  // `quota` is the number of cases that the strand will run.
  Tutor(Supply& supply, Schooling schooling, uint64_t quota);

  // Until it is known whether a third party's operator checks its arguments, a case that it
  // accepts may well be invalid, and is not judged.
  bool is_warming_up() const;
  // Whether an overrun on `input` says nothing. For an operator that checks nothing, that stays so
  // if it has no rule, or if a tensor is empty, which makes ties fail that hold for other sizes.
  bool screens(const Case& input) const;
  void count_death() { ++deaths_; }

  bool is_due() const;
  // Gives a case that shows a missing check, if this is where one is found.
  std::optional<Case> teach(Examination& examination, std::vector<std::string> words);
  // For a missing check that a lesson did not find.
  void start_over_unchecked();

 private:
  Supply* supply_;
  Schooling schooling_;
  uint64_t quota_;
  uint64_t due_at_ = 0;
  int lessons_ = 0;
  int deaths_ = 0;
};

}  // namespace opfuzz
