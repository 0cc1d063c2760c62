// What a lesson has found out so far, and the rule that says so.
#pragma once

#include "fuzz/learn/ties.h"
#include "generators/rules/rule.h"

namespace opfuzz {

// Whole numbers: all from `low` to `high`, or else only those that are listed.
struct Span {
  int64_t low = 0;
  std::optional<int64_t> high;
  std::vector<int64_t> listed;

  bool is_single() const { return high == low; }
  // "1..4", "2..", "16|32" or "3".
  std::string text() const;
};

// One end of a tensor's range: a number, or that number plus or minus a product of cells.
struct End {
  double number = 0;
  std::vector<size_t> cells;
  bool negated = false;
  bool is_open = false;
};

struct Draft {
  struct TensorForm {
    std::vector<DType> dtypes;
    size_t leader = 0;  // the first tensor of those that share its dtype
    Structure structure = Structure::none;
    std::optional<End> low;
    std::optional<End> high;

    void set(const Domain& domain);
  };
  struct ArgumentForm {
    bool is_free = false;  // drawn from its type, so that it needs no line
    bool or_none = false;
    std::string text;                      // for all its items, unless they are tensors or cells
    std::optional<Span> length;            // of a list whose items are alike
    std::optional<size_t> same_length_as;  // an earlier argument
  };
  // Neighbouring sizes, in one tensor or several, of which there may be any number.
  struct Batch {
    std::vector<size_t> symbols;
    Span length;
  };

  Ties ties;
  std::vector<Span> symbols;
  std::vector<TensorForm> tensors;
  std::vector<ArgumentForm> arguments;
  std::vector<Batch> batches;
  std::vector<size_t> broadcast_cells;  // they may be 1 instead; the first of a batch stands for it

  bool bounds_a_range(size_t symbol) const;
};

// One description for each item of the argument.
std::vector<std::string> item_texts(const Draft& draft, const Signature& signature,
                                    size_t argument);

std::vector<RuleLine> lines_of(const Draft& draft, const Signature& signature);

// As the notation spells an item that is no tensor.
std::string literal_text(const Item& item);
// "0<..1", where either end may be infinite.
std::string range_text(const Range& range);

}  // namespace opfuzz
