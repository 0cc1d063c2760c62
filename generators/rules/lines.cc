// Reading the lines of a rule: descriptions of arguments, and conditions.
#include <algorithm>
#include <utility>

#include "generators/rules/parser.h"

namespace opfuzz::notation {
namespace {

constexpr DTypeSet dtypes_of(Category category) {
  DTypeSet set = 0;
  for (const DTypeInfo& type : kDTypes) set |= type.category == category ? set_of(type.dtype) : 0;
  return set;
}

constexpr auto kFamilies = std::to_array<std::pair<std::string_view, DTypeSet>>({
    {"float", dtypes_of(Category::floating)},
    {"int", dtypes_of(Category::integer)},
    {"complex", dtypes_of(Category::complex)},
    {"inexact", dtypes_of(Category::floating) | dtypes_of(Category::complex)},
    {"real", dtypes_of(Category::floating) | dtypes_of(Category::integer)},
    {"any", kAnyDType},
});

DTypeSet find_dtypes(std::string_view word) {
  for (const auto& [name, set] : kFamilies) {
    if (name == word) return set;
  }
  const auto dtype = find_dtype(word);
  return dtype ? set_of(*dtype) : 0;
}

DTypeSet read_dtype_word(Parser& parser) {
  const std::string_view word = parser.take().text;
  if (const DTypeSet set = find_dtypes(word); set != 0) return set;
  std::vector<std::string> names;
  names.reserve(kFamilies.size() + kDTypes.size());
  for (const auto& family : kFamilies) names.emplace_back(family.first);
  for (const DTypeInfo& type : kDTypes) names.emplace_back(type.name);
  const std::string hint = suggestion(word, names);
  parser.fail(cat("unknown dtype ", quote(word),
                  hint.empty() ? "; the dtypes are " + join(names, ", ") : hint));
}

void read_dtype(Parser& parser, Program& program, Description& description) {
  if (parser.at(".", 1)) {
    description.dtype_from = parser.tensor_parameter(parser.take().text);
    parser.take();
    description.real_part = parser.accept("real");
    if (!description.real_part && !parser.accept("dtype")) parser.fail_expecting("dtype or real");
    return;
  }
  const size_t start = parser.mark();
  DTypeSet allowed = 0;
  do {
    allowed |= read_dtype_word(parser);
  } while (parser.accept("|"));
  const std::string_view text = parser.since(start);
  int primes = 0;
  while (parser.accept("'")) ++primes;
  const auto found = std::ranges::find_if(program.dtypes, [&](const DTypeDraw& draw) {
    return draw.allowed == allowed && draw.primes == primes;
  });
  description.dtype = static_cast<Index>(found - program.dtypes.begin());
  if (found == program.dtypes.end()) program.dtypes.push_back({allowed, primes, text});
}

Structure read_structure(Parser& parser) {
  const std::string_view word = parser.take().text;
  const std::span<const std::string_view> words = structure_words();
  const auto found = std::ranges::find(words, word);
  if (found != words.end()) return static_cast<Structure>(found - words.begin());
  std::vector<std::string> names(words.begin() + 1, words.end());
  names.emplace_back("contiguous");
  const std::string hint = suggestion(word, names);
  parser.fail(cat("unknown structure ", quote(word),
                  hint.empty() ? "; the structures are " + join(names, ", ") : hint));
}

bool read_or_none(Parser& parser) {
  const bool or_none = parser.accept("or");
  if (or_none) parser.expect("none");
  parser.expect_end();
  return or_none;
}

bool is_none(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  return start != std::string_view::npos &&
         text.substr(start, text.find_last_not_of(' ') + 1 - start) == "none";
}

// Reads the line of one argument.
class ArgumentReader {
 public:
  ArgumentReader(Draft& draft, size_t line, Index index)
      : draft_(draft),
        program_(draft.program),
        line_(program_.lines[line]),
        origin_{line, 0},
        index_(index),
        parameter_(program_.signature[index]),
        slot_(program_.slots[index]) {}

