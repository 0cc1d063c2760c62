#include "tests/unit/support/cases.h"

namespace opfuzz {

Tensor tensor_of(const Dims& shape, const std::vector<double>& pattern, DType dtype) {
  Tensor tensor{plain_view(dtype, shape), {}};
  for (const double value : pattern) tensor.append(value);
  return tensor;
}

Tensor ramp(const Dims& shape, DType dtype) {
  if (element_count(shape) == 0) return tensor_of(shape, {}, dtype);
  Tensor tensor = tensor_of(shape, {1}, dtype);
  tensor.step = tensor.count() > 1 ? 1 : 0;
  return tensor;
}

std::vector<double> reals(const Array& values) {
  std::vector<double> all;
  all.reserve(values.count());
  for (int64_t i = 0; i < values.count(); ++i) all.push_back(as_real(values.at(i)));
  return all;
}

Case case_of(std::vector<Tensor> tensors) {
  Case input{.op = "test::op", .tensors = std::move(tensors)};
  for (const Parameter& parameter : tensors_signature(input.tensors.size())) {
    input.arguments.push_back({parameter.name, false, {TensorId{input.arguments.size()}}});
  }
  return input;
}

Signature tensors_signature(size_t count) {
  Signature signature{{.name = "self"}, {.name = "other"}};
  signature.resize(count);
  return signature;
}

Argument integer_argument(const std::string& name, int64_t value) {
  return {name, false, {Number(value)}};
}

const Signature& wide_signature() {
  static const Signature signature{
      {.name = "self"},
      {.name = "other"},
      {.name = "weight", .optional = true},
      {.name = "tensors", .is_list = true},
      {.name = "indices", .role = Role::index, .is_list = true, .optional_items = true},
      {.name = "mask", .role = Role::mask},
      {.name = "dim",
       .type = Type::integer,
       .role = Role::dimension,
       .optional = true,
       .is_list = true},
      {.name = "stride",
       .type = Type::integer,
       .role = Role::positive,
       .is_list = true,
       .length = 2},
      {.name = "size", .type = Type::integer, .role = Role::shape, .is_list = true},
      {.name = "count", .type = Type::integer, .default_value = integer_argument("count", 11)},
      {.name = "eps", .type = Type::floating},
      {.name = "scales", .type = Type::floating, .optional = true, .is_list = true},
      {.name = "keepdim", .type = Type::boolean},
      {.name = "alpha", .type = Type::scalar},
      {.name = "mode", .type = Type::text, .words = {"sum", "mean", "max"}, .closed_words = true},
      {.name = "dtype", .type = Type::dtype, .optional = true},
      {.name = "device", .type = Type::device, .optional = true},
      {.name = "generator", .type = Type::absent, .optional = true},
  };
  return signature;
}

testing::AssertionResult is_refused(const std::function<void()>& action, std::string_view start,
                                    std::string_view words) {
  try {
    action();
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    const bool fits = message.starts_with(start) && message.find(words) != std::string_view::npos;
    return testing::AssertionResult(fits) << "the message is: " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace opfuzz
