#include "ops/rules/chain_notation.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <functional>

#include "generators/text.h"

namespace opfuzz {
namespace {

using Kind = ChainSource::Kind;

// The parser recurses on brackets.
constexpr size_t kLongestText = 400;

// A source, and what is known of its value before any call. A result's type is not.
struct Typed {
  ChainSource source;
  std::optional<Type> type;
  std::optional<bool> is_list;
};

Typed constant(Item value, std::optional<Type> type) {
  return {{.constant = std::move(value)}, type, type ? std::optional(false) : std::nullopt};
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

class Parser {
 public:
  Parser(std::string_view text, const Description& producer)
      : text_(text), rest_(text), producer_(producer) {
    if (text.size() > kLongestText) throw InputError("the text is too long");
  }

  Typed expression() {
    if (!take_word("like")) return postfix();
    const Typed model = postfix();
    if (model.type.value_or(Type::tensor) != Type::tensor) fail("only a tensor can follow like");
    return {applied(Kind::like, model.source), Type::tensor, model.is_list};
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail_here(quote(token));
  }

  void expect_end() {
    skip_spaces();
    if (!rest_.empty()) fail_here("the end");
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError(cat("in ", quote(text_), ": ", problem));
  }

  [[noreturn]] void fail_here(const std::string& expected) const {
    fail(cat("expected ", expected, rest_.empty() ? " at the end" : " before " + quote(rest_)));
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  }

  std::string_view next_word() {
    skip_spaces();
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_word_character)};
  }

  bool take_word(std::string_view word) { return next_word() == word && take(word); }

  std::optional<int64_t> integer() {
    skip_spaces();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::optional<Typed> number() {
    const std::string text(rest_);
    const std::optional<int64_t> whole = integer();
    if (!whole) return std::nullopt;
    if (rest_.find_first_of(".eE") != 0) return constant(Number(*whole), Type::integer);
    char* end = nullptr;
    const double real = std::strtod(text.c_str(), &end);
    rest_ = text_.substr(text_.size() - text.size() + (end - text.c_str()));
    return constant(Number(real), Type::floating);
  }

  // After the opening bracket.
  ChainSource items(bool are_sizes) {
    ChainSource list{.kind = Kind::list};
    while (!take("]")) {
      if (!list.parts.empty() && !take(",")) fail_here("\",\" or \"]\"");
      if (are_sizes && take_word("_")) {
        list.parts.push_back({.kind = Kind::drawn_size});
        continue;
      }
      const bool is_spread = take("*");
      const Typed item = expression();
      if (item.is_list.value_or(is_spread) != is_spread)
        fail(is_spread ? "only a list can follow *" : "a list inside a list needs * before it");
      if (are_sizes && item.type.value_or(Type::integer) != Type::integer)
        fail("a size must be an integer");
      list.parts.push_back(item.source);
    }
    return list;
  }

  Typed numbered_result() {
    expect("[");
    const std::optional<int64_t> place = integer();
    if (!place) fail_here("the number of a result");
    expect("]");
    return result(*place);
  }

  Typed result(int64_t place) const {
    const auto source = result_source(producer_, static_cast<size_t>(place));
    if (!source) fail(cat(producer_.name, " has no result ", place, "; they count from 0"));
    return {*source, std::nullopt, std::nullopt};
  }

  Typed named(const std::string& name) {
    std::vector<std::string> names;
    for (const Parameter& parameter : producer_.signature) {
      if (parameter.name == name)
        return {{.kind = Kind::argument, .index = std::ssize(names)},
                parameter.type,
                parameter.is_list};
      names.push_back(parameter.name);
    }
    const std::vector<std::string>& results = producer_.result_names;
    if (const auto found = std::ranges::find(results, name); found != results.end())
      return result(found - results.begin());
    if (name == "result") return result(0);
    if (name == "results") return numbered_result();
    if (name == "none") return constant(None(), std::nullopt);
    if (name == "true" || name == "false") return constant(Number(name == "true"), Type::boolean);
    if (find_dtype(name)) return constant(name, Type::dtype);
    std::ranges::copy_if(results, std::back_inserter(names), std::not_fn(&std::string::empty));
    names.insert(names.end(), {"result", "results"});
    const std::string hint = suggestion(name, names);
    fail(cat(producer_.name, " has no argument or result ", quote(name),
             hint.empty() ? "; it has " + join(names, ", ") : hint));
  }

  Typed primary() {
    if (take("[")) return {items(false), std::nullopt, true};
    if (std::optional<Typed> value = number()) return *value;
    const std::string name(next_word());
    if (name.empty()) fail_here("a name, a number or a list");
    take(name);
    return named(name);
  }

  Typed attribute(const Typed& tensor) {
    if (tensor.type.value_or(Type::tensor) != Type::tensor || tensor.is_list.value_or(false))
      fail("only a tensor has a shape and a dtype");
    if (take_word("shape")) return {applied(Kind::shape, tensor.source), Type::integer, true};
    if (take_word("dtype")) return {applied(Kind::dtype, tensor.source), Type::dtype, false};
    fail_here("shape or dtype");
  }

  // After the opening bracket.
  Typed subscript(const Typed& list) {
    if (!list.is_list.value_or(true))
      fail("only a list has items; a tensor's sizes are its .shape");
    const std::optional<int64_t> first = integer();
    const bool is_slice = take(":");
    if (!first && !is_slice) fail_here("an integer");
    ChainSource part = applied(is_slice ? Kind::slice : Kind::item, list.source, first.value_or(0));
    if (is_slice) part.end = integer().value_or(part.end);
    expect("]");
    return {part, list.type, is_slice};
  }

  Typed postfix() {
    Typed value = primary();
    while (true) {
      if (take(".")) {
        value = attribute(value);
      } else if (!take("[")) {
        return value;
      } else if (value.type == Type::dtype) {
        value = {{.kind = Kind::fresh, .parts = {value.source, items(true)}}, Type::tensor, false};
      } else {
        value = subscript(value);
      }
    }
  }

  std::string_view text_;
  std::string_view rest_;
  const Description& producer_;
};

std::string describe(std::optional<Type> type, bool is_list) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"tensor", "integer", "real number", "flag", "number",
                                       "string", "dtype", "device", "handle"});
  if (!type) return is_list ? "a list" : "one value";
  const std::string_view word = kWords[static_cast<size_t>(*type)];
  return is_list ? cat("a list of ", word, "s") : cat(*type == Type::integer ? "an " : "a ", word);
}

