#include "generators/edit.h"

#include <algorithm>

namespace opfuzz {
namespace {

// Longer tensors are not turned into literals, which would make case files and repros huge.
constexpr int64_t kMostLiterals = 4096;

// Gives a tensor whose shape has changed a pattern that suits it.
void fit_pattern(Tensor& tensor) {
  const int64_t count = element_count(tensor.distinct_shape());
  if (tensor.pattern_size() >= count) {
    tensor.pattern.resize(count * info(tensor.dtype).size);
    tensor.step = 0;
  } else if (tensor.pattern.empty()) {
    tensor.append(1.0);
  }
}

// A tensor that was contiguous stays so; any other keeps its strides, as a slice would.
void keep_contiguity(const Tensor& before, Tensor& after) {
  if (before.has_usual_strides()) after.strides = contiguous_strides(after.shape);
}

}  // namespace

void tidy(Case& input) {
  std::vector<Tensor> kept;
  std::vector<int> first_use(input.tensors.size(), -1);
  for (Argument& argument : input.arguments) {
    for (Item& item : argument.items) {
      auto* id = std::get_if<TensorId>(&item);
      if (id == nullptr) continue;
      const int same_as = input.tensors[id->index].same_as;
      const size_t original = same_as >= 0 ? same_as : id->index;
      id->index = kept.size();
      kept.push_back(input.tensors[original]);
      kept.back().same_as = first_use[original];
      if (first_use[original] < 0) first_use[original] = static_cast<int>(id->index);
    }
  }
  input.tensors = std::move(kept);
}

Tensor relaid(const Tensor& tensor, const Layout& layout) {
  Tensor result = tensor;
  if (tensor.is_expanded() && tensor.pattern_size() + (tensor.step != 0 ? 1 : 0) > 1) {
    result.pattern = tensor.elements().bytes;
    result.step = 0;
  }
  static_cast<View&>(result) = layout.view(tensor.dtype, tensor.shape);
  return result;
}

Tensor retyped(const Tensor& tensor, DType dtype) {
  // A ramp is rounded element by element, so it may not survive as one.
  const Tensor& source =
      tensor.step != 0 && tensor.count() <= kMostLiterals ? spelt_out(tensor) : tensor;
  Tensor result = source;
  result.dtype = dtype;
  result.conj = tensor.conj && is_complex(dtype);
  result.neg = tensor.neg && is_inexact(dtype);
  result.pattern.clear();
  for (int64_t i = 0; i < source.pattern_size(); ++i) result.append(source.pattern_at(i));
  return result;
}

Tensor narrowed(const Tensor& tensor, size_t d, int64_t start, int64_t length) {
  Tensor result = tensor;
  result.shape[d] = length;
  keep_contiguity(tensor, result);
  const Dims distinct = tensor.distinct_shape();
  const bool is_constant = tensor.pattern_size() == 1 && tensor.step == 0;
  if (result.count() > kMostLiterals || is_constant || distinct[d] != tensor.shape[d]) {
    fit_pattern(result);
    return result;
  }
  View part = plain_view(tensor.dtype, distinct);
  part.offset = start * part.strides[d];
  part.shape[d] = length;
  Array values;
  gather(part, tensor.distinct_elements().bytes.data(), values);
  result.pattern = values.bytes;
  result.step = 0;
  return result;
}

Tensor without_dimension(const Tensor& tensor, size_t d) {
  Tensor result = tensor.shape[d] > 1 ? narrowed(tensor, d, 0, 1) : tensor;
  result.shape.erase(result.shape.begin() + static_cast<ptrdiff_t>(d));
  result.strides.erase(result.strides.begin() + static_cast<ptrdiff_t>(d));
  keep_contiguity(tensor, result);
  fit_pattern(result);
  return result;
}

Tensor reshaped(const Tensor& tensor, const Dims& shape) {
  Tensor result = tensor;
  static_cast<View&>(result) = plain_view(tensor.dtype, shape);
  fit_pattern(result);
  return result;
}

Tensor spelt_out(const Tensor& tensor) {
  Tensor result = tensor;
  result.pattern = tensor.distinct_elements().bytes;
  result.step = 0;
  return result;
}

Case with_dtype(Case input, DType from, DType to) {
  for (Tensor& tensor : input.tensors) {
    if (tensor.dtype == from) tensor = retyped(tensor, to);
  }
  for (Argument& argument : input.arguments) {
    const auto* text = argument.get<std::string>();
    if (text != nullptr && *text == info(from).name) argument.items[0] = std::string(info(to).name);
  }
  return input;
}

Case with_plain_layouts(Case input) {
  for (Tensor& tensor : input.tensors) {
    tensor = relaid(tensor, {});
    tensor.same_as = -1;
  }
  input.destination.layout = {};
  if (input.destination.kind == Destination::Kind::input)
    input.destination.kind = Destination::Kind::fitting;
  return input;
}

bool has_plain_layouts(const Case& input) {
  return input.destination.layout == Layout{} &&
         input.destination.kind != Destination::Kind::input &&
         std::ranges::all_of(input.tensors,
                             [](const Tensor& t) { return t.is_plain() && t.same_as < 0; });
}

}  // namespace opfuzz
