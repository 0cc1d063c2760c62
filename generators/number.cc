#include "generators/number.h"

#include <array>
#include <charconv>
#include <limits>

#include "generators/text.h"

namespace opfuzz {
namespace {

bool identical_reals(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

Category category(const Number& number) {
  if (std::holds_alternative<bool>(number)) return Category::boolean;
  if (std::holds_alternative<double>(number)) return Category::floating;
  return std::holds_alternative<Complex>(number) ? Category::complex : Category::integer;
}

Complex as_complex(const Number& number) {
  return std::visit(
      []<class T>(T value) {
        if constexpr (std::is_same_v<T, Complex>) {
          return value;
        } else {
          return Complex(static_cast<double>(value));
        }
      },
      number);
}

int64_t as_integer(const Number& number) {
  if (const auto* value = std::get_if<int64_t>(&number)) return *value;
  const double real = as_real(number);
  if (std::isnan(real)) return 0;
  if (real >= 0x1p63) return std::numeric_limits<int64_t>::max();
  if (real <= -0x1p63) return std::numeric_limits<int64_t>::min();
  return static_cast<int64_t>(real);
}

bool identical(const Number& a, const Number& b) {
  if (a.index() != b.index()) return false;
  if (category(a) < Category::floating) return a == b;
  const Complex x = as_complex(a);
  const Complex y = as_complex(b);
  return identical_reals(x.real(), y.real()) && identical_reals(x.imag(), y.imag());
}

std::string float_text(double value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> digits{};
  const auto end = std::to_chars(digits.data(), digits.data() + digits.size(), value);
  std::string text(digits.data(), end.ptr);
  if (std::isfinite(value) && text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

std::string to_text(const Number& number) {
  if (const auto* value = std::get_if<bool>(&number)) return *value ? "true" : "false";
  if (const auto* value = std::get_if<int64_t>(&number)) return cat(*value);
  if (const auto* value = std::get_if<uint64_t>(&number)) return cat(*value);
  if (const auto* value = std::get_if<double>(&number)) return float_text(*value);
  const Complex z = as_complex(number);
  const std::string imaginary = float_text(z.imag());
  return cat(float_text(z.real()), imaginary.starts_with('-') ? "" : "+", imaginary, "j");
}

}  // namespace opfuzz
