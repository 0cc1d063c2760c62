#include "generators/rules/lexer.h"

#include <algorithm>

namespace opfuzz::notation {
namespace {

// This also bounds how deep a chain such as 1 + 1 + ... makes a tree.
constexpr size_t kMostTokens = 512;
constexpr std::string_view kBlanks = " \t\r\n";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
}

size_t number_length(std::string_view text) {
  const auto at = [&](size_t i) { return i < text.size() ? text[i] : '\0'; };
  const auto past_digits = [&](size_t i) {
    while (is_digit(at(i))) ++i;
    return i;
  };
  size_t end = past_digits(0);
  if (at(end) == '.' && at(end + 1) != '.') end = past_digits(end + 1);
  if (at(end) != 'e' && at(end) != 'E') return end;
  const size_t exponent = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
  return is_digit(at(exponent)) ? past_digits(exponent) : end;
}

Token first_token(std::string_view text, Origin origin) {
  if (is_digit(text[0]) || (text.size() > 1 && text[0] == '.' && is_digit(text[1])))
    return {Token::Kind::number, text.substr(0, number_length(text))};
  if (is_letter(text[0])) {
    const auto end =
        std::ranges::find_if(text, [](char c) { return !is_letter(c) && !is_digit(c); });
    return {Token::Kind::name, text.substr(0, end - text.begin())};
  }
  for (const std::string_view symbol :
       {"<..<", "<..", "..<", "...", "..", "<=", ">=", "==", "!="}) {
    if (text.starts_with(symbol)) return {Token::Kind::symbol, text.substr(0, symbol.size())};
  }
  if (std::string_view("+-*/%()[],:|#'.<>=").find(text[0]) == std::string_view::npos)
    fail(origin, cat("cannot read ", quote(text)));
  return {Token::Kind::symbol, text.substr(0, 1)};
}

std::string take_word(std::string_view& text, Origin origin) {
  if (!text.starts_with('\'')) {
    const std::string_view word = text.substr(0, text.find_first_of("| \t\r\n"));
    if (word.empty()) fail(origin, "expected a word; the empty one is ''");
    text.remove_prefix(word.size());
    return std::string(word);
  }
  std::string word;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '\'') {
      text.remove_prefix(i + 1);
      return word;
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    word += text[i];
  }
  fail(origin, cat("the quote in ", text, " is not closed"));
}

}  // namespace

Lexer::Lexer(std::string_view text, Origin origin) : text_(text), origin_(origin) {
  for (skip_blanks(text); !text.empty(); skip_blanks(text)) {
    if (tokens_.size() == kMostTokens) fail("the text is too long");
    tokens_.push_back(first_token(text, origin));
    text.remove_prefix(tokens_.back().text.size());
  }
  tokens_.push_back({Token::Kind::end, text});
}

Token Lexer::take() {
  const Token token = peek();
  if (!at_end()) ++next_;
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  ++next_;
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(quote(text));
}

void Lexer::expect_end() const {
  if (!at_end()) fail(cat("unexpected ", quote(peek().text), " in ", quote(text_)));
}

std::string_view Lexer::since(size_t mark) const {
  if (mark >= next_) return {};
  return {tokens_[mark].text.begin(), tokens_[next_ - 1].text.end()};
}

void Lexer::fail_expecting(std::string_view what) const {
  fail(cat("expected ", what,
           at_end() ? " at the end of " : cat(" before ", quote(peek().text), " in "),
           quote(text_)));
}

Words read_words(std::string_view text, Origin origin) {
  Words result;
  while (true) {
    skip_blanks(text);
    result.words.push_back(take_word(text, origin));
    skip_blanks(text);
    if (!text.starts_with('|')) break;
    text.remove_prefix(1);
  }
  if (text.empty()) return result;
  const std::string_view rest = text;
  for (const std::string_view word : {"or", "none"}) {
    if (!text.starts_with(word)) break;
    text.remove_prefix(word.size());
    skip_blanks(text);
    result.or_none = word == "none";
  }
  if (!result.or_none || !text.empty())
    fail(origin, cat("unexpected ", quote(rest), "; put a word with spaces in single quotes"));
  return result;
}

}  // namespace opfuzz::notation
