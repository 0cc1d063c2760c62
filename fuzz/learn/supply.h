// Makes one operator's cases: from its types, its rules and its chains, and from the cases before.
//
// What a case changes lies in shared memory. The supervisor changes the rest between workers.
#pragma once

#include "fuzz/learn/feedback.h"
#include "fuzz/learn/hints.h"
#include "fuzz/learn/ledger.h"
#include "fuzz/learn/pool.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/trial.h"
#include "ops/catalog.h"

namespace opfuzz {

// Each can be turned off, to measure what it is worth.
struct Steering {
  bool rules = true;     // the shipped ones, and chains; a user's always hold
  bool learning = true;  // without it, no case depends on an earlier one's acceptance
  bool guidance = true;  // by coverage
};

class Supply {
 public:
  static size_t bytes_needed(const Operator& op);

  // `memory` is zeroed, and outlives it.
  Supply(const Catalog& catalog, const Operator& op, const Scope& scope, Steering steering,
         std::span<std::byte> memory, bool is_producer = false);

  // In a worker. Gives false if there is no case, because a chain's producer refused.
  bool next(std::span<const uint8_t> choices, Random& random, Workspace& workspace, Case& input);
  void learn(const Case& input, const Feedback& feedback, Random& random);
  void set_code_hints(Hints hints) { code_hints_ = std::move(hints); }

  // Of the latest case, in any process.
  Plan plan() const;
  // Makes a case whose judgement had to wait the latest again.
  void return_to(Plan plan);
  // What built it from its choices alone, if anything did.
  const Generator* generator() const;
  // If it came by a chain: the producer's supply, and the case that it was called with.
  std::optional<std::pair<const Supply*, Case>> producer_case() const;
  // After a worker has died. Gives whether it was in a producer's call.
  bool count_death();

  void add_seeds(std::vector<Case> seeds);
  void drop_used_seeds();
  void add_learned(std::shared_ptr<const Rule> rule);
  // Those that the operator no longer accepts, or all.
  void forget_learned(bool all);
  // From now on only inputs that keep a learned rule, or come by a chain, are tried.
  void mark_unchecked() { is_unchecked_ = true; }

  const Operator& op() const { return *op_; }
  const Scope& scope() const { return types_.scope(); }
  const Generator& types() const { return types_; }
  const Pool& pool() const { return pool_; }
  const Ledger& ledger() const;
  std::span<Supply> producers() { return producers_; }
  std::span<const std::shared_ptr<const Rule>> learned() const {
    return std::span(rules_).subspan(given_rules_);
  }
  bool is_learned(Plan plan) const { return plan.way == Way::rule && plan.index >= given_rules_; }
  bool is_unchecked() const { return is_unchecked_; }
  // No input is tried but those of `contract`, and those of the chains.
  bool is_bound() const;
  RuleSpan contract() const { return is_bound() ? RuleSpan(rules_) : RuleSpan(); }
  // The best acceptance among the rules and chains that it was given.
  double given_acceptance() const;
  uint64_t steps() const;
  // The step at which a case that is not hollow was first accepted.
  std::optional<uint64_t> opened_at() const;

 private:
  struct State;

  Stock stock() const;
  bool make(Plan plan, std::span<const uint8_t> choices, Random& random, Workspace& workspace,
            Case& input);
  bool recall(Plan plan, Random& random, Case& input);
  size_t some_accepted(Way way, Random& random);
  bool follow_chain(size_t index, Random& random, Workspace& workspace, Case& input);
  void add_rule(std::shared_ptr<const Rule> rule);

  const Operator* op_;
  Steering steering_;
  State* state_;
  std::span<std::byte> produced_;
  Pool pool_;
  Generator types_;
  std::vector<std::shared_ptr<const Rule>> rules_;  // the given ones, and then the learned
  std::vector<Generator> generators_;               // one for each
  size_t given_rules_ = 0;
  std::vector<Supply> producers_;  // one for each chain
  std::vector<Case> seeds_;
  Hints code_hints_;
  bool is_unchecked_ = false;
  uint32_t depth_ = 0;  // in the frontier, of the case that the latest was altered from
};

}  // namespace opfuzz
