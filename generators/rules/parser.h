// Expressions, lists and ranges: from tokens to the nodes of a program.
#pragma once

#include "generators/rules/draft.h"
#include "generators/rules/lexer.h"

namespace opfuzz::notation {

class Parser : public Lexer {
 public:
  // `owner` is the parameter that the text describes, if any.
  Parser(Draft& draft, std::string_view text, Origin origin, Index owner = kNone);

  // From here on the text describes each tensor of the list with this length.
  void enter_tensor_list(Index length) { tensor_list_ = length; }

  Index expression();
  // An expression with no comparison, `and`, `or` or `if` outside its brackets.
  Index sum();
  // `[n, *batch]`, as a tensor's sizes.
  Index shape();
  // `n`, `*batch`, `#n` or `...`
  Index list_item(bool is_first);
  // `1..4`, `0<..` or a value.
  Span span();
  // Spans with `|` between them.
  Constraint alternatives();
  // The parameter before `.shape` or `.dtype`.
  Index tensor_parameter(std::string_view name) const;

  bool at_or_none() const { return at("or") && at("none", 1); }
  Index add_unnamed(size_t start, bool is_list);
  Index add_variable_node(Index variable, size_t start);

 private:
  Index add(Op op, std::initializer_list<Index> operands, size_t start);
  Index add_constant(double value, Category category, size_t start);
  Index as_list(Index node);

  Index disjunction();
  Index conjunction();
  Index negation();
  Index comparison();
  Index product();
  Index signed_term();
  Index subscripted();
  Index primary();
  Index number();
  Index name();
  Index call(std::string_view function, size_t start);
  Index list();
  Index broadcast(bool is_list, bool is_first);
  Index mention(Index variable, size_t start);
  bool at_value() const;

  Draft& draft_;
  Index owner_;
  Index tensor_list_ = kNone;
  bool in_shape_ = false;
  int depth_ = 0;
};

}  // namespace opfuzz::notation
