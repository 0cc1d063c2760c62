// Reading a TOML file so that every complaint names its file and line.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <toml++/toml.h>

#include "generators/text.h"

namespace opfuzz {

class TomlFile {
 public:
  // `name` is what messages call the file. Throws InputError, as do all other members.
  TomlFile(std::string_view text, std::string name);

  const toml::table& root() const { return root_; }

  [[noreturn]] void fail(const toml::node& node, std::string_view problem) const;
  void allow_only(const toml::table& table, std::initializer_list<std::string_view> keys) const;
  const toml::node& require(const toml::table& table, std::string_view key) const;

  // `what` names the value in a message.
  const toml::table& table(const toml::node& node, std::string_view what) const;
  const toml::array& array(const toml::node& node, std::string_view what) const;
  std::string text(const toml::node& node, std::string_view what) const;
  bool boolean(const toml::node& node, std::string_view what) const;
  double real(const toml::node& node, std::string_view what) const;
  int64_t integer(const toml::node& node, std::string_view what, int64_t least, int64_t most) const;
  // One string, or a list of them.
  std::vector<std::string> texts(const toml::node& node, std::string_view what) const;

  // Gives an InputError from `read` the place of `node`.
  template <class Read>
  auto at(const toml::node& node, Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      fail(node, error.what());
    }
  }

 private:
  std::string name_;
  toml::table root_;
};

}  // namespace opfuzz