  void read() {
    if (slot_.kind != Slot::Kind::by_type) fail(origin_, cat(name(), " is described twice"));
    if (line_.is_list && !parameter_.is_list) fail(origin_, cat(name(), " is not a list"));
    if (line_.texts.size() > kLongestList)
      fail(origin_, cat("a list can have ", kLongestList, " items at most"));
    if (!line_.is_list && is_none(line_.texts[0]) && parameter_.optional) {
      slot_.kind = Slot::Kind::none;
    } else if (is_numeric(parameter_.type)) {
      read_numbers();
    } else {
      read_items();
    }
  }

 private:
  const std::string& name() const { return parameter_.name; }

  void read_items() {
    const bool is_empty = parameter_.is_list && !line_.is_list && line_.texts[0] == "[]";
    const bool is_spelled = line_.is_list || is_empty;
    const size_t count = is_empty ? 0 : line_.texts.size();
    slot_.kind = is_spelled ? Slot::Kind::spelled : Slot::Kind::each;
    if (parameter_.is_list) draft_.length_of(index_, origin_);
    for (size_t i = 0; i < count; ++i) slot_.items.push_back(read_item(i));
    if (is_spelled) {
      const Index length = draft_.add_node({.constant = static_cast<double>(count)});
      program_.variables[slot_.length].constraints.push_back(
          {.options = {Span::point(length)}, .origin = origin_});
    } else if (!parameter_.optional_items) {
      slot_.may_be_none = slot_.items[0].may_be_none && parameter_.optional;
    }
    for (Description& item : slot_.items) item.may_be_none &= parameter_.optional_items;
  }

  Description read_item(size_t position) {
    const std::string_view text = line_.texts[position];
    Description description{.origin = {origin_.line, position}};
    const bool takes_words = parameter_.type == Type::text || parameter_.type == Type::device;
    if (is_none(text) && parameter_.optional_items) {
      description.is_none = true;
    } else if (takes_words) {
      read_word_item(text, description);
    } else if (is_none(text)) {
      fail(description.origin, cat(line_.is_list ? "an item of " : "", name(), " cannot be None"));
    } else if (parameter_.type == Type::absent) {
      fail(description.origin, cat(name(), " can only be none"));
    } else {
      Parser parser(draft_, text, description.origin, index_);
      const bool is_tensor = parameter_.type == Type::tensor;
      if (parser.peek().kind != Token::Kind::name) {
        parser.fail(cat(name(), is_tensor ? " is a tensor, so expected one such as float[n, 3]"
                                          : " is a dtype, so expected one such as float32"));
      }
      read_dtype(parser, program_, description);
      if (is_tensor) read_tensor(parser, description);
      if (!is_tensor && parser.at("[")) parser.fail(cat(name(), " is a dtype, not a tensor"));
      description.may_be_none = read_or_none(parser);
    }
    return description;
  }

  void read_word_item(std::string_view text, Description& description) const {
    Words read = read_words(text, description.origin);
    for (const std::string& word : read.words) {
      if (!parameter_.closed_words || std::ranges::count(parameter_.words, word) > 0) continue;
      const std::string hint = suggestion(word, parameter_.words);
      fail(description.origin,
           cat(name(), " cannot be ", quote(word),
               hint.empty() ? "; it is one of " + join(parameter_.words, ", ") : hint));
    }
    description.words = std::move(read.words);
    description.may_be_none = read.or_none;
  }

  void read_tensor(Parser& parser, Description& description) {
    if (line_.is_list) {
      description.shape =
          draft_.add_variable({.name = cat(name(), "[", description.origin.text, "].shape"),
                               .kind = Variable::Kind::shape,
                               .origin = description.origin,
                               .is_list = true});
    } else {
      description.shape = draft_.shape_of(index_, description.origin);
      if (parameter_.is_list) parser.enter_tensor_list(slot_.length);
    }
    if (parser.at("[")) {
      const Index sizes = parser.shape();
      std::vector<Constraint>& constraints = program_.variables[description.shape].constraints;
      constraints.insert(constraints.begin(), {.options = {Span::point(sizes)},
                                               .text = program_.nodes[sizes].text,
                                               .origin = description.origin});
    }
    const size_t start = parser.mark();
    bool has_range = false;
    while (parser.peek().kind == Token::Kind::name && !parser.at("or")) {
      if (parser.accept("contiguous")) {
        description.contiguous = true;
        continue;
      }
      if (parser.accept("in")) {
        if (std::exchange(has_range, true)) parser.fail("a tensor has one range at most");
        description.range = parser.span();
      } else if (std::exchange(description.structure, read_structure(parser)) != Structure::none) {
        parser.fail("a tensor has one structure at most");
      }
      description.domain_text = parser.since(start);
    }
  }

