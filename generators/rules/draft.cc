#include "generators/rules/draft.h"

#include <algorithm>

namespace opfuzz::notation {
namespace {

// This also bounds how deep variables depend on each other.
constexpr size_t kMostVariables = 1024;

}  // namespace

Index Draft::add_node(Node node) {
  program.nodes.push_back(std::move(node));
  return static_cast<Index>(program.nodes.size() - 1);
}

Index Draft::add_variable(Variable variable) {
  if (usages.size() == kMostVariables) fail(variable.origin, "the rule has too many names");
  program.variables.push_back(std::move(variable));
  usages.emplace_back();
  return static_cast<Index>(usages.size() - 1);
}

Index Draft::find_parameter(std::string_view name) const {
  const auto found = std::ranges::find(program.signature, name, &Parameter::name);
  return found == program.signature.end() ? kNone
                                          : static_cast<Index>(found - program.signature.begin());
}

std::vector<std::string> Draft::parameter_names() const {
  std::vector<std::string> names;
  names.reserve(program.signature.size());
  for (const Parameter& parameter : program.signature) names.push_back(parameter.name);
  return names;
}

Index Draft::named(std::string_view name, Origin origin) {
  const auto found = std::ranges::find_if(program.variables, [&](const Variable& variable) {
    return variable.name == name && variable.kind != Variable::Kind::unnamed;
  });
  if (found != program.variables.end())
    return static_cast<Index>(found - program.variables.begin());

  const Index index = find_parameter(name);
  Variable variable{.name = std::string(name), .origin = origin};
  if (index == kNone || !is_numeric(program.signature[index].type)) {
    variable.is_positional = name.ends_with("_i");
    const Index own = add_variable(std::move(variable));
    usages[own].has_own_category = false;
    return own;
  }
  const Parameter& parameter = program.signature[index];
  variable.kind = Variable::Kind::argument;
  variable.parameter = index;
  variable.is_list = parameter.is_list;
  if (parameter.type == Type::boolean) variable.category = Category::boolean;
  if (parameter.type == Type::floating) variable.category = Category::floating;
  const Index argument = add_variable(std::move(variable));
  usages[argument].has_own_category = parameter.type != Type::scalar;
  return program.slots[index].variable = argument;
}

Index Draft::shape_of(Index parameter, Origin origin) {
  if (program.slots[parameter].variable != kNone) return program.slots[parameter].variable;
  const bool is_list = program.signature[parameter].is_list;
  const Index length = is_list ? length_of(parameter, origin) : kNone;
  const Index shape = add_variable({.name = cat(program.signature[parameter].name, ".shape"),
                                    .kind = Variable::Kind::shape,
                                    .origin = origin,
                                    .parameter = parameter,
                                    .is_list = true,
                                    .is_positional = is_list});
  usages[shape].tensor_list = length;
  return program.slots[parameter].variable = shape;
}

Index Draft::length_of(Index parameter, Origin origin) {
  Index& length = program.slots[parameter].length;
  if (length != kNone) return length;
  return length =
             add_variable({.name = cat("len(", program.signature[parameter].name, ")"),
                           .kind = Variable::Kind::length,
                           .origin = origin,
                           .counts_tensors = program.signature[parameter].type == Type::tensor});
}

}  // namespace opfuzz::notation
