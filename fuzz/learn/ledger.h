// Chooses how the next case is made, so that new structures are tried as often as a small budget of
// refusals allows. It is plain data, for shared memory.
#pragma once

#include <array>
#include <cstddef>

#include "generators/random.h"

namespace opfuzz {

enum class Way : uint8_t {
  types,
  rule,
  chain,
  seed,      // a case of the corpus, as it is
  guess,     // all sizes equal
  frontier,  // a refused case, altered as its message suggests
  altered,   // an accepted case, altered
  reached,   // a case that reached new blocks, altered as the code suggests
  redressed,
  off_rule,  // on purpose
};

struct Plan {
  Way way = Way::types;
  uint8_t index = 0;  // which rule, chain or Refill
};

// What there is to choose from.
struct Stock {
  size_t rules = 0;
  size_t chains = 0;
  bool may_break_rules = true;
  bool is_open = false;  // it has accepted a case that is not hollow
  bool has_accepted = false;
  bool has_refused = false;
  bool has_reached = false;
  bool still_yields = false;  // new blocks, lately
};

class Ledger {
 public:
  static constexpr size_t kMostAlternatives = 16;

  Plan choose(const Stock& stock, Random& random) const;
  void record(Plan plan, bool accepted);
  // A crash costs as much as many refusals.
  void record_crash(Plan plan);
  void forget(Plan plan) { record_of(plan) = {}; }

  // The share of recent cases that were accepted, which starts at 1.
  double acceptance(Plan plan) const;

 private:
  struct Record {
    uint16_t tried;
    uint16_t refused;
  };
  Record& record_of(Plan plan);
  Plan wish(const Stock& stock, Random& random) const;
  Plan safest(const Stock& stock, Random& random) const;

  std::array<std::array<Record, kMostAlternatives>, static_cast<size_t>(Way::off_rule) + 1>
      records_;
  int64_t debt_;  // in cases
};

}  // namespace opfuzz