  void refuse_other_kinds(const Parser& parser) const {
    if (is_none(parser.text())) parser.fail(cat(name(), " cannot be None"));
    const bool has_dtype =
        find_dtypes(parser.peek().text) != 0 && draft_.find_parameter(parser.peek().text) == kNone;
    if (has_dtype || (parser.at(".", 1) && (parser.at("dtype", 2) || parser.at("real", 2)))) {
      parser.fail(cat(name(), parameter_.is_list ? " is a list of numbers" : " is a number",
                      ", but ", quote(parser.text()), " describes a tensor or a dtype"));
    }
  }

  Constraint read_alternatives(Parser& parser) {
    refuse_other_kinds(parser);
    Constraint constraint = parser.alternatives();
    for (const Span& span : constraint.options) {
      const Index alone = span.is_point() ? program_.nodes[span.low].variable : kNone;
      if (alone != kNone) draft_.usages[alone].stands_alone = true;
    }
    return constraint;
  }

  Index read_spelled_number(size_t position) {
    Parser parser(draft_, line_.texts[position], {origin_.line, position}, index_);
    if (parser.at("*") || parser.at("...") || parser.at("#")) {
      const Index item = parser.list_item(position == 0);
      parser.expect_end();
      return item;
    }
    Constraint constraint = read_alternatives(parser);
    parser.expect_end();
    if (constraint.is_equation()) return constraint.options[0].low;
    const Index item = parser.add_unnamed(0, false);
    program_.variables[item].name = cat(name(), "[", position, "]");
    program_.variables[item].category = program_.variables[slot_.variable].category;
    program_.variables[item].constraints.push_back(std::move(constraint));
    draft_.usages[item].has_own_category = draft_.usages[slot_.variable].has_own_category;
    draft_.usages[item].is_described = true;
    return parser.add_variable_node(item, 0);
  }

  void read_numbers() {
    slot_.kind = Slot::Kind::numbers;
    const Index variable = draft_.named(name(), origin_);
    draft_.usages[variable].is_described = true;
    Constraint constraint{.origin = origin_};
    if (line_.is_list) {
      Node list{.op = Op::list, .origin = origin_};
      for (size_t i = 0; i < line_.texts.size(); ++i)
        list.operands.push_back(read_spelled_number(i));
      constraint.options.push_back(Span::point(draft_.add_node(std::move(list))));
    } else {
      Parser parser(draft_, line_.texts[0], origin_, index_);
      constraint = read_alternatives(parser);
      slot_.may_be_none = read_or_none(parser) && parameter_.optional;
    }
    std::vector<Constraint>& constraints = program_.variables[variable].constraints;
    constraints.insert(constraints.begin(), std::move(constraint));
  }

