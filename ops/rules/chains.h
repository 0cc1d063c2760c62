// Which operators get their inputs from which others: the [[chain]] tables, and backward operators,
// which names reveal.
#pragma once

#include "generators/rules/rule.h"
#include "generators/toml_file.h"
#include "ops/chain.h"

namespace opfuzz {

class Chains {
 public:
  // Reads one [[chain]] table of the file `name`. A user's table is `binding`. Throws InputError.
  void read(const TomlFile& file, const toml::table& table, const std::string& name, bool binding);

  // Gives the operators their chains, once they have their rules. Throws InputError for a mistake
  // in a user's table. Those in shipped tables are returned: another release has other operators.
  std::vector<std::string> apply(std::span<Description> operators) const;

 private:
  // A line of a table. Its key is one argument, or `operators`, `from` or `when`.
  struct Line : RuleLine {
    std::string place;  // "rules.toml:12"
    [[noreturn]] void fail(std::string_view problem) const;
  };
  struct Table {
    Line operators;
    Line from;
    Line when;
    std::vector<Line> links;
    bool binding;

    std::vector<Description*> select(const Line& line, std::span<Description> all) const;
    Chain compile(const Description& producer, const Description& consumer) const;
    void check_keys(const std::vector<Description*>& consumers) const;
    void apply(std::span<Description> all) const;
  };

  std::vector<Table> tables_;
};

}  // namespace opfuzz
