#include "generators/dtype.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "generators/text.h"

namespace opfuzz {
namespace {

template <class T>
T read(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class T>
void write(T value, std::byte* element) {
  std::memcpy(element, &value, sizeof value);
}

uint16_t to_bfloat16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

double load_real(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::float32: return read<float>(element);
    case DType::float16: return static_cast<float>(read<_Float16>(element));
    case DType::bfloat16: return std::bit_cast<float>(uint32_t{read<uint16_t>(element)} << 16);
    default: return read<double>(element);
  }
}

// Narrow floats round through float32, as PyTorch's do.
void store_real(DType dtype, double value, std::byte* element) {
  switch (dtype) {
    case DType::float32: return write(static_cast<float>(value), element);
    case DType::float16: return write(static_cast<_Float16>(static_cast<float>(value)), element);
    case DType::bfloat16: return write(to_bfloat16(static_cast<float>(value)), element);
    default: return write(value, element);
  }
}

double shortest_real(DType dtype, double value) {
  if (!std::isfinite(value)) return value;
  // A whole number reads better in full: 65504, not 65500.
  if (std::abs(value) < 1e6 && value == std::floor(value)) return value;
  for (int digits = 1; digits < 10; ++digits) {
    std::array<char, 32> text{};
    const auto end = std::to_chars(text.data(), text.data() + text.size(), value,
                                   std::chars_format::general, digits);
    double candidate = 0;
    std::from_chars(text.data(), end.ptr, candidate);
    if (std::abs(candidate) > info(dtype).highest) continue;
    if (as_real(rounded(dtype, candidate)) == value) return candidate;
  }
  return value;
}

}  // namespace

DType real_dtype(DType dtype) {
  switch (dtype) {
    case DType::complex32: return DType::float16;
    case DType::complex64: return DType::float32;
    case DType::complex128: return DType::float64;
    default: return dtype;
  }
}

DType widest(DType dtype) {
  if (!is_inexact(dtype)) return dtype;
  return is_complex(dtype) ? DType::complex128 : DType::float64;
}

std::optional<DType> find_dtype(std::string_view name) {
  for (const DTypeInfo& entry : kDTypes) {
    if (entry.name == name) return entry.dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, DType>, 9> kNicknames{{
      {"float", DType::float32},
      {"double", DType::float64},
      {"half", DType::float16},
      {"long", DType::int64},
      {"int", DType::int32},
      {"short", DType::int16},
      {"cfloat", DType::complex64},
      {"cdouble", DType::complex128},
      {"chalf", DType::complex32},
  }};
  if (name.starts_with("torch.")) name.remove_prefix(6);
  if (const auto dtype = find_dtype(name)) return *dtype;
  for (const auto& [nickname, dtype] : kNicknames) {
    if (nickname == name) return dtype;
  }
  std::vector<std::string> names;
  names.reserve(kDTypes.size());
  for (const DTypeInfo& entry : kDTypes) names.emplace_back(entry.name);
  const std::string hint = suggestion(name, names);
  throw InputError(cat("unknown dtype ", quote(name),
                       hint.empty() ? "; the dtypes are " + join(names, ", ") : hint));
}

Number load(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::boolean: return read<uint8_t>(element) != 0;
    case DType::int8: return int64_t{read<int8_t>(element)};
    case DType::int16: return int64_t{read<int16_t>(element)};
    case DType::int32: return int64_t{read<int32_t>(element)};
    case DType::int64: return read<int64_t>(element);
    case DType::uint8: return int64_t{read<uint8_t>(element)};
    case DType::uint16: return int64_t{read<uint16_t>(element)};
    case DType::uint32: return int64_t{read<uint32_t>(element)};
    case DType::uint64: {
      const auto value = read<int64_t>(element);
      return value < 0 ? Number(static_cast<uint64_t>(value)) : Number(value);
    }
    default: break;
  }
  if (!is_complex(dtype)) return load_real(dtype, element);
  const DType part = real_dtype(dtype);
  return Complex(load_real(part, element), load_real(part, element + info(part).size));
}

void store(DType dtype, const Number& value, std::byte* element) {
  static_assert(std::endian::native == std::endian::little);
  switch (info(dtype).category) {
    case Category::boolean: return write<uint8_t>(as_complex(value) != 0.0 ? 1 : 0, element);
    case Category::integer: {
      const auto* large = std::get_if<uint64_t>(&value);
      const uint64_t bits = large != nullptr ? *large : static_cast<uint64_t>(as_integer(value));
      std::memcpy(element, &bits, info(dtype).size);
      return;
    }
    case Category::floating: return store_real(dtype, as_real(value), element);
    case Category::complex: {
      const DType part = real_dtype(dtype);
      const Complex z = as_complex(value);
      store_real(part, z.real(), element);
      store_real(part, z.imag(), element + info(part).size);
    }
  }
}

Number rounded(DType dtype, const Number& value) {
  std::array<std::byte, 16> element{};
  store(dtype, value, element.data());
  return load(dtype, element.data());
}

Number shortest(DType dtype, const Number& element) {
  if (!is_inexact(dtype)) return element;
  const Complex z = as_complex(element);
  const double real = shortest_real(real_dtype(dtype), z.real());
  if (!is_complex(dtype)) return real;
  return Complex(real, shortest_real(real_dtype(dtype), z.imag()));
}

}  // namespace opfuzz
