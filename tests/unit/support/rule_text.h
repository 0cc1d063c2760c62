// Rules and their signatures, written briefly.
#pragma once

#include "generators/rules/rule.h"
#include "tests/unit/support/cases.h"

namespace opfuzz {

// From "Tensor self, int[2] stride, Tensor?[] indices, float? eps".
Signature signature_of(std::string_view schema);

// From lines such as "self: float[n]". Braces stand for a TOML array: "size: {n; 2*n}".
std::vector<RuleLine> lines_of(const std::vector<std::string>& lines);

struct RuledOperator {
  RuledOperator(std::string_view schema, const std::vector<std::string>& lines);

  // The same ones each time. The first is from no bytes at all.
  std::vector<Case> cases(size_t count, const Scope& scope = {}) const;

  Signature signature;
  std::shared_ptr<const Rule> rule;
};

}  // namespace opfuzz