  Draft& draft_;
  Program& program_;
  const RuleLine& line_;
  Origin origin_;
  Index index_;
  const Parameter& parameter_;
  Slot& slot_;
};

Constraint read_relation(Parser& parser) {
  if (parser.accept("in") || parser.accept("=") || parser.accept("=="))
    return parser.alternatives();
  Constraint constraint{.text = parser.text(), .origin = parser.origin()};
  Span& span = constraint.options.emplace_back();
  if (parser.accept("!=")) {
    constraint.kind = Constraint::Kind::differs;
    span = Span::point(parser.sum());
  } else if (parser.at(">=") || parser.at(">")) {
    span.low_is_open = parser.take().text == ">";
    span.low = parser.expression();
  } else if (parser.at("<=") || parser.at("<")) {
    span.high_is_open = parser.take().text == "<";
    span.high = parser.expression();
  } else {
    parser.fail_expecting("=, in or a comparison");
  }
  return constraint;
}

void read_condition(Draft& draft, std::string_view text, Origin origin) {
  Program& program = draft.program;
  Parser parser(draft, text, origin);
  const Index subject = parser.sum();
  const Index variable = program.nodes[subject].variable;
  const bool is_length = program.nodes[subject].op == Op::length;
  const Index named =
      is_length ? program.nodes[program.nodes[subject].operands[0]].variable : variable;
  if (named == kNone) {
    parser.fail(cat("a condition has one name on its left, and not ", program.nodes[subject].text,
                    "; say how to build the name, as in n = 8*k"));
  }
  Constraint constraint = read_relation(parser);
  parser.expect_end();
  // `n >= 1 and m >= 1` would otherwise compare n with a truth value.
  const Span& first = constraint.options[0];
  const Node* end = first.is_point() || std::max(first.low, first.high) == kNone
                        ? nullptr
                        : &program.nodes[std::max(first.low, first.high)];
  if (end != nullptr && end->op >= Op::equal)
    parser.fail(cat(quote(text), " is more than one condition; write a list of them"));
  if (is_length || program.variables[variable].kind == Variable::Kind::length) {
    draft.length_conditions.push_back({subject, std::move(constraint)});
  } else {
    program.variables[variable].constraints.push_back(std::move(constraint));
  }
}

// A tensor that others refer to is built by the rule, even if no line describes it.
void describe_as_any(Draft& draft, Index parameter, Origin origin) {
  Program& program = draft.program;
  Slot& slot = program.slots[parameter];
  if (slot.kind != Slot::Kind::by_type) return;
  slot.kind = Slot::Kind::each;
  slot.items.push_back({.origin = origin,
                        .dtype = static_cast<Index>(program.dtypes.size()),
                        .shape = draft.shape_of(parameter, origin)});
  program.dtypes.push_back({kAnyDType, -1, "any"});
}

void resolve_dtype(Draft& draft, Description& description) {
  const Program& program = draft.program;
  const Description* source = &description;
  for (size_t steps = 0; source->dtype == kNone; ++steps) {
    const Index from = source->dtype_from;
    const std::string& name = program.signature[from].name;
    if (steps > program.slots.size())
      fail(description.origin, cat(name, ".dtype depends on itself"));
    describe_as_any(draft, from, description.origin);
    const std::vector<Description>& items = program.slots[from].items;
    const auto tensor = std::ranges::find(items, false, &Description::is_none);
    if (tensor == items.end()) fail(description.origin, cat(name, " is none, and has no dtype"));
    source = &*tensor;
    description.real_part |= source->real_part;
  }
  description.dtype = source->dtype;
}

void resolve_references(Draft& draft) {
  Program& program = draft.program;
  for (size_t i = 0; i < program.slots.size(); ++i) {
    Slot& slot = program.slots[i];
    for (Description& description : slot.items) {
      if (description.dtype_from != kNone) resolve_dtype(draft, description);
    }
    if (program.signature[i].type != Type::tensor || slot.variable == kNone) continue;
    const Origin origin = program.variables[slot.variable].origin;
    describe_as_any(draft, static_cast<Index>(i), origin);
    if (slot.kind != Slot::Kind::each || slot.items[0].is_none)
      fail(origin, cat(program.signature[i].name, " is not one tensor, and has no shape"));
  }
}

}  // namespace

void read_lines(Draft& draft) {
  const std::vector<RuleLine>& lines = draft.program.lines;
  for (size_t i = 0; i < lines.size(); ++i) {
    const RuleLine& line = lines[i];
    if (!line.is_list && line.texts.size() != 1) fail({i, 0}, cat(line.key, " needs one text"));
    if (line.key == "where") {
      for (size_t j = 0; j < line.texts.size(); ++j) read_condition(draft, line.texts[j], {i, j});
      continue;
    }
    const std::string_view name = argument_name(line.key);
    const Index parameter = draft.find_parameter(name);
    if (parameter == kNone)
      fail({i, 0},
           cat("unknown argument ", quote(name), suggestion(name, draft.parameter_names())));
    ArgumentReader(draft, i, parameter).read();
  }
  resolve_references(draft);
}

}  // namespace opfuzz::notation
