#include "ops/pattern.h"

#include "generators/text.h"
#include "ops/operator.h"

namespace opfuzz {
namespace {

constexpr std::string_view kDefault = ".default";

bool has_namespace(const std::string& word) { return word.find("::") != std::string::npos; }
bool has_overload(const std::string& word) { return word.find('.') != std::string::npos; }

}  // namespace

Pattern::Pattern(const std::string& word, std::string_view space)
    : text_(has_namespace(word) ? word : cat(space, "::", word)) {
  if (text_.ends_with(kDefault)) {
    text_.resize(text_.size() - kDefault.size());
    overloads_ = Overloads::unnamed;
  } else if (has_overload(text_)) {
    overloads_ = Overloads::named;
  } else {
    text_ = base_name(text_);
  }
}

bool Pattern::matches(const std::string& name) const {
  if (overloads_ == Overloads::all) return glob_matches(text_, base_name(name));
  return (overloads_ == Overloads::named || !has_overload(name)) && glob_matches(text_, name);
}

std::string_view Pattern::start() const {
  return std::string_view(text_).substr(0, text_.find_first_of("*?["));
}

std::string spelt_like(const std::string& word, const std::string& name) {
  std::string text = has_overload(word) ? name : base_name(name);
  if (has_overload(word) && !has_overload(name)) text += kDefault;
  return has_namespace(word) ? text : text.substr(namespace_of(text).size() + 2);
}

}  // namespace opfuzz
