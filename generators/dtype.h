// Element types, and reading and writing one element.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "generators/number.h"

namespace opfuzz {

// From the simplest to the rarest: shrinking moves towards the front.
enum class DType : uint8_t {
  float32,
  float64,
  int64,
  int32,
  boolean,
  complex64,
  complex128,
  float16,
  bfloat16,
  uint8,
  int8,
  int16,
  complex32,
  uint16,
  uint32,
  uint64,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  size_t size;
  Category category;
  double lowest;
  double highest;
  double epsilon = 0;
  double smallest_normal = 0;
};

inline constexpr std::array<DTypeInfo, 16> kDTypes{{
    {DType::float32, "float32", 4, Category::floating, -0x1.fffffep127, 0x1.fffffep127, 0x1p-23,
     0x1p-126},
    {DType::float64, "float64", 8, Category::floating, -0x1.fffffffffffffp1023,
     0x1.fffffffffffffp1023, 0x1p-52, 0x1p-1022},
    {DType::int64, "int64", 8, Category::integer, -0x1p63, 0x1p63},
    {DType::int32, "int32", 4, Category::integer, -0x1p31, 0x1p31 - 1},
    {DType::boolean, "bool", 1, Category::boolean, 0, 1},
    {DType::complex64, "complex64", 8, Category::complex, -0x1.fffffep127, 0x1.fffffep127, 0x1p-23,
     0x1p-126},
    {DType::complex128, "complex128", 16, Category::complex, -0x1.fffffffffffffp1023,
     0x1.fffffffffffffp1023, 0x1p-52, 0x1p-1022},
    {DType::float16, "float16", 2, Category::floating, -65504, 65504, 0x1p-10, 0x1p-14},
    {DType::bfloat16, "bfloat16", 2, Category::floating, -0x1.fep127, 0x1.fep127, 0x1p-7, 0x1p-126},
    {DType::uint8, "uint8", 1, Category::integer, 0, 255},
    {DType::int8, "int8", 1, Category::integer, -128, 127},
    {DType::int16, "int16", 2, Category::integer, -32768, 32767},
    {DType::complex32, "complex32", 4, Category::complex, -65504, 65504, 0x1p-10, 0x1p-14},
    {DType::uint16, "uint16", 2, Category::integer, 0, 65535},
    {DType::uint32, "uint32", 4, Category::integer, 0, 0x1p32 - 1},
    {DType::uint64, "uint64", 8, Category::integer, 0, 0x1p64},
}};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr bool is_inexact(DType dtype) { return info(dtype).category >= Category::floating; }
constexpr bool is_complex(DType dtype) { return info(dtype).category == Category::complex; }
// A cast is safe unless it drops to a lower kind of number, as from float to integer.
constexpr bool casts_safely(DType from, DType to) {
  return info(from).category <= info(to).category;
}

// The dtype of a complex dtype's parts; any other dtype itself.
DType real_dtype(DType dtype);
// float64 or complex128 for an inexact dtype; any other dtype itself.
DType widest(DType dtype);

std::optional<DType> find_dtype(std::string_view name);
// Also takes "float", "double", "half" and the like. Throws InputError, with a suggestion.
DType parse_dtype(std::string_view name);

Number load(DType dtype, const std::byte* element);
// Floats round to nearest, and integers wrap.
void store(DType dtype, const Number& value, std::byte* element);
// `value` as `dtype` holds it.
Number rounded(DType dtype, const Number& value);
// A number with few digits that `dtype` rounds to the same element: 0.1 for 0.10000000149.
Number shortest(DType dtype, const Number& element);

}  // namespace opfuzz
