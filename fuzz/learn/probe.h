// One plain call, as a question about an operator's valid inputs.
#pragma once

#include <functional>

#include "generators/case.h"

namespace opfuzz {

class Trial;

enum class Outcome : uint8_t {
  died,
  refused,
  overran,    // it read or wrote past the end of an argument
  unwritten,  // part of its result is whatever fresh memory held
  clean,
};

struct Reply {
  Outcome outcome = Outcome::died;
  uint32_t cause = 0;    // of a refusal
  uint64_t results = 0;  // a hash of a third party's clean ones

  bool is_clean() const { return outcome == Outcome::clean; }
  bool is_refusal() const { return outcome == Outcome::refused; }
  bool is_unsafe() const { return !is_clean() && !is_refusal(); }
};

// Only a third party's operator is looked at for overruns, which takes a second call.
Reply probe(Trial& trial);

// Puts a case to the operator, and survives its death. It may throw NoMoreProbes.
using Probe = std::function<Reply(const Case&)>;

struct NoMoreProbes : std::exception {};

}  // namespace opfuzz
