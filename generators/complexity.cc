#include "generators/complexity.h"

#include <algorithm>

#include "generators/features.h"

namespace opfuzz {
namespace {

// 0, 1, -1, 2, -2 and so on; then fractions by their binary digits; then what is not finite.
int64_t real_cost(double value) {
  if (!std::isfinite(value)) return 1'000'000 + (value > 0 ? 0 : 1);
  const int64_t sign = std::signbit(value) ? 1 : 0;
  const double size = std::abs(value);
  if (size < 4096 && size == std::floor(size)) return 2 * static_cast<int64_t>(size) + sign;
  int exponent = 0;
  int64_t digits = 0;
  for (double rest = std::frexp(size, &exponent); rest != 0; ++digits)
    rest = 2 * rest - std::floor(2 * rest);
  return 10'000 + 100 * digits + int64_t{200} * std::abs(exponent) + sign;
}

int64_t number_cost(const Number& number) {
  const Complex z = as_complex(number);
  return real_cost(z.real()) + real_cost(z.imag());
}

int64_t values_cost(const Tensor& tensor) {
  int64_t cost = 0;
  if (element_count(tensor.distinct_shape()) <= kFewElements) {
    const Array values = tensor.distinct_elements();
    for (int64_t i = 0; i < values.count(); ++i) {
      // In a longer tensor, a run of equal values reads as one.
      if (values.count() <= 8)
        cost += number_cost(values.at(i));
      else if (i == 0 || !identical(values.at(i), values.at(i - 1)))
        cost += 1 + number_cost(values.at(i));
    }
    return cost;
  }
  for (int64_t i = 0; i < tensor.pattern_size(); ++i)
    cost += 10 + number_cost(tensor.pattern_at(i));
  return cost + real_cost(tensor.step);
}

int64_t argument_cost(const Argument& argument) {
  int64_t cost = 1;
  for (const Item& item : argument.items) {
    if (std::holds_alternative<None>(item)) continue;
    cost += 10;
    if (const auto* number = std::get_if<Number>(&item))
      cost += number_cost(*number) + (category(*number) == Category::complex ? 5 : 0);
    if (const auto* text = std::get_if<std::string>(&item))
      cost += static_cast<int64_t>(find_dtype(*text).value_or(DType::float32));
  }
  return cost;
}

int64_t layout_cost(const Layout& layout) {
  int64_t cost = (layout.step - 1) + layout.offset + 8 * (layout.unit_stride + 1) +
                 (layout.conj ? 1 : 0) + (layout.neg ? 2 : 0);
  for (const int64_t depth : layout.depth) cost += 1 + std::abs(depth);
  for (const int64_t padding : layout.padding) cost += 2 + padding;
  return cost;
}

int64_t layout_cost(const View& view) {
  if (view.is_plain()) return 0;
  int64_t cost =
      view.offset + (view.conj ? 1 : 0) + (view.neg ? 2 : 0) + (view.is_expanded() ? 1000 : 0);
  for (const int64_t stride : view.strides) cost += stride;
  return cost;
}

// Whether a valid call may need this oddity, or whether 0 is simply an argument's least value.
bool is_ordinary(const Case& input, const Feature& feature) {
  if (feature.oddity == Oddity::empty) {
    return std::ranges::any_of(input.arguments, [&](const Argument& argument) {
      return argument.name == feature.subject && argument.items.empty();
    });
  }
  return feature.oddity == Oddity::broadcast || feature.oddity == Oddity::mixed_dtypes ||
         feature.oddity == Oddity::zero || feature.oddity == Oddity::negative ||
         feature.oddity == Oddity::huge;
}

}  // namespace

Complexity complexity(const Case& input, const Signature& signature) {
  Complexity total;
  total.oddities = std::ranges::count_if(features_of(input),
                                         [&](const Feature& f) { return !is_ordinary(input, f); });
  for (const Tensor& tensor : input.tensors) {
    Dims sizes = tensor.shape;
    std::replace(sizes.begin(), sizes.end(), int64_t{0}, int64_t{1});
    total.elements += std::min<int64_t>(element_count(sizes), int64_t{1} << 40);
    total.dimensions += std::ssize(sizes) + std::count(tensor.shape.begin(), tensor.shape.end(), 0);
    total.dtypes += static_cast<int64_t>(tensor.dtype);
    total.layouts += layout_cost(tensor);
    total.values += values_cost(tensor);
  }
  for (size_t i = 0; i < input.arguments.size(); ++i) {
    if (input.arguments[i] != signature[i].default_value)
      total.arguments += argument_cost(input.arguments[i]);
  }
  total.dtypes += static_cast<int64_t>(input.destination.dtype.value_or(DType::float32));
  total.layouts += layout_cost(input.destination.layout);
  total.settings =
      (input.poison ? 1 : 0) + (input.refusals ? 1 : 0) + (input.seed != 0 ? 1 : 0) + input.threads;
  return total;
}

}  // namespace opfuzz
