#include "fuzz/learn/ledger.h"

#include <algorithm>

#include "generators/choices.h"

namespace opfuzz {
namespace {

// At most one case in this many is refused, once the allowance below is spent.
constexpr int64_t kCasesPerRefusal = 12;
constexpr int64_t kAllowance = 200 * kCasesPerRefusal;
constexpr int64_t kRefusalsPerCrash = 50;
// Whatever the debt, since even the safest way may be refused more often than the budget allows.
constexpr uint64_t kCasesPerVenture = 32;
constexpr double kSafe = 0.95;
constexpr uint16_t kMemory = 256;
constexpr size_t kRefills = 3;

Plan one_of(Way way, size_t count, Random& random) {
  return {way, static_cast<uint8_t>(random.below(std::min(count, Ledger::kMostAlternatives)))};
}

}  // namespace

Ledger::Record& Ledger::record_of(Plan plan) {
  return records_[static_cast<size_t>(plan.way)][plan.index];
}

double Ledger::acceptance(Plan plan) const {
  const Record& record = records_[static_cast<size_t>(plan.way)][plan.index];
  return 1 - record.refused / (record.tried + 1.0);
}

void Ledger::record(Plan plan, bool accepted) {
  Record& record = record_of(plan);
  ++record.tried;
  record.refused += accepted ? 0 : 1;
  if (record.tried == kMemory) record = {kMemory / 2, static_cast<uint16_t>(record.refused / 2)};
  debt_ = std::clamp<int64_t>(debt_ + (accepted ? 0 : kCasesPerRefusal) - 1, 0, 2 * kAllowance);
}

void Ledger::record_crash(Plan plan) {
  for (int64_t i = 0; i < kRefusalsPerCrash; ++i) record(plan, false);
}

Plan Ledger::wish(const Stock& stock, Random& random) const {
  const auto weight = [](bool is_there, unsigned share) { return is_there ? share : 0; };
  const bool is_open = stock.is_open;
  const bool is_free = stock.may_break_rules;
  const bool can_alter = is_free || stock.rules > 0;
  auto choice = static_cast<uint8_t>(random.next());
  const Way way =
      Choices({&choice, 1})
          .weighted<Way>({
              {Way::types, weight(is_free, is_open ? 28 : 12)},
              {Way::rule, weight(stock.rules > 0, 48)},
              {Way::chain, weight(stock.chains > 0, 48)},
              {Way::guess, weight(is_free, is_open ? 1 : 6)},
              {Way::frontier, weight(is_free && stock.has_refused, is_open ? 2 : 46)},
              {Way::altered, weight(stock.has_accepted && can_alter, 10)},
              {Way::reached, weight(stock.has_reached && can_alter, stock.still_yields ? 32 : 3)},
              {Way::redressed, weight(stock.has_accepted && can_alter, 4)},
          });
  return one_of(way,
                way == Way::rule        ? stock.rules
                : way == Way::chain     ? stock.chains
                : way == Way::redressed ? kRefills
                                        : 1,
                random);
}

// A way that is refused a little more than another is chosen far less.
Plan Ledger::safest(const Stock& stock, Random& random) const {
  Plan chosen;
  double total = 0;
  const auto consider = [&](Way way, size_t count, double weight) {
    for (size_t i = 0; i < std::min(count, kMostAlternatives); ++i) {
      const Plan plan{way, static_cast<uint8_t>(i)};
      double share = acceptance(plan);
      for (int squarings = 0; squarings < 4; ++squarings) share *= share;
      total += weight * share;
      if (random.unit() * total <= weight * share) chosen = plan;
      if (way == Way::redressed) weight /= 4;  // each Refill varies less than the one before
    }
  };
  consider(Way::redressed,
           stock.has_accepted && (stock.may_break_rules || stock.rules > 0) ? kRefills : 0, 1);
  consider(Way::rule, stock.rules, 3);
  consider(Way::chain, stock.chains, 3);
  return chosen;
}

Plan Ledger::choose(const Stock& stock, Random& random) const {
  const Plan plan = wish(stock, random);
  const bool may_go = !stock.is_open || debt_ < kAllowance || acceptance(plan) >= kSafe ||
                      random.one_in(kCasesPerVenture);
  return may_go ? plan : safest(stock, random);
}

}  // namespace opfuzz
