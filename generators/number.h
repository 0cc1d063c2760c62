// One scalar of any kind.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <variant>

namespace opfuzz {

using Complex = std::complex<double>;

// uint64_t is used only for values past the range of int64_t.
using Number = std::variant<bool, int64_t, uint64_t, double, Complex>;

// The kinds of number, in the order of safe casts.
enum class Category : uint8_t { boolean, integer, floating, complex };

Category category(const Number& number);
Complex as_complex(const Number& number);
inline double as_real(const Number& number) { return as_complex(number).real(); }
// Truncates, and saturates where the value does not fit. NaN gives 0.
int64_t as_integer(const Number& number);

inline bool is_finite(Complex z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }
inline bool is_nan(Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); }
// The larger of the parts' magnitudes, which cannot overflow.
inline double magnitude(Complex z) { return std::fmax(std::abs(z.real()), std::abs(z.imag())); }

// Equal in kind and value, where NaN equals NaN and the two zeros differ.
bool identical(const Number& a, const Number& b);

// The shortest text that reads back as `value`: "1.0", "1e-07", "nan", "-inf".
std::string float_text(double value);
std::string to_text(const Number& number);

}  // namespace opfuzz
