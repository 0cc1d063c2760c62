#include "tests/unit/support/rule_text.h"

#include <map>

#include "generators/random.h"

namespace opfuzz {
namespace {

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + separator.size(), text.size()));
  }
  return parts;
}

Parameter parameter_of(const std::string& text) {
  static const std::map<std::string, Type> types{
      {"Tensor", Type::tensor},    {"int", Type::integer},   {"float", Type::floating},
      {"bool", Type::boolean},     {"Scalar", Type::scalar}, {"str", Type::text},
      {"ScalarType", Type::dtype}, {"Layout", Type::text},   {"Generator", Type::absent}};
  const std::string type = text.substr(0, text.find(' '));
  const size_t bracket = type.find('[');
  Parameter parameter{.name = text.substr(type.size() + 1),
                      .type = types.at(type.substr(0, type.find_first_of("?["))),
                      .optional = type.ends_with('?'),
                      .is_list = bracket != std::string::npos,
                      .optional_items = type.find("?[") != std::string::npos};
  if (parameter.is_list && type[bracket + 1] != ']') parameter.length = type[bracket + 1] - '0';
  if (type.starts_with("Layout")) {
    parameter.words = {"strided", "sparse"};
    parameter.closed_words = true;
  }
  return parameter;
}

}  // namespace

Signature signature_of(std::string_view schema) {
  Signature signature;
  for (const std::string& text : split(schema, ", ")) signature.push_back(parameter_of(text));
  return signature;
}

std::vector<RuleLine> lines_of(const std::vector<std::string>& lines) {
  std::vector<RuleLine> result;
  for (const std::string& line : lines) {
    const size_t colon = line.find(": ");
    const std::string text = line.substr(colon + 2);
    const bool is_list = text.starts_with('{');
    result.push_back({line.substr(0, colon),
                      is_list ? split(text.substr(1, text.size() - 2), "; ") : std::vector{text},
                      is_list});
  }
  return result;
}

RuledOperator::RuledOperator(std::string_view schema, const std::vector<std::string>& lines)
    : signature(signature_of(schema)), rule(std::make_shared<Rule>(lines_of(lines), signature)) {}

std::vector<Case> RuledOperator::cases(size_t count, const Scope& scope) const {
  const Generator generator("test::op", signature, scope, rule);
  Random random(1);
  std::vector<Case> all{generator.generate({})};
  ChoiceBytes bytes(generator.choice_count());
  while (all.size() < count) {
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.next());
    all.push_back(generator.generate(bytes));
  }
  return all;
}

}  // namespace opfuzz