bool converts(Type from, Type to) {
  const auto is_number = [](Type type) { return type >= Type::integer && type <= Type::scalar; };
  if (from == Type::scalar || to == Type::scalar) return is_number(from) && is_number(to);
  return from == to || (from == Type::integer && to == Type::floating);
}

// A string argument takes one of its own words as it stands.
bool is_word_for(const Parameter& parameter, const std::string& text, const Description& producer) {
  if (parameter.type != Type::text) return false;
  if (std::ranges::count(producer.signature, text, &Parameter::name) > 0) return false;
  return std::ranges::count(parameter.words, text) > 0 ||
         (!parameter.closed_words && text != "none");
}

}  // namespace

std::optional<ChainSource> result_source(const Description& producer, size_t place) {
  const bool returns_its_own = producer.variants.at(0).form == Form::functional;
  const size_t returned = returns_its_own ? producer.result_names.size() : 0;
  if (place < returned)
    return ChainSource{.kind = Kind::result, .index = static_cast<int64_t>(place)};
  const std::vector<size_t>& written = producer.variants[0].written;
  if (returned > 0 || place >= written.size()) return std::nullopt;
  return ChainSource{.kind = Kind::argument, .index = static_cast<int64_t>(written[place])};
}

ChainSource applied(Kind kind, ChainSource operand, int64_t index) {
  return {.kind = kind, .parts = {std::move(operand)}, .index = index};
}

ChainSource parse_link(const std::string& text, const Description& producer,
                       const Parameter& parameter, bool is_item) {
  const bool is_list = parameter.is_list && !is_item;
  if (!is_list && is_word_for(parameter, text, producer)) return {.constant = text};
  Parser parser(text, producer);
  const Typed value = parser.expression();
  parser.expect_end();
  const bool is_none = value.source.kind == Kind::constant && !value.type;
  if (is_none && !(is_item ? parameter.optional_items : parameter.optional))
    throw InputError(cat(parameter.name, " cannot be none"));
  if (value.is_list.value_or(is_list) != is_list ||
      !converts(value.type.value_or(parameter.type), parameter.type)) {
    throw InputError(cat(is_item ? "an item of " : "", parameter.name, " is ",
                         describe(parameter.type, is_list), ", but ", quote(text), " is ",
                         describe(value.type, value.is_list.value_or(false))));
  }
  return value.source;
}

std::pair<ChainSource, ChainSource> parse_condition(const std::string& text,
                                                    const Description& producer) {
  Parser parser(text, producer);
  const Typed left = parser.expression();
  parser.expect("=");
  parser.take("=");
  const Typed right = parser.expression();
  parser.expect_end();
  if (left.type == Type::tensor && right.type == Type::tensor)
    throw InputError(cat("in ", quote(text), ": tensors cannot be compared; their shapes can"));
  return {left.source, right.source};
}

}  // namespace opfuzz
