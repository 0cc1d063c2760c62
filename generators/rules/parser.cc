#include "generators/rules/parser.h"

#include <algorithm>
#include <charconv>

namespace opfuzz::notation {
namespace {

constexpr int kDeepestNesting = 32;

bool is_keyword(std::string_view word) {
  constexpr auto kKeywords =
      std::to_array<std::string_view>({"and", "or", "not", "if", "else", "in", "none"});
  return std::ranges::count(kKeywords, word) > 0;
}

bool is_range_symbol(std::string_view text) {
  return text == ".." || text == "..<" || text == "<.." || text == "<..<";
}

}  // namespace

Parser::Parser(Draft& draft, std::string_view text, Origin origin, Index owner)
    : Lexer(text, origin), draft_(draft), owner_(owner) {}

Index Parser::add(Op op, std::initializer_list<Index> operands, size_t start) {
  return draft_.add_node(
      {.op = op, .operands = operands, .text = since(start), .origin = origin()});
}

Index Parser::add_constant(double value, Category category, size_t start) {
  return draft_.add_node(
      {.constant = value, .category = category, .text = since(start), .origin = origin()});
}

Index Parser::add_variable_node(Index variable, size_t start) {
  return draft_.add_node(
      {.op = Op::variable, .variable = variable, .text = since(start), .origin = origin()});
}

Index Parser::add_unnamed(size_t start, bool is_list) {
  const std::string owner = owner_ == kNone ? "" : draft_.program.signature[owner_].name + "'s ";
  return draft_.add_variable({.name = cat(owner, since(start)),
                              .kind = Variable::Kind::unnamed,
                              .origin = origin(),
                              .is_list = is_list,
                              .is_positional = tensor_list_ != kNone});
}

// A name of the rule's own is a list because it is used as one.
Index Parser::as_list(Index node) {
  const Index index = draft_.program.nodes[node].variable;
  if (index == kNone) return node;
  Variable& variable = draft_.program.variables[index];
  if (variable.kind == Variable::Kind::own || variable.kind == Variable::Kind::unnamed)
    variable.is_list = true;
  return node;
}

Index Parser::mention(Index variable, size_t start) {
  Usage& usage = draft_.usages[variable];
  ++usage.mentions;
  usage.in_shape |= in_shape_;
  // Lists that agree position by position are equally long.
  if (tensor_list_ != kNone && draft_.program.variables[variable].is_positional) {
    if (usage.tensor_list == kNone) usage.tensor_list = tensor_list_;
    draft_.equal_lengths.emplace_back(usage.tensor_list, tensor_list_);
  }
  return add_variable_node(variable, start);
}

Index Parser::expression() {
  if (++depth_ > kDeepestNesting) fail("the expression is nested too deeply");
  const size_t start = mark();
  Index node = disjunction();
  if (accept("if")) {
    const Index condition = disjunction();
    expect("else");
    const Index otherwise = expression();
    node = add(Op::choose, {condition, node, otherwise}, start);
  }
  --depth_;
  return node;
}

Index Parser::disjunction() {
  const size_t start = mark();
  Index node = conjunction();
  while (!at_or_none() && accept("or")) node = add(Op::either, {node, conjunction()}, start);
  return node;
}

Index Parser::conjunction() {
  const size_t start = mark();
  Index node = negation();
  while (accept("and")) node = add(Op::both, {node, negation()}, start);
  return node;
}

Index Parser::negation() {
  const size_t start = mark();
  if (!accept("not")) return comparison();
  return add(Op::equal, {negation(), add_constant(0, Category::integer, start)}, start);
}

Index Parser::comparison() {
  const size_t start = mark();
  const Index left = sum();
  if (accept("==")) return add(Op::equal, {left, sum()}, start);
  if (accept("!=")) return add(Op::differ, {left, sum()}, start);
  if (accept("<")) return add(Op::less, {left, sum()}, start);
  if (accept("<=")) return add(Op::at_most, {left, sum()}, start);
  if (accept(">")) return add(Op::less, {sum(), left}, start);
  if (accept(">=")) return add(Op::at_most, {sum(), left}, start);
  return left;
}

Index Parser::sum() {
  const size_t start = mark();
  Index node = product();
  while (at("+") || at("-")) {
    const Op op = take().text == "+" ? Op::add : Op::subtract;
    node = add(op, {node, product()}, start);
  }
  return node;
}

Index Parser::product() {
  const size_t start = mark();
  Index node = signed_term();
  while (at("*") || at("/") || at("%")) {
    const char symbol = take().text[0];
    const Op op = symbol == '*' ? Op::multiply : symbol == '/' ? Op::divide : Op::modulo;
    node = add(op, {node, signed_term()}, start);
  }
  return node;
}

Index Parser::signed_term() {
  const size_t start = mark();
  if (!accept("-")) return subscripted();
  const Index operand = signed_term();
  Node& node = draft_.program.nodes[operand];
  if (node.op != Op::constant)
    return add(Op::subtract, {add_constant(0, Category::integer, start), operand}, start);
  node.category = std::max(node.category, Category::integer);
  node.constant = node.category == Category::floating ? -node.constant : 0 - node.constant;
  node.text = since(start);
  return operand;
}

Index Parser::subscripted() {
  const size_t start = mark();
  Index node = primary();
  while (accept("[")) {
    as_list(node);
    const Index first = at(":") ? add_constant(0, Category::integer, start) : expression();
    if (!accept(":")) {
      expect("]");
      node = add(Op::item, {node, first}, start);
      continue;
    }
    const Index last = at("]") ? add_constant(kInfinity, Category::integer, start) : expression();
    expect("]");
    node = add(Op::slice, {node, first, last}, start);
  }
  return node;
}

Index Parser::primary() {
  if (peek().kind == Token::Kind::number) return number();
  if (peek().kind == Token::Kind::name && !is_keyword(peek().text)) return name();
  if (at("[")) return list();
  if (!accept("(")) fail_expecting("a number or a name");
  const Index node = expression();
  expect(")");
  return node;
}

Index Parser::number() {
  const size_t start = mark();
  const std::string_view digits = take().text;
  const bool is_whole = digits.find_first_of(".eE") == std::string_view::npos;
  double value = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (result.ec != std::errc() || (is_whole && value > 0x1p63))
    fail(cat(digits, " is out of range"));
  return add_constant(value, is_whole ? Category::integer : Category::floating, start);
}

Index Parser::name() {
  const size_t start = mark();
  const std::string_view word = take().text;
  if (word == "true" || word == "false")
    return add_constant(word == "true" ? 1 : 0, Category::boolean, start);
  if (word == "inf") return add_constant(kInfinity, Category::floating, start);
  if (word == "nan") return add_constant(std::nan(""), Category::floating, start);
  if (word == "_") return add_variable_node(add_unnamed(start, false), start);
  if (accept("(")) return call(word, start);
  if (!accept(".")) return mention(draft_.named(word, origin()), start);
  const Index parameter = tensor_parameter(word);
  if (!accept("shape")) fail_expecting(cat("shape, as in ", word, ".shape,"));
  return mention(draft_.shape_of(parameter, origin()), start);
}

Index Parser::tensor_parameter(std::string_view name) const {
  const Index parameter = draft_.find_parameter(name);
  if (parameter == kNone)
    fail(cat("unknown argument ", quote(name), suggestion(name, draft_.parameter_names())));
  if (draft_.program.signature[parameter].type != Type::tensor) fail(cat(name, " is not a tensor"));
  return parameter;
}

Index Parser::call(std::string_view function, size_t start) {
  constexpr auto kFunctions = std::to_array<std::pair<std::string_view, Op>>({{"min", Op::least},
                                                                              {"max", Op::greatest},
                                                                              {"len", Op::length},
                                                                              {"prod", Op::product},
                                                                              {"sum", Op::sum}});
  const auto found =
      std::ranges::find_if(kFunctions, [&](const auto& entry) { return entry.first == function; });
  if (found == kFunctions.end()) {
    std::vector<std::string> names;
    names.reserve(kFunctions.size());
    for (const auto& entry : kFunctions) names.emplace_back(entry.first);
    const std::string hint = suggestion(function, names);
    fail(cat("unknown function ", quote(function),
             hint.empty() ? "; the functions are " + join(names, ", ") : hint));
  }
  const Op op = found->second;
  const Index listed = op == Op::length && at(")", 1) ? draft_.find_parameter(peek().text) : kNone;
  if (listed != kNone && draft_.program.signature[listed].is_list &&
      !is_numeric(draft_.program.signature[listed].type)) {
    take();
    take();
    return add_variable_node(draft_.length_of(listed, origin()), start);
  }
  Index node = expression();
  if ((op != Op::least && op != Op::greatest) || !at(",")) {
    expect(")");
    return add(op, {as_list(node)}, start);
  }
  while (accept(",")) node = add(op == Op::least ? Op::min : Op::max, {node, expression()}, start);
  expect(")");
  draft_.program.nodes[node].text = since(start);
  return node;
}

Index Parser::list() {
  const size_t start = mark();
  expect("[");
  SmallVector<Index, 3> items;
  while (!accept("]")) {
    items.push_back(list_item(items.empty()));
    if (!at("]") && !accept(",")) fail_expecting("\",\" or \"]\"");
  }
  if (items.size() > kLongestList) fail(cat("a list can have ", kLongestList, " items at most"));
  return draft_.add_node(
      {.op = Op::list, .operands = std::move(items), .text = since(start), .origin = origin()});
}

Index Parser::list_item(bool is_first) {
  const size_t start = mark();
  if (accept("..."))
    return add(Op::splice, {add_variable_node(add_unnamed(start, true), start)}, start);
  if (!accept("*")) return at("#") ? broadcast(false, is_first) : expression();
  return add(Op::splice, {at("#") ? broadcast(true, is_first) : as_list(expression())}, start);
}

Index Parser::broadcast(bool is_list, bool is_first) {
  const size_t start = mark();
  expect("#");
  const Index target = is_list ? as_list(expression()) : expression();
  const Index variable = add_unnamed(start, is_list);
  draft_.program.variables[variable].may_lose_sizes = is_list && is_first;
  draft_.program.variables[variable].constraints.push_back(
      {Constraint::Kind::broadcasts, {Span::point(target)}, since(start), origin()});
  return add_variable_node(variable, start);
}

Index Parser::shape() {
  in_shape_ = true;
  const Index node = list();
  in_shape_ = false;
  return node;
}

bool Parser::at_value() const {
  if (peek().kind != Token::Kind::name)
    return peek().kind == Token::Kind::number || at("(") || at("[") || at("-");
  if (is_keyword(peek().text) || at("contiguous")) return false;
  // A structure may follow a tensor's range, unless an argument has its name.
  return std::ranges::count(structure_words(), peek().text) == 0 || at(".", 1) ||
         draft_.find_parameter(peek().text) != kNone;
}

Span Parser::span() {
  const Index low = is_range_symbol(peek().text) ? kNone : expression();
  if (!is_range_symbol(peek().text)) return Span::point(low);
  const std::string_view symbol = take().text;
  const Index high = at_value() ? expression() : kNone;
  if (symbol.starts_with('<') && low == kNone) fail(cat("expected a number before ", symbol));
  if (symbol.ends_with('<') && high == kNone) fail_expecting("a number or a name");
  return {low, high, symbol.starts_with('<'), symbol.ends_with('<')};
}

Constraint Parser::alternatives() {
  Constraint constraint{.text = text(), .origin = origin()};
  do {
    constraint.options.push_back(span());
  } while (accept("|"));
  return constraint;
}

}  // namespace opfuzz::notation
