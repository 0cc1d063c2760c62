#include "fuzz/properties/hazards.h"

#include <algorithm>
#include <numbers>
#include <set>

namespace opfuzz {
namespace {

// The product of a modest case's sizes and magnitudes. So many steps take far less than a second.
constexpr double kModestWork = 1e7;

// How far the finite parts of `z` are from 1 in size, as a factor; 1 for zero.
double factor(Complex z) {
  const auto finite = [](double part) { return std::isfinite(part) ? part : 0; };
  const double size = magnitude({finite(z.real()), finite(z.imag())});
  return size != 0 ? std::max(size, 1 / size) : 1;
}

// Whether two of the indices can name one place. A negative index may be any other.
bool has_duplicates(const Array& indices) {
  if (indices.dtype == DType::boolean) return false;
  std::set<int64_t> seen;
  for (int64_t i = 0; i < indices.count(); ++i) {
    const int64_t index = as_integer(indices.at(i));
    if (!seen.insert(index).second) return true;
  }
  return !seen.empty() && *seen.begin() < 0 && *seen.rbegin() >= 0;
}

}  // namespace

Hazards::Hazards(const Operator& op, const Case& input) {
  for (size_t p = 0; p < op.signature.size(); ++p) {
    for_each_tensor(input.arguments[p], [&](size_t t) {
      const Array values = input.tensors[t].elements();
      if (op.signature[p].role == Role::index) {
        duplicate_indices = duplicate_indices || has_duplicates(values);
        return;
      }
      ++operands;
      terms_ = std::max(terms_, static_cast<double>(values.count()));
      for (int64_t i = 0; i < values.count(); ++i) add(values.at(i));
      largest_element_ = std::max(largest_element_, largest_finite(values));
    });
    if (op.signature[p].type != Type::scalar && op.signature[p].type != Type::floating) continue;
    for (const Item& item : input.arguments[p].items) {
      const auto* number = std::get_if<Number>(&item);
      if (number == nullptr || as_complex(*number) == 1.0) continue;
      ++operands;
      add(*number);
    }
  }
  for (const Argument& argument : input.arguments) {
    const double order = std::abs(norm_order(argument).value_or(0));
    if (order == 0 || !std::isfinite(order)) continue;
    takes_powers = true;
    // A norm raises differences to its order, and their sum to the inverse of that. In pairs, as
    // all else here is counted, those powers have half of these exponents.
    const double exponent = order > 2   ? order * (widest_exponent_ + std::numbers::ln2)
                            : order < 1 ? std::log(1 + terms_) / order
                                        : 0;
    widest_exponent_ = std::max(widest_exponent_, exponent / 2);
  }
}

void Hazards::add(const Number& number) {
  const Complex z = as_complex(number);
  non_finite = non_finite || !is_finite(z);
  const double exponent = std::min(std::log(factor(z)), 1000.0);
  widest_exponent_ = std::max(widest_exponent_, exponent);
  exponent_sum_ += exponent;
  if (category(number) < Category::floating) return;
  lowest_ = std::min(lowest_, z.real());
  highest_ = std::max(highest_, z.real());
}

bool Hazards::pair_may_overflow(DType dtype) const {
  return 2 * widest_exponent_ + std::log(terms_) > -std::log(info(dtype).smallest_normal);
}

bool Hazards::product_may_overflow(DType dtype) const {
  return pair_may_overflow(dtype) || exponent_sum_ > -std::log(info(dtype).smallest_normal);
}

bool Hazards::reaches_end_of(DType dtype) const {
  return widest_exponent_ > -std::log(info(dtype).smallest_normal);
}

bool Hazards::cast_is_undefined(DType dtype) const {
  return info(dtype).category == Category::integer &&
         (non_finite || lowest_ <= info(dtype).lowest - 1 || highest_ >= info(dtype).highest);
}

std::optional<double> norm_order(const Argument& argument) {
  constexpr auto kNames = std::to_array<std::string_view>({"p", "ord", "pow", "norm_type"});
  const auto* number = argument.get<Number>();
  if (number == nullptr || std::ranges::count(kNames, argument.name) == 0) return std::nullopt;
  return as_complex(*number).real();
}

bool is_hollow(const Case& input) {
  return std::ranges::any_of(input.tensors, [](const Tensor& t) { return t.count() == 0; });
}

bool is_modest(const Case& input) {
  double work = 1;
  for (const Tensor& tensor : input.tensors) {
    double largest = 1 + std::abs(tensor.step) * static_cast<double>(tensor.count());
    for (int64_t i = 0; i < tensor.pattern_size(); ++i)
      largest = std::max(largest, factor(as_complex(tensor.pattern_at(i))));
    work *= largest;
    for (const int64_t size : tensor.shape) work *= std::max(static_cast<double>(size), 1.0);
  }
  // One number may well be both sides of a matrix.
  for_each_number(input, [&](const Number& number) {
    work *= std::pow(factor(as_complex(number)), category(number) == Category::integer ? 2 : 1);
  });
  return std::max(work, std::pow(static_cast<double>(input.largest_tensor()), 2)) <= kModestWork;
}

}  // namespace opfuzz
