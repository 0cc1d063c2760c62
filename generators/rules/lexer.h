// The tokens of one text of a rule.
#pragma once

#include "generators/rules/program.h"

namespace opfuzz::notation {

struct Token {
  enum class Kind : uint8_t { end, name, number, symbol };
  Kind kind;
  std::string_view text;
};

class Lexer {
 public:
  // Throws RuleError, as do `expect` and the two that fail.
  Lexer(std::string_view text, Origin origin);

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool at(std::string_view text, size_t ahead = 0) const { return peek(ahead).text == text; }
  bool at_end() const { return peek().kind == Token::Kind::end; }
  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  void expect_end() const;

  size_t mark() const { return next_; }
  // The text of the tokens taken since `mark`.
  std::string_view since(size_t mark) const;
  std::string_view text() const { return text_; }
  Origin origin() const { return origin_; }

  [[noreturn]] void fail(const std::string& problem) const { notation::fail(origin_, problem); }
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  std::string_view text_;
  Origin origin_;
  SmallVector<Token, 32> tokens_;
  size_t next_ = 0;
};

// The alternatives in `sum|mean|'two words'`. A backslash escapes a quote.
struct Words {
  std::vector<std::string> words;
  bool or_none = false;
};
Words read_words(std::string_view text, Origin origin);

}  // namespace opfuzz::notation
