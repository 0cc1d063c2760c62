#include "ops/torch/schema.h"

#include <algorithm>

#include <ATen/core/dispatch/Dispatcher.h>

#include "generators/text.h"
#include "ops/torch/enums.h"
#include "ops/torch/methods.h"

namespace opfuzz {
namespace {

c10::TypePtr without_optional(const c10::TypePtr& type, bool& optional) {
  const auto wrapper = type->cast<c10::OptionalType>();
  optional = wrapper != nullptr;
  return optional ? wrapper->getElementType() : type;
}

void set_words(Parameter& parameter, std::span<const EnumWord> words) {
  parameter.type = Type::text;
  parameter.closed_words = true;
  for (const EnumWord& entry : words) parameter.words.emplace_back(entry.word);
}

void set_type(Parameter& parameter, c10::TypeKind kind) {
  using c10::TypeKind;
  switch (kind) {
    case TypeKind::TensorType: parameter.type = Type::tensor; break;
    case TypeKind::IntType:
    case TypeKind::SymIntType: parameter.type = Type::integer; break;
    case TypeKind::FloatType:
    case TypeKind::SymFloatType: parameter.type = Type::floating; break;
    case TypeKind::BoolType:
    case TypeKind::SymBoolType: parameter.type = Type::boolean; break;
    case TypeKind::NumberType: parameter.type = Type::scalar; break;
    case TypeKind::StringType: parameter.type = Type::text; break;
    case TypeKind::ScalarTypeType: parameter.type = Type::dtype; break;
    case TypeKind::DeviceObjType: parameter.type = Type::device; break;
    case TypeKind::LayoutType: set_words(parameter, kLayouts); break;
    case TypeKind::MemoryFormatType: set_words(parameter, kMemoryFormats); break;
    default: parameter.type = Type::absent;
  }
}

bool is_written(const c10::Argument& argument) {
  const c10::AliasInfo* alias = argument.alias_info();
  return alias != nullptr && (alias->isWrite() || std::ranges::any_of(alias->containedTypes(),
                                                                      &c10::AliasInfo::isWrite));
}

// The tag's name is missing from some releases' enumeration, so it is looked up at compile time.
template <class Tag>
bool may_alias_or_mutate(const c10::OperatorHandle& handle) {
  if constexpr (requires { Tag::maybe_aliasing_or_mutating; }) {
    return handle.hasTag(Tag::maybe_aliasing_or_mutating);
  } else {
    return handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
  }
}

}  // namespace

Item read_item(const c10::IValue& value, const Parameter& parameter) {
  if (value.isInt() && parameter.type == Type::dtype) {
    return std::string(info(from_torch(value.toScalarType()).value_or(DType::float32)).name);
  }
  if (value.isInt() && parameter.closed_words) {
    for (const std::string& word : parameter.words) {
      if (enum_value(word) == value.toInt()) return word;
    }
  }
  if (value.isBool()) return Number(value.toBool());
  if (value.isInt())
    return parameter.type == Type::floating ? Number(static_cast<double>(value.toInt()))
                                            : Number(value.toInt());
  if (value.isDouble()) return Number(value.toDouble());
  if (value.isComplexDouble()) return Number(Complex(value.toComplexDouble()));
  if (value.isString()) return value.toStringRef();
  if (value.isDevice()) return value.toDevice().str();
  return None();
}

Parameter read_parameter(const c10::Argument& argument) {
  Parameter parameter{.name = argument.name()};
  c10::TypePtr type = without_optional(argument.real_type(), parameter.optional);
  if (const auto list = type->cast<c10::ListType>()) {
    parameter.is_list = true;
    parameter.length = argument.N().value_or(0);
    type = without_optional(list->getElementType(), parameter.optional_items);
  }
  set_type(parameter, type->kind());
  parameter.viewed = argument.alias_info() != nullptr;
  if (const auto& value = argument.default_value()) {
    Argument& fallback =
        parameter.default_value.emplace(Argument{parameter.name, value->isList(), {}});
    if (value->isList()) {
      for (const c10::IValue& item : value->toListRef())
        fallback.items.push_back(read_item(item, parameter));
    } else {
      fallback.items.push_back(read_item(*value, parameter));
    }
    if (value->isString()) parameter.words = {value->toStringRef()};
  }
  return parameter;
}

std::vector<std::string> registered_names() {
  auto& dispatcher = c10::Dispatcher::singleton();
  std::vector<std::string> names;
  for (const c10::OperatorName& op : dispatcher.getAllOpNames()) {
    if (dispatcher.findSchema(op))
      names.push_back(op.overload_name.empty() ? op.name : cat(op.name, ".", op.overload_name));
  }
  std::ranges::sort(names);
  return names;
}

c10::OperatorHandle find_handle(const std::string& name) {
  const size_t dot = name.find('.');
  const std::string overload = dot == std::string::npos ? "" : name.substr(dot + 1);
  return c10::Dispatcher::singleton().findSchemaOrThrow(name.substr(0, dot).c_str(),
                                                        overload.c_str());
}

Overload read_overload(const std::string& name) {
  const c10::OperatorHandle handle = find_handle(name);
  const c10::FunctionSchema& schema = handle.schema();
  Overload overload{.name = name, .schema = c10::toString(schema)};
  for (const c10::Argument& argument : schema.arguments()) {
    const Parameter& parameter = overload.parameters.emplace_back(read_parameter(argument));
    overload.uses.push_back(
        {is_written(argument) && parameter.type == Type::tensor, argument.kwarg_only()});
    if (parameter.type == Type::absent && !parameter.optional) {
      overload.unsupported =
          cat("a case cannot hold an argument of type ", argument.real_type()->str());
    }
  }
  for (const c10::Argument& result : schema.returns()) {
    overload.result_names.push_back(result.name());
    if (is_written(result)) continue;
    ++overload.fresh_returns;
  }
  overload.has_method = find_method(name) != nullptr;
  overload.pointwise = handle.hasTag(at::Tag::pointwise);
  overload.seeded = handle.hasTag(at::Tag::nondeterministic_seeded);
  overload.nondeterministic = handle.hasTag(at::Tag::nondeterministic_bitwise);
  overload.inplace_view = handle.hasTag(at::Tag::inplace_view);
  overload.composite = handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
  overload.maybe_mutating = may_alias_or_mutate<at::Tag>(handle);
  return overload;
}

}  // namespace opfuzz
