// Knowledge about operators that their schemas do not hold. It is data: the TOML files beside this.
#pragma once

#include <deque>
#include <map>

#include "ops/operator.h"

namespace opfuzz {

class Rules {
 public:
  // The rules that are built into opfuzz.
  static const Rules& shipped();

  // Throws InputError, with `name` and the line.
  void read(std::string_view text, const std::string& name);

  // Alias to main name, both as base names with their namespace.
  const std::map<std::string, std::string>& aliases() const { return aliases_; }
  // Why the operator must not be called, or nothing.
  std::string_view exclusion(const std::string& name) const;
  // Adds roles, words and traits. `op` keeps views of this object's strings.
  void apply(Description& op) const;

 private:
  struct Scoped {
    std::vector<std::string> operators;  // base names, overloads, or globs of them
    bool covers(const std::string& name, const std::string& base) const;
  };
  struct Exception : Scoped {
    std::string_view Traits::* trait;  // null to leave the operator out
    std::string reason;
  };
  struct Broadcast : Scoped {
    std::vector<std::string> arguments;
    size_t core;
  };

  std::map<std::string, std::string> aliases_;
  std::map<std::string, Role> roles_;
  std::map<std::string, std::vector<std::string>> words_;
  std::deque<Exception> exceptions_;  // operators keep views of the reasons, so these must not move
  std::vector<Broadcast> broadcasts_;
};

}  // namespace opfuzz
