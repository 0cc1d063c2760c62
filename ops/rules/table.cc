#include "ops/rules/table.h"

#include <algorithm>

#include "generators/number.h"

namespace opfuzz {
namespace {

std::vector<std::string> split_key(std::string_view key) {
  std::vector<std::string> names(1);
  for (const char c : key) {
    if (c == '|') names.emplace_back();
    if (c != '|' && c != ' ' && c != '\t') names.back() += c;
  }
  return names;
}

std::string text_of(const TomlFile& file, const toml::node& node, std::string_view key) {
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* integer = node.as_integer()) return cat(integer->get());
  if (const auto* real = node.as_floating_point()) return float_text(real->get());
  if (const auto* text = node.as_string()) return text->get();
  file.fail(node,
            cat(one_line(key), " must be a string, a number, true or false, or a list of them"));
}

}  // namespace

TableReader::TableReader(std::string_view text, const std::string& name, bool is_users)
    : TomlFile(text, name), file_{name, 1, is_users} {}

Place TableReader::place_of(const toml::node& node) const {
  return {file_.file, std::max<size_t>(node.source().begin.line, 1), file_.is_users};
}

void TableReader::for_each_table(std::string_view section,
                                 const std::function<void(const toml::table&)>& visit) const {
  const toml::node* list = root().get(section);
  if (list == nullptr) return;
  if (!list->is_array())
    fail(*list, cat(section, " must be a list of tables: start each with [[", section, "]]"));
  for (const toml::node& item : *list->as_array()) visit(table(item, cat("each ", section)));
}

std::vector<Line> TableReader::entries(std::string_view section) const {
  std::vector<Line> lines;
  const toml::node* all = root().get(section);
  if (all == nullptr) return lines;
  if (!all->is_table()) fail(*all, cat(section, " must be a table: start it with [", section, "]"));
  for (const auto& [key, node] : *all->as_table()) lines.push_back(words(*all->as_table(), key));
  return lines;
}

Line TableReader::line(std::string_view key, const toml::node& node, bool strings_only) const {
  Line result{std::string(key), place_of(node), {}, node.is_array()};
  const auto add = [&](const toml::node& item) {
    if (strings_only && !item.is_string())
      fail(item, cat(one_line(key), " must be a string, or a list of strings"));
    // A string may hold tabs, or run over several lines.
    result.items.push_back({one_line(text_of(*this, item, key)), place_of(item)});
  };
  if (result.is_list) {
    for (const toml::node& item : *node.as_array()) add(item);
  } else {
    add(node);
  }
  return result;
}

Line TableReader::words(const toml::table& table, std::string_view key) const {
  for (const auto& [other, node] : table) {
    if (table.contains(key)) break;
    const std::string hint = suggestion(other.str(), std::array{std::string(key)});
    if (!hint.empty()) fail(node, cat("unknown key ", quote(other.str()), hint));
  }
  Line result = line(key, require(table, key), true);
  if (result.items.empty()) result.place.fail(cat(one_line(key), " must not be empty"));
  return result;
}

Line TableReader::optional_words(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  return node != nullptr ? line(key, *node, true) : Line{std::string(key), place_of(table)};
}

std::vector<Line> TableReader::arguments(const toml::table& table,
                                         std::initializer_list<std::string_view> own_keys) const {
  std::vector<std::pair<std::string_view, const toml::node*>> found;
  for (const auto& [key, node] : table) {
    if (key == "arguments" && node.is_table()) {
      for (const auto& [name, value] : *node.as_table()) found.emplace_back(name, &value);
    } else if (std::ranges::count(own_keys, key.str()) == 0) {
      found.emplace_back(key, &node);
    }
  }
  std::ranges::sort(found, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  std::vector<Line> lines;
  for (const auto& [key, node] : found) {
    for (const std::string& name : split_key(key)) {
      if (name.empty()) fail(*node, cat("the key ", quote(key), " lacks an argument's name"));
      if (std::ranges::count(lines, name, &Line::key) > 0)
        fail(*node, cat(one_line(name), " is given twice"));
      lines.push_back(line(name, *node, false));
    }
  }
  return lines;
}

}  // namespace opfuzz
