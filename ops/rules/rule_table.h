// One [[rule]] table.
#pragma once

#include "generators/rules/rule.h"
#include "ops/rules/table.h"
#include "ops/rules/targets.h"

namespace opfuzz {

// All members throw InputError.
class RuleTable {
 public:
  RuleTable(const TableReader& file, const toml::table& table);

  // Gives the rule to the operators that it names.
  void apply(Targets& targets) const;
  // `op` must have every argument that the table names.
  std::shared_ptr<const Rule> compile_for(const Description& op) const;

 private:
  std::shared_ptr<const Rule> compile(const Target& target, bool is_one_of_several) const;

  Line operators_;
  std::vector<Line> arguments_;
  Line where_;
  bool refuses_others_ = false;
};

}  // namespace opfuzz
