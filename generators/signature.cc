#include "generators/signature.h"

#include <algorithm>

#include "generators/text.h"

namespace opfuzz {
namespace {

bool fits(const Parameter& parameter, const Item& item) {
  const auto* number = std::get_if<Number>(&item);
  const auto* text = std::get_if<std::string>(&item);
  if (number != nullptr && std::holds_alternative<uint64_t>(*number)) return false;
  switch (parameter.type) {
    case Type::tensor: return std::holds_alternative<TensorId>(item);
    case Type::integer: return number != nullptr && category(*number) == Category::integer;
    case Type::boolean: return number != nullptr && category(*number) == Category::boolean;
    case Type::floating:
      return number != nullptr &&
             (category(*number) == Category::floating || category(*number) == Category::integer);
    case Type::scalar: return number != nullptr;
    case Type::text:
      return text != nullptr &&
             (!parameter.closed_words || std::ranges::count(parameter.words, *text) > 0);
    case Type::dtype: return text != nullptr && find_dtype(*text);
    case Type::device: return text != nullptr;
    case Type::absent: break;
  }
  return false;
}

std::string describe(const Parameter& parameter) {
  switch (parameter.type) {
    case Type::tensor: return "a tensor";
    case Type::integer: return "an integer";
    case Type::boolean: return "true or false";
    case Type::floating: return "a real number";
    case Type::scalar: return "a number";
    case Type::text:
      return parameter.closed_words ? "one of " + join(parameter.words, ", ") : "a string";
    case Type::dtype: return "the name of a dtype";
    case Type::device: return "the name of a device";
    case Type::absent: break;
  }
  return "{ none = true }";
}

}  // namespace

std::optional<std::string> type_error(const Parameter& parameter, const Argument& argument) {
  if (argument.is_none() && parameter.optional) return std::nullopt;
  const bool items_fit =
      std::all_of(argument.items.begin(), argument.items.end(), [&](const Item& item) {
        return fits(parameter, item) ||
               (parameter.optional_items && std::holds_alternative<None>(item));
      });
  if (items_fit && argument.is_list == parameter.is_list) return std::nullopt;
  return cat(parameter.name, " must be ", parameter.is_list ? "a list, each item " : "",
             describe(parameter));
}

}  // namespace opfuzz
