#include "generators/case.h"

#include <algorithm>
#include <cstring>

#include "generators/text.h"

namespace opfuzz {
namespace {

Number advanced(const Number& start, double distance) {
  if (category(start) >= Category::floating) return as_complex(start) + distance;
  const auto* large = std::get_if<uint64_t>(&start);
  return (large != nullptr ? *large : static_cast<uint64_t>(as_integer(start))) +
         static_cast<uint64_t>(as_integer(distance));
}

bool identical_items(const Item& a, const Item& b) {
  const auto* x = std::get_if<Number>(&a);
  const auto* y = std::get_if<Number>(&b);
  return x != nullptr && y != nullptr ? identical(*x, *y) : a == b;
}

}  // namespace

void Tensor::append(const Number& value) {
  pattern.resize(pattern.size() + info(dtype).size, boost::container::default_init);
  store(dtype, value, pattern.data() + pattern.size() - info(dtype).size);
}

Array Tensor::distinct_elements() const {
  Array values(dtype, distinct_shape());
  if (values.bytes.empty()) return values;
  const size_t given = std::min(pattern.size(), values.bytes.size());
  std::memcpy(values.bytes.data(), pattern.data(), given);
  if (step == 0) {
    repeat_bytes(values.bytes.data(), given, values.bytes.size());
    return values;
  }
  const int64_t period = pattern_size();
  const int64_t total = values.count();
  for (int64_t i = period; i < total; ++i) {
    const int64_t laps = i / period;
    values.set(i, advanced(pattern_at(i % period), step * static_cast<double>(laps)));
  }
  return values;
}

Array Tensor::elements() const {
  return is_expanded() ? expanded(distinct_elements(), shape) : distinct_elements();
}

Tensor literal_tensor(const Array& values) {
  return {plain_view(values.dtype, values.shape), values.bytes};
}

bool Argument::operator==(const Argument& other) const {
  return name == other.name && is_list == other.is_list &&
         std::equal(items.begin(), items.end(), other.items.begin(), other.items.end(),
                    identical_items);
}

const Argument& Case::argument_of(size_t tensor_index) const {
  const auto found = std::ranges::find_if(arguments, [&](const Argument& argument) {
    return std::count(argument.items.begin(), argument.items.end(), Item(TensorId{tensor_index})) >
           0;
  });
  if (found == arguments.end()) throw std::logic_error("a tensor belongs to no argument");
  return *found;
}

std::string Case::tensor_name(size_t index) const {
  const Argument& argument = argument_of(index);
  if (!argument.is_list) return argument.name;
  const auto item = std::find(argument.items.begin(), argument.items.end(), Item(TensorId{index}));
  return cat(argument.name, "[", item - argument.items.begin(), "]");
}

int64_t Case::largest_tensor() const {
  int64_t largest = 0;
  for (const Tensor& tensor : tensors) largest = std::max(largest, tensor.count());
  return largest;
}

}  // namespace opfuzz
