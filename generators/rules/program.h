// A rule as compiled: variables, what each must satisfy, and what each argument makes of them.
//
// Everything with a number in it is a variable: a size of the rule's own, a numeric argument, a
// tensor's shape, a list's length. The builder gives them values in order, and the matcher reads
// some from a case and solves for the rest.
#pragma once

#include "generators/domain.h"
#include "generators/rules/rule.h"

namespace opfuzz::notation {

using Index = int32_t;
inline constexpr Index kNone = -1;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Of any list or shape that a rule builds.
inline constexpr size_t kLongestList = 32;

struct Origin {
  size_t line = 0;
  size_t text = 0;
};

[[noreturn]] inline void fail(Origin origin, const std::string& problem) {
  throw RuleError(problem, origin.line, origin.text);
}

enum class Op : uint8_t {
  constant,
  variable,
  list,
  splice,  // an item of a list that stands for all items of its operand
  choose,  // the second operand if the first holds, else the third
  // Of a list, which is the first operand.
  slice,
  item,
  length,
  product,
  sum,
  least,
  greatest,
  // Of two operands, item by item.
  add,
  subtract,
  multiply,
  divide,
  modulo,
  min,
  max,
  equal,
  differ,
  less,
  at_most,
  both,
  either,
};

constexpr bool takes_list(Op op) { return op >= Op::slice && op <= Op::greatest; }
constexpr bool is_itemwise(Op op) { return op >= Op::add; }

struct Node {
  Op op = Op::constant;
  SmallVector<Index, 3> operands;
  Index variable = kNone;
  double constant = 0;
  Category category = Category::integer;
  bool is_list = false;
  std::string_view text;
  Origin origin;
};

// A range between two nodes, either of which may be missing, or the value of one.
struct Span {
  Index low = kNone;
  Index high = kNone;
  bool low_is_open = false;
  bool high_is_open = false;

  static Span point(Index node) { return {node, node}; }
  bool is_point() const { return low == high && low != kNone; }
};

struct Constraint {
  enum class Kind : uint8_t { among, differs, broadcasts };
  Kind kind = Kind::among;
  SmallVector<Span, 1> options;  // one point, unless `among`
  std::string_view text;
  Origin origin;
  bool is_implied = false;  // a length that follows from how a list is spelled

  bool is_equation() const {
    return kind == Kind::among && options.size() == 1 && options[0].is_point();
  }
  bool is_range() const {
    return kind == Kind::among && options.size() == 1 && !options[0].is_point();
  }
};

struct Variable {
  enum class Kind : uint8_t {
    own,
    unnamed,  // `_`, `...`, `#n`, or an item of a TOML array
    argument,
    shape,
    length,
  };
  std::string name;
  Kind kind = Kind::own;
  Origin origin;
  Index parameter = kNone;
  std::vector<Constraint> constraints;  // on each item, if it is a list
  Category category = Category::integer;
  bool is_list = false;
  bool is_positional = false;  // it has a value for each position of a list of tensors
  bool is_natural = false;     // never negative
  bool is_read = false;        // by an expression
  bool is_size = false;        // some tensor's shape depends on it
  bool counts_tensors = false;
  bool may_lose_sizes = false;  // a `*#batch` that starts its list
  Index length = kNone;         // the variable that holds a list's length
  Index definition = kNone;     // the constraint that gives the whole value, not item by item
  Index cell = 0;               // its first in an Environment
  size_t choice = 0;            // its first among the rule's
  size_t width = 0;             // how many choices it has at each position
};

// A bit for each DType.
using DTypeSet = uint32_t;
constexpr DTypeSet set_of(DType dtype) { return DTypeSet{1} << static_cast<unsigned>(dtype); }
inline constexpr DTypeSet kAnyDType = (DTypeSet{1} << kDTypes.size()) - 1;

// One draw of a dtype, which all its users share.
struct DTypeDraw {
  DTypeSet allowed;
  int primes;  // negative where no word names it
  std::string_view text;
  size_t choice = 0;
};

// Of one tensor, dtype or word.
struct Description {
  Origin origin;
  bool is_none = false;
  bool may_be_none = false;
  Index dtype = kNone;       // into Program::dtypes
  Index dtype_from = kNone;  // the parameter in `self.dtype`
  bool real_part = false;
  Index shape = kNone;
  Span range;
  Structure structure = Structure::none;
  bool contiguous = false;
  std::string_view domain_text;
  std::vector<std::string> words;
  size_t choice = 0;
};

// What the rule says of one parameter.
struct Slot {
  enum class Kind : uint8_t {
    by_type,  // nothing, or only its length
    none,
    numbers,
    each,     // one description, of the argument or of each item
    spelled,  // one description for each item
  };
  Kind kind = Kind::by_type;
  bool may_be_none = false;
  Index variable = kNone;  // the numbers, or the shape that `each` describes
  Index length = kNone;
  std::vector<Description> items;
  size_t choice = 0;

  const Description& item(size_t position) const {
    return items[kind == Kind::spelled ? position : 0];
  }
};

// The rule's choices are numbered from 0, and these come first.
enum SharedChoice : uint8_t {
  kStretchChoice,
  kStretchedVariableChoice,
  kStretchedItemChoice,
  kLongSizeChoice,
  kListLengthChoice,
  kSaltChoice,
  kSharedChoices,
};
// Positions past these, and items past a variable's width, derive their choices from earlier ones.
inline constexpr size_t kChosenPositions = 4;

struct Program {
  std::vector<RuleLine> lines;  // what all the string views point into
  Signature signature;
  std::vector<Node> nodes;  // each after its operands
  std::vector<Variable> variables;
  std::vector<DTypeDraw> dtypes;
  std::vector<Slot> slots;
  std::vector<Index> order;        // the variables in use, each after those it depends on
  std::vector<Index> stretchable;  // those that may be given a long size
  size_t cell_count = 0;

  Program(std::vector<RuleLine> rule_lines, Signature parameters)
      : lines(std::move(rule_lines)), signature(std::move(parameters)), slots(signature.size()) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // Calls `visit(variable)` for each one that the expression names.
  template <class Visit>
  void for_each_read(Index node, const Visit& visit) const {
    if (node == kNone) return;
    if (nodes[node].op == Op::variable) visit(nodes[node].variable);
    for (const Index operand : nodes[node].operands) for_each_read(operand, visit);
  }
  template <class Visit>
  void for_each_read(const Span& span, const Visit& visit) const {
    for_each_read(span.low, visit);
    if (!span.is_point()) for_each_read(span.high, visit);
  }
  template <class Visit>
  void for_each_read(const Variable& variable, const Visit& visit) const {
    for (const Constraint& constraint : variable.constraints) {
      for (const Span& span : constraint.options) for_each_read(span, visit);
    }
  }
};

}  // namespace opfuzz::notation

namespace opfuzz {

struct Rule::Compiled : notation::Program {
  using Program::Program;
};

}  // namespace opfuzz
