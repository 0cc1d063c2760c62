#include "generators/rules/environment.h"

#include <algorithm>

#include "generators/bounds.h"

namespace opfuzz::notation {
namespace {

bool is_inside(const Range& range, double number) {
  return (range.low_is_open ? number > range.low : number >= range.low) &&
         (range.high_is_open ? number < range.high : number <= range.high);
}

bool broadcasts(const Value& value, const Value& target) {
  if (value.size() > target.size()) return false;
  return std::equal(value.rbegin(), value.rend(), target.rbegin(),
                    [](double size, double full) { return size == 1 || size == full; });
}

}  // namespace

Range Ends::at(size_t i) const {
  const double least = low.empty() && !low_is_list ? -kInfinity : item_of(low, low_is_list, i);
  if (span->is_point()) return {least, least};
  return {least, high.empty() && !high_is_list ? kInfinity : item_of(high, high_is_list, i),
          span->low_is_open, span->high_is_open};
}

bool Ends::holds(size_t i, double number) const {
  if (span->is_point()) return is_same(number, item_of(low, low_is_list, i));
  return is_inside(at(i), number);
}

double Environment::fault() {
  has_fault = true;
  return 0;
}

bool Environment::evaluate(Index index, Value& result) {
  const Node& node = program_.nodes[index];
  switch (node.op) {
    case Op::constant:
      result.clear();
      result.push_back(node.constant);
      return true;
    case Op::variable: {
      const Cell& read = cell(node.variable);
      if (read.is_known) result = read.value;
      return read.is_known;
    }
    case Op::list: return concatenate(node, result);
    case Op::splice: return evaluate(node.operands[0], result);
    case Op::choose:
      return evaluate(node.operands[0], result) &&
             evaluate(node.operands[result[0] != 0 ? 1 : 2], result);
    default: return takes_list(node.op) ? take_from_list(node, result) : combine(node, result);
  }
}

bool Environment::evaluate(const Span& span, Ends& result) {
  result.span = &span;
  result.low.clear();
  result.high.clear();
  result.low_is_list = span.low != kNone && program_.nodes[span.low].is_list;
  result.high_is_list = span.high != kNone && program_.nodes[span.high].is_list;
  return (span.low == kNone || evaluate(span.low, result.low)) &&
         (span.high == kNone || span.is_point() || evaluate(span.high, result.high));
}

bool Environment::evaluate(const Constraint& constraint, SmallVector<Ends, 2>& result) {
  result.resize(constraint.options.size());
  for (size_t i = 0; i < result.size(); ++i) {
    if (!evaluate(constraint.options[i], result[i])) return false;
  }
  return true;
}

bool Environment::concatenate(const Node& node, Value& result) {
  result.clear();
  Value items;
  for (const Index operand : node.operands) {
    if (!evaluate(operand, items)) return false;
    for (const double item : items) result.push_back(item);
  }
  if (result.size() > kLongestList) {
    result.resize(kLongestList);
    fault();
  }
  return true;
}

bool Environment::take_from_list(const Node& node, Value& result) {
  Value list;
  if (!evaluate(node.operands[0], list)) return false;
  const auto size = static_cast<double>(list.size());
  std::array<double, 2> places{};
  for (size_t i = 1; i < node.operands.size(); ++i) {
    if (!evaluate(node.operands[i], result)) return false;
    places[i - 1] = result[0] < 0 ? result[0] + size : result[0];
  }
  result.clear();
  if (node.op == Op::slice) {
    const auto last = static_cast<size_t>(std::clamp(places[1], 0.0, size));
    for (auto i = static_cast<size_t>(std::clamp(places[0], 0.0, size)); i < last; ++i)
      result.push_back(list[i]);
    return true;
  }
  const auto fold = [&](Op op, double total) {
    for (const double item : list)
      total = apply(op, node.category != Category::floating, total, item);
    return total;
  };
  double number = size;
  if (node.op == Op::item)
    number = places[0] >= 0 && places[0] < size ? list[static_cast<size_t>(places[0])] : fault();
  if (node.op == Op::product) number = fold(Op::multiply, 1);
  if (node.op == Op::sum) number = fold(Op::add, 0);
  if (node.op == Op::least) number = list.empty() ? fault() : fold(Op::min, list[0]);
  if (node.op == Op::greatest) number = list.empty() ? fault() : fold(Op::max, list[0]);
  result.push_back(number);
  return true;
}

bool Environment::combine(const Node& node, Value& result) {
  if (!evaluate(node.operands[0], result)) return false;
  // As in Python, `n > 0 and k % n == 0` does not divide by zero.
  const bool is_settled = !node.is_list && (node.op == Op::both || node.op == Op::either) &&
                          (result[0] != 0) == (node.op == Op::either);
  if (is_settled) {
    result[0] = node.op == Op::either ? 1 : 0;
    return true;
  }
  Value right;
  if (!evaluate(node.operands[1], right)) return false;
  const bool left_is_list = program_.nodes[node.operands[0]].is_list;
  const bool right_is_list = program_.nodes[node.operands[1]].is_list;
  if (right_is_list && !left_is_list) {
    const double each = result[0];
    result.assign(right.size(), each);
  }
  if (right_is_list && result.size() != right.size()) fault();
  const bool is_whole = node.category != Category::floating;
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = apply(node.op, is_whole, result[i], item_of(right, right_is_list, i));
  return true;
}

double Environment::apply(Op op, bool is_whole, double a, double b) {
  const auto bounded = [&](double number) {
    return is_whole ? std::clamp(number, -0x1p63, 0x1p63) : number;
  };
  switch (op) {
    case Op::add: return bounded(a + b);
    case Op::subtract: return bounded(a - b);
    case Op::multiply: return bounded(a * b);
    case Op::divide: return b == 0 ? fault() : is_whole ? std::floor(a / b) : a / b;
    case Op::modulo: {
      if (b == 0) return fault();
      const double rest = std::fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::equal: return a == b ? 1 : 0;
    case Op::differ: return a != b ? 1 : 0;
    case Op::less: return a < b ? 1 : 0;
    case Op::at_most: return a <= b ? 1 : 0;
    case Op::both: return a != 0 && b != 0 ? 1 : 0;
    default: return a != 0 || b != 0 ? 1 : 0;
  }
}

bool satisfies(const Variable& variable, const Value& value, const Constraint& constraint,
               std::span<const Ends> options) {
  if (constraint.kind == Constraint::Kind::broadcasts) return broadcasts(value, options[0].low);
  const bool is_wanted = constraint.kind == Constraint::Kind::among;
  const auto spells_list = [](const Ends& ends) {
    return ends.span->is_point() && ends.low_is_list;
  };
  if (variable.is_list && is_wanted && std::ranges::all_of(options, spells_list)) {
    return std::ranges::any_of(
        options, [&](const Ends& ends) { return std::ranges::equal(value, ends.low, is_same); });
  }
  for (size_t i = 0; i < value.size(); ++i) {
    const auto holds = [&](const Ends& ends) { return ends.holds(i, value[i]); };
    if (std::ranges::any_of(options, holds) != is_wanted) return false;
  }
  return true;
}

bool has_room(const Domain& domain, DType dtype, const Dims& shape) {
  if (domain.range == Range() || element_count(shape) == 0) return true;
  const Bounds bounds(domain.range, dtype);
  if (bounds.has_low() ? !is_inside(domain.range, bounds.low())
                       : !is_inside(domain.range, bounds.high())) {
    return false;
  }
  return domain.structure != Structure::distinct || is_inexact(dtype) || shape.empty() ||
         bounds.high() - bounds.low() + 1 >= static_cast<double>(shape.back());
}

}  // namespace opfuzz::notation
