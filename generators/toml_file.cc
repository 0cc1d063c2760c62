// toml++ is compiled here, once, so that no build depends on how a package built its library.
#define TOML_IMPLEMENTATION
#include "generators/toml_file.h"

#include <algorithm>

namespace opfuzz {
namespace {

// toml++ recurses once for each part of a dotted key, with no limit of its own.
constexpr size_t kMostKeyParts = 16;

// The length of the string or comment that `text` starts with, or else 1.
size_t token_length(std::string_view text) {
  if (text[0] == '#') return std::min(text.find('\n'), text.size());
  if (text[0] != '"' && text[0] != '\'') return 1;
  const bool multiline = text.starts_with(std::string(3, text[0]));
  const std::string_view delimiter = text.substr(0, multiline ? 3 : 1);
  for (size_t i = delimiter.size(); i < text.size(); ++i) {
    if (text[0] == '"' && text[i] == '\\') {
      ++i;
    } else if (text.substr(i).starts_with(delimiter)) {
      // A multi-line string may end in quotes of its own.
      return multiline ? std::min(text.find_first_not_of(text[0], i), text.size()) : i + 1;
    }
  }
  return text.size();
}

void refuse_deep_keys(std::string_view text, const std::string& name) {
  size_t parts = 0;
  for (size_t i = 0; i < text.size(); i += token_length(text.substr(i))) {
    if (text[i] == '\n' || text[i] == ',' || text[i] == '=') parts = 0;
    if (text[i] != '.' || ++parts <= kMostKeyParts) continue;
    const auto line = 1 + std::ranges::count(text.substr(0, i), '\n');
    throw InputError(cat(name, ":", line, ": a key has too many parts"));
  }
}

}  // namespace

TomlFile::TomlFile(std::string_view text, std::string name) : name_(std::move(name)) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError(cat(name_, ":1: the file is saved as UTF-16; save it as UTF-8"));
  }
  refuse_deep_keys(text, name_);
  try {
    root_ = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(
        cat(name_, ":", error.source().begin.line, ": ", one_line(error.description())));
  }
}

void TomlFile::fail(const toml::node& node, std::string_view problem) const {
  throw InputError(cat(name_, ":", std::max<size_t>(node.source().begin.line, 1), ": ", problem));
}

void TomlFile::allow_only(const toml::table& table,
                          std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, node] : table) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    const std::vector<std::string> known(keys.begin(), keys.end());
    const std::string hint = suggestion(key.str(), known);
    fail(node, cat("unknown key ", quote(key.str()),
                   hint.empty() ? "; the keys here are " + join(known, ", ") : hint));
  }
}

const toml::node& TomlFile::require(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  if (node == nullptr) fail(table, cat("the key ", quote(key), " is missing"));
  return *node;
}

const toml::table& TomlFile::table(const toml::node& node, std::string_view what) const {
  if (!node.is_table()) fail(node, cat(what, " must be a table"));
  return *node.as_table();
}

const toml::array& TomlFile::array(const toml::node& node, std::string_view what) const {
  if (!node.is_array()) fail(node, cat(what, " must be a list"));
  return *node.as_array();
}

std::string TomlFile::text(const toml::node& node, std::string_view what) const {
  if (!node.is_string()) fail(node, cat(what, " must be a string"));
  return node.as_string()->get();
}

bool TomlFile::boolean(const toml::node& node, std::string_view what) const {
  if (!node.is_boolean()) fail(node, cat(what, " must be true or false"));
  return node.as_boolean()->get();
}

double TomlFile::real(const toml::node& node, std::string_view what) const {
  if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
  if (!node.is_floating_point()) fail(node, cat(what, " must be a number"));
  return node.as_floating_point()->get();
}

int64_t TomlFile::integer(const toml::node& node, std::string_view what, int64_t least,
                          int64_t most) const {
  if (!node.is_integer() || node.as_integer()->get() < least || node.as_integer()->get() > most) {
    fail(node, cat(what, " must be an integer from ", least, " to ", most));
  }
  return node.as_integer()->get();
}

std::vector<std::string> TomlFile::texts(const toml::node& node, std::string_view what) const {
  if (!node.is_array()) return {text(node, what)};
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array())
    items.push_back(text(item, cat("each item of ", what)));
  return items;
}

}  // namespace opfuzz
