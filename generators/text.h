// Small string helpers shared by every layer.
#pragma once

#include <concepts>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace opfuzz {

// Wrong usage or bad input: the message names the cause, and the command exits 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void append_to(std::string& text, std::string_view part) { text += part; }
void append_to(std::string& text, std::integral auto number) { text += std::to_string(number); }

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  (append_to(text, parts), ...);
  return text;
}

template <class Range, class Show>
std::string join(const Range& items, std::string_view separator, Show show) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += cat(before, show(item));
    before = separator;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return cat(item); });
}

// A double-quoted literal that means `text` in both TOML and Python.
std::string quote(std::string_view text);

inline std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

// `text` with control characters replaced by spaces: safe in a comment or on a terminal.
std::string one_line(std::string_view text);

// "; did you mean X?" for the candidate nearest to `word`, or nothing when none is near.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

// Whether `name` matches a shell-style `pattern`.
bool glob_matches(const std::string& pattern, const std::string& name);

}  // namespace opfuzz
