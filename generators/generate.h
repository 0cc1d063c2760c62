// From choices to a case.
#pragma once

#include <memory>

#include "generators/signature.h"

namespace opfuzz {

struct Scope {
  int64_t max_elements = 100'000;
  std::vector<DType> dtypes;  // empty for all; indices and masks keep the dtypes they need
  std::string device = "cpu";
};

// Of 256 cases, so many make the calls that are expected to refuse, so many resize `out=`, and so
// many give `out=` another dtype. An exception costs more than all the other calls of a case.
inline constexpr unsigned kSampledIn256 = 16;

class Rule;

class Generator {
 public:
  // Builds its cases from `rule`, or else from the types alone. `signature` must outlive it,
  // and be the one that `rule` was compiled for.
  Generator(std::string op, const Signature& signature, Scope scope,
            std::shared_ptr<const Rule> rule = nullptr);

  // How many choices a case can use. It does not depend on the rule.
  size_t choice_count() const { return choice_count_; }
  const Scope& scope() const { return scope_; }

  // Reuses the memory of `result`.
  void generate(std::span<const uint8_t> bytes, Case& result) const;
  Case generate(std::span<const uint8_t> bytes) const;

 private:
  std::string op_;
  const Signature* signature_;
  Scope scope_;
  std::shared_ptr<const Rule> rule_;
  std::vector<size_t> blocks_;         // each parameter's first
  std::vector<uint16_t> rule_places_;  // of the choices that the rule draws from
  size_t choice_count_;
};

}  // namespace opfuzz
