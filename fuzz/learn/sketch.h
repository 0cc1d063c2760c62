// A case whose sizes and integers can be changed one by one, and its values follow.
#pragma once

#include "fuzz/learn/probe.h"
#include "generators/domain.h"
#include "generators/signature.h"

namespace opfuzz {

// One number of a case that an operator may tie to others.
struct Cell {
  enum class Kind : uint8_t {
    size,     // dimension `place` of the tensor `owner`
    integer,  // item `place` of the argument `owner`
    end,      // the value that the tensor `owner` ends on
  };
  Kind kind;
  size_t owner;
  size_t place = 0;

  bool operator==(const Cell&) const = default;
};

struct Sketch {
  explicit Sketch(const Case& example);

  // Arguments that name a dimension are no cells: they do not grow with the tensors.
  std::vector<Cell> cells(const Signature& signature) const;
  int64_t get(Cell cell) const;
  void set(Cell cell, int64_t value);

  // Nothing, if a tensor would be too large to ask about.
  std::optional<Case> build(Style style = Style::tame) const;

  Case input;                                  // its tensors' strides and patterns may be outdated
  std::vector<std::optional<Domain>> domains;  // a tensor that has none repeats its own values
};

// Puts sketches to one operator.
struct Examiner {
  const Signature& signature;
  const Probe& probe;
  // It runs off the end of a mismatched argument, so there an overrun stands for a refusal.
  // Elsewhere an overrun is a fault, which no rule may hide.
  bool is_unchecked = false;

  Reply ask(const Sketch& sketch, Style style = Style::tame) const;
  bool allows(Reply reply) const {
    return reply.outcome >= (is_unchecked ? Outcome::clean : Outcome::overran);
  }
  bool allows(const Sketch& sketch, Style style = Style::tame) const {
    return allows(ask(sketch, style));
  }
};

// The cause of the refusal that `ask` gives for a sketch that cannot be built.
inline constexpr uint32_t kTooLargeToAsk = 0;

}  // namespace opfuzz
