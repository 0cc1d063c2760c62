// The tables of a rule file, kept with their places: most mistakes show only against the operators.
#pragma once

#include <functional>

#include "generators/toml_file.h"
#include "ops/rules/line.h"

namespace opfuzz {

// All members throw InputError.
class TableReader : public TomlFile {
 public:
  TableReader(std::string_view text, const std::string& name, bool is_users);

  Place place_of(const toml::node& node) const;

  // Each [[section]].
  void for_each_table(std::string_view section,
                      const std::function<void(const toml::table&)>& visit) const;
  // The entries of [section], each a string or a list of them.
  std::vector<Line> entries(std::string_view section) const;

  // One string, or a list of at least one.
  Line words(const toml::table& table, std::string_view key) const;
  // The same, or no items if the key is absent.
  Line optional_words(const toml::table& table, std::string_view key) const;
  // A line for each argument that a key other than `own_keys` names, in the file's order.
  std::vector<Line> arguments(const toml::table& table,
                              std::initializer_list<std::string_view> own_keys) const;

 private:
  Line line(std::string_view key, const toml::node& node, bool strings_only) const;

  Place file_;
};

}  // namespace opfuzz
