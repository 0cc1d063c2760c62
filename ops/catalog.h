// All the operators of all back ends, and how a user's words select among them.
#pragma once

#include "ops/operator.h"

namespace opfuzz {

struct Selection {
  std::vector<const Operator*> operators;  // in order of name
  std::vector<LeftOut> left_out;
};

class Catalog {
 public:
  explicit Catalog(std::vector<std::unique_ptr<Backend>> backends);

  const std::vector<std::unique_ptr<Backend>>& backends() const { return backends_; }
  const std::vector<const Operator*>& operators() const { return operators_; }
  std::map<std::string, std::string> versions() const;

  const Operator* find(const std::string& name) const;
  // Whether any operator is in the namespace of `name`.
  bool has_library_of(const std::string& name) const;
  // "; did you mean X?", or nothing.
  std::string suggest(const std::string& name) const;

  // Takes base names, overloads and globs. Throws InputError for one that matches nothing.
  Selection select(const std::vector<std::string>& patterns) const;

 private:
  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<const Operator*> operators_;
};

// The catalog of the back ends in this build, after `libraries` have registered their operators.
// `rule_files` are a user's. Throws InputError.
Catalog load_catalog(const std::vector<std::string>& libraries,
                     const std::vector<std::string>& rule_files = {});

}  // namespace opfuzz
