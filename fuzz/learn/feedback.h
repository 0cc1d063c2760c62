// What the search for valid inputs learns from one case.
#pragma once

#include "fuzz/learn/probe.h"

namespace opfuzz {

struct Feedback {
  enum class Kind : uint8_t { accepted, refused, not_run };
  Kind kind = Kind::not_run;
  // Cases of one niche stand in for each other: the same cause of refusal, or like dtypes and
  // ranks.
  uint64_t niche = 0;
  bool cheap = true;          // fit to be run again and again
  std::string_view message;   // of a refusal; it lives as long as the trial
  bool gave_nothing = false;  // all its results are empty, so its kernel may not have run
  uint64_t new_blocks = 0;

  static Feedback of(Trial& trial);
  // An overrun counts as a refusal that the operator forgot to make.
  static Feedback of_overrun() { return {Kind::refused, 0}; }
};

}  // namespace opfuzz
