// A user's word for operators: "add", "aten::add.Tensor", "gelu.default", "mylib::*".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opfuzz {

class Pattern {
 public:
  // A word with no namespace is taken to be in `space`.
  Pattern(const std::string& word, std::string_view space);

  // `name` is an overload's.
  bool matches(const std::string& name) const;
  // What every name that matches starts with, but for in-place operators such as `__iand__`.
  std::string_view start() const;

 private:
  enum class Overloads : uint8_t { all, named, unnamed };

  std::string text_;
  Overloads overloads_ = Overloads::all;
};

// `name` as one who wrote `word` would write it: with an overload and a namespace only if that has.
std::string spelt_like(const std::string& word, const std::string& name);

}  // namespace opfuzz
