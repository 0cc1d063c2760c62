// The operators that a table is about, under whichever of their names it was written.
#pragma once

#include <unordered_map>

#include "ops/operator.h"
#include "ops/rules/resolver.h"

namespace opfuzz {

struct Target {
  Description* op;
  // The variant whose names for the arguments the table uses.
  const Variant* named;

  // The operator's own name for that variant's argument `name`. None for a destination.
  const std::string* parameter_name(std::string_view name) const;
};

class Targets {
 public:
  // The operators must stay where they are.
  Targets(Resolver& resolver, std::span<Description> operators);

  Resolver& resolver() { return resolver_; }

  // Each operator that has a variant which one of `operators` names, and its aliases. An argument
  // in `lines` that none of them has is a mistake; `own_keys` are what it may be a misspelling of.
  std::vector<Target> select(const Line& operators, std::span<const Line> lines = {},
                             const std::vector<std::string>& own_keys = {});
  // `select` no longer finds it.
  void leave_out(const Description& op) { left_out_.insert(&op); }

 private:
  Resolver& resolver_;
  std::unordered_multimap<std::string_view, Target> by_variant_;
  std::unordered_multimap<std::string_view, Description*> aliases_;  // by their main overload
  std::set<const Description*> left_out_;
};

// Where a table from `place` adds its rule or chain, if anywhere. A user's rules and chains are
// alternatives to each other, and replace the shipped ones.
InputRules* inputs_to_extend(Description& op, const Place& place);

}  // namespace opfuzz
