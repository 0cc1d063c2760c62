// Which operators get their inputs from which others: the [[chain]] tables, and backward operators,
// which names reveal.
#pragma once

#include "ops/chain.h"
#include "ops/rules/table.h"
#include "ops/rules/targets.h"

namespace opfuzz {

// All members throw InputError.
class ChainTable {
 public:
  ChainTable(const TableReader& file, const toml::table& table);

  // Gives the chain to the operators that it names.
  void apply(Targets& targets) const;

 private:
  Chain compile(const Description& producer, const Target& consumer) const;
  void apply_to(const Target& consumer, const std::vector<Target>& producers) const;

  Line operators_;
  Line from_;
  Line when_;
  std::vector<Line> links_;
};

// Chains each backward operator that has no chain, and no rule of a user's, to its forward one.
void chain_by_names(std::span<Description> operators);

}  // namespace opfuzz
