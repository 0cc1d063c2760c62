#include "fuzz/learn/ledger.h"

#include <functional>
#include <map>

#include <gtest/gtest.h>

namespace opfuzz {
namespace {

constexpr int kCases = 50'000;
constexpr Stock kOpen{.is_open = true, .has_accepted = true, .has_refused = true};

// What a ledger chooses, where `acceptance` gives each plan's chance. All are shares of the cases.
struct Simulation {
  Simulation(const Stock& stock, const std::function<double(Plan)>& acceptance) {
    Random random(1);
    for (int i = 0; i < kCases; ++i) {
      const Plan plan = ledger.choose(stock, random);
      const bool accepted = random.unit() < acceptance(plan);
      ledger.record(plan, accepted);
      refused += accepted ? 0 : 1.0 / kCases;
      ways[plan.way] += 1.0 / kCases;
      if (plan.way == Way::rule) rules[plan.index] += 1.0 / kCases;
    }
  }

  Ledger ledger{};
  double refused = 0;
  std::map<Way, double> ways;
  std::map<size_t, double> rules;
};

double only_known_structures(Plan plan) { return plan.way == Way::redressed ? 1 : 0; }

TEST(Ledger, KeepsRefusalsFewWhereEveryNewStructureIsRefused) {
  EXPECT_LT(Simulation(kOpen, only_known_structures).refused, 0.15);
}

TEST(Ledger, NeverStopsTryingNewStructures) {
  const auto little_is_safe = [](Plan plan) { return only_known_structures(plan) / 2; };
  Simulation simulation(kOpen, little_is_safe);
  EXPECT_GT(simulation.ways[Way::types], 0.005);
  EXPECT_GT(simulation.ways[Way::altered], 0.001);
}

TEST(Ledger, MostlyDrawsNewStructuresWhereTheyAreAccepted) {
  EXPECT_LT(Simulation(kOpen, [](Plan) { return 1; }).ways[Way::redressed], 0.25);
}

TEST(Ledger, FindsTheRefillThatIsAccepted) {
  const auto one_refill = [](Plan plan) {
    return plan.index == 2 ? only_known_structures(plan) : 0;
  };
  EXPECT_LT(Simulation(kOpen, one_refill).refused, 0.15);
}

TEST(Ledger, PrefersTheRuleThatIsAccepted) {
  Stock stock = kOpen;
  stock.rules = 3;
  Simulation simulation(stock, [](Plan plan) {
    return plan.way == Way::rule && plan.index == 1 ? 1 : only_known_structures(plan);
  });
  EXPECT_LT(simulation.refused, 0.15);
  EXPECT_GT(simulation.rules[1], 0.4);
}

TEST(Ledger, SpendsFreelyUntilACaseIsAccepted) {
  Simulation simulation({.has_refused = true}, [](Plan) { return 0; });
  EXPECT_GT(simulation.ways[Way::frontier], 0.3);
  for (const Way way : {Way::rule, Way::chain, Way::altered, Way::reached, Way::redressed})
    EXPECT_FALSE(simulation.ways.contains(way));
}

TEST(Ledger, NeverLeavesAContractEvenIfItIsRefused) {
  Stock stock = kOpen;
  stock.may_break_rules = false;
  stock.chains = 1;
  for (const double acceptance : {0.0, 1.0}) {
    const Simulation simulation(stock, [&](Plan) { return acceptance; });
    EXPECT_EQ(simulation.ways.size(), 1U);
    EXPECT_TRUE(simulation.ways.contains(Way::chain));
  }
}

TEST(Ledger, ChoosesAmongNoMoreRulesThanItHasRecordsFor) {
  const Simulation simulation({.rules = 100, .is_open = true, .has_accepted = true},
                              [](Plan) { return 0.5; });
  EXPECT_EQ(simulation.rules.size(), Ledger::kMostAlternatives);
}

TEST(Ledger, JudgesAPlanByItsRecentCases) {
  const Plan plan{Way::rule, 1};
  Ledger ledger{};
  EXPECT_EQ(ledger.acceptance(plan), 1);
  for (int i = 0; i < 100'000; ++i) ledger.record(plan, false);
  EXPECT_LT(ledger.acceptance(plan), 0.05);
  EXPECT_EQ(ledger.acceptance({Way::rule, 0}), 1);
  for (int i = 0; i < 2000; ++i) ledger.record(plan, true);
  EXPECT_GT(ledger.acceptance(plan), 0.95);
}

TEST(Ledger, CountsACrashAsManyRefusalsUntilItIsForgotten) {
  const Plan plan{Way::types};
  Ledger ledger{};
  for (int i = 0; i < 20; ++i) ledger.record(plan, true);
  ledger.record_crash(plan);
  EXPECT_LT(ledger.acceptance(plan), 0.7);
  ledger.forget(plan);
  EXPECT_EQ(ledger.acceptance(plan), 1);
}

}  // namespace
}  // namespace opfuzz
