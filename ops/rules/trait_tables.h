// The tables that say what holds for an operator, and not what its inputs are.
#pragma once

#include "ops/rules/table.h"
#include "ops/rules/targets.h"

namespace opfuzz {

// The members of these classes throw InputError.

// One [[exception]] table. Operators keep views of its reason, so it must not move after `apply`.
class ExceptionTable {
 public:
  ExceptionTable(const TableReader& file, const toml::table& table);
  void apply(Targets& targets, std::vector<LeftOut>& left_out) const;

 private:
  Line operators_;
  std::string reason_;
  bool leaves_out_ = false;
  std::string_view Traits::* trait_ = nullptr;
  std::vector<std::string> waived_;
};

// One [[broadcast]] table.
class BroadcastTable {
 public:
  BroadcastTable(const TableReader& file, const toml::table& table);
  void apply(Targets& targets) const;

 private:
  Line operators_;
  std::vector<Line> arguments_;  // only their keys
  size_t core_ = 0;
};

// All [roles] and [words]. A later file's entry replaces an earlier one's.
class ArgumentTables {
 public:
  void read(const TableReader& file);
  void apply(Targets& targets, std::span<Description> operators) const;

 private:
  std::map<std::string, Role> roles_;
  std::map<std::string, std::vector<std::string>> words_;
  std::vector<Line> words_of_operators_;  // their keys are "OPERATOR.ARGUMENT"
  std::vector<Place> general_entries_;
};

}  // namespace opfuzz
