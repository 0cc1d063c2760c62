// How often an operator accepts the cases that one rule or one chain builds.
#pragma once

#include "ops/catalog.h"

namespace opfuzz {

// With neither a rule nor a chain, the cases come from the types.
struct CaseSource {
  const Operator* op;
  std::string label;
  std::shared_ptr<const Rule> rule;
  const Chain* chain = nullptr;
  const Operator* producer = nullptr;
};

struct Acceptance {
  int attempts;  // a chain makes no case where its producer refuses
  int accepted;
  int refused;
  int crashed;   // a fault of the library's on a valid input says nothing about the rule
  int breaches;  // cases that break the very rule that built them
  std::array<char, 2048> notes;  // on the first few of those three, a line each

  double rate() const { return accepted / std::max<double>(accepted + refused, 1); }
};

// Makes `least` cases from each source, and up to `most` while its rate is in doubt. The calls are
// made in child processes.
std::vector<Acceptance> measure(std::span<const CaseSource> sources, int least, int most);

}  // namespace opfuzz
