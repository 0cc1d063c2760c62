#include "fuzz/learn/hints.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "generators/random.h"

namespace opfuzz {
namespace {

// The rest of a long message tends to list back ends or give advice.
constexpr size_t kLongestMessage = 300;
constexpr int64_t kLargestInteger = 1 << 20;

constexpr auto kDTypeWords = std::to_array<std::pair<std::string_view, DType>>({
    {"float", DType::float32},
    {"floating", DType::float32},
    {"fp32", DType::float32},
    {"double", DType::float64},
    {"long", DType::int64},
    {"integer", DType::int64},
    {"integral", DType::int64},
    {"int", DType::int32},
    {"boolean", DType::boolean},
    {"complex", DType::complex64},
    {"complexfloat", DType::complex64},
    {"complexdouble", DType::complex128},
    {"complexhalf", DType::complex32},
    {"half", DType::float16},
    {"fp16", DType::float16},
    {"bf16", DType::bfloat16},
    {"byte", DType::uint8},
    {"char", DType::int8},
    {"short", DType::int16},
});

constexpr auto kNumberWords = std::to_array<std::pair<std::string_view, int64_t>>({{"zero", 0},
                                                                                   {"scalar", 0},
                                                                                   {"one", 1},
                                                                                   {"single", 1},
                                                                                   {"vector", 1},
                                                                                   {"positive", 1},
                                                                                   {"two", 2},
                                                                                   {"matrix", 2},
                                                                                   {"matrices", 2},
                                                                                   {"even", 2},
                                                                                   {"three", 3},
                                                                                   {"four", 4}});

constexpr auto kRankWords = std::to_array<std::string_view>(
    {"dim", "rank", "D ", "-D", "-d ", "2D", "3D", "4D", "matri", "vector", "be [", "shape ["});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_capital(c) || (c >= 'a' && c <= 'z') || c == '_'; }
bool is_quote(char c) { return c == '\'' || c == '"' || c == '`'; }

size_t word_end(std::string_view text, size_t at) {
  while (at < text.size() && (is_letter(text[at]) || is_digit(text[at]))) ++at;
  return at;
}

// As C++ and Python spell dtypes: "Long", "kLong", "LongTensor", "int64", "int64_t".
std::optional<DType> dtype_named(std::string_view word) {
  if (word.size() > 1 && word[0] == 'k' && is_capital(word[1])) word.remove_prefix(1);
  for (const std::string_view affix : {"Tensor", "Type", "_t"}) {
    if (word.ends_with(affix)) word.remove_suffix(affix.size());
  }
  if (word.starts_with("CPU")) word.remove_prefix(3);
  std::array<char, 16> letters{};
  if (word.size() < 3 || word.size() > letters.size()) return std::nullopt;
  std::ranges::transform(word, letters.begin(),
                         [](char c) { return is_capital(c) ? static_cast<char>(c | ' ') : c; });
  const std::string_view lower(letters.data(), word.size());
  for (const auto& [name, dtype] : kDTypeWords) {
    if (name == lower) return dtype;
  }
  return find_dtype(lower);
}

class Reader {
 public:
  Reader(std::string_view message, const Signature& signature)
      : text_(message.substr(0, kLongestMessage)), signature_(signature) {}

  Hints read() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (is_letter(c)) {
        read_word();
      } else if (is_digit(c)) {
        read_number();
      } else {
        if ((c == ']' || c == ')') && shape_ && !shape_->empty()) hints_.shapes.push_back(*shape_);
        if (c != ',' && c != ' ') shape_.reset();
        if (c == '[' || c == '(') shape_.emplace();
        ++at_;
      }
    }
    if (!quoted_.empty()) hints_.words = std::move(quoted_);
    hints_.is_about_rank = std::ranges::any_of(kRankWords, [&](std::string_view word) {
      return text_.find(word) != std::string_view::npos;
    });
    return std::move(hints_);
  }

 private:
  void read_word() {
    const size_t start = std::exchange(at_, word_end(text_, at_));
    const std::string_view word = text_.substr(start, at_ - start);
    shape_.reset();
    if (const auto dtype = dtype_named(word)) hints_.dtypes.push_back(*dtype);
    for (const auto& [name, number] : kNumberWords) {
      if (name == word) hints_.integers.push_back(number);
    }
    const auto named = std::ranges::find(signature_, word, &Parameter::name);
    if (named != signature_.end()) {
      hints_.parameters.push_back(named - signature_.begin());
    } else if ((word == "input" || word == "Input") && !signature_.empty()) {
      hints_.parameters.push_back(0);
    }
    const bool is_quoted =
        start > 0 && at_ < text_.size() && is_quote(text_[start - 1]) && is_quote(text_[at_]);
    (is_quoted ? quoted_ : hints_.words).emplace_back(word);
  }

  void read_number() {
    const char* start = &text_[at_];
    const bool is_negative = at_ > 0 && text_[at_ - 1] == '-';
    double value = 0;
    const char* end = std::from_chars(start, text_.data() + text_.size(), value).ptr;
    at_ += std::max<size_t>(end - start, 1);
    hints_.reals.push_back(is_negative ? -value : value);
    if (value != std::floor(value) || value > kLargestInteger) return;
    hints_.integers.push_back(static_cast<int64_t>(hints_.reals.back()));
    if (shape_) shape_->push_back(static_cast<int64_t>(value));
  }

  std::string_view text_;
  const Signature& signature_;
  size_t at_ = 0;
  Hints hints_;
  std::vector<std::string> quoted_;
  std::optional<Dims> shape_;  // the numbers since an opening bracket
};

}  // namespace

Hints read_hints(std::string_view message, const Signature& signature) {
  return Reader(message, signature).read();
}

uint32_t cause_of(std::string_view message) {
  message = message.substr(0, std::min(message.find('\n'), kLongestMessage / 2));
  // What follows these words only repeats the arguments.
  for (const std::string_view echo : {"but got", ", got "})
    message = message.substr(0, message.find(echo));
  uint64_t hash = 0;
  for (size_t at = 0; at < message.size();) {
    if (!is_letter(message[at])) {
      ++at;
      continue;
    }
    const size_t start = std::exchange(at, word_end(message, at));
    const std::string_view word = message.substr(start, at - start);
    if (!dtype_named(word)) hash = hash * 31 + hash_text(word);
  }
  return static_cast<uint32_t>(hash >> 32) | 1;
}

}  // namespace opfuzz
