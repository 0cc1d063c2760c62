// PyTorch's enumerations, and what a case calls their values.
#pragma once

#include <algorithm>

#include <c10/core/Layout.h>
#include <c10/core/MemoryFormat.h>
#include <c10/core/ScalarType.h>

#include "generators/dtype.h"

namespace opfuzz {

// In the order of DType.
inline constexpr auto kScalarTypes =
    std::to_array({c10::kFloat, c10::kDouble, c10::kLong, c10::kInt, c10::kBool, c10::kComplexFloat,
                   c10::kComplexDouble, c10::kHalf, c10::kBFloat16, c10::kByte, c10::kChar,
                   c10::kShort, c10::kComplexHalf, c10::kUInt16, c10::kUInt32, c10::kUInt64});
static_assert(kScalarTypes.size() == kDTypes.size());

inline c10::ScalarType to_torch(DType dtype) { return kScalarTypes[static_cast<size_t>(dtype)]; }

inline std::optional<DType> from_torch(c10::ScalarType type) {
  const auto* found = std::ranges::find(kScalarTypes, type);
  if (found == kScalarTypes.end()) return std::nullopt;
  return static_cast<DType>(found - kScalarTypes.begin());
}

// Each word is also the value's name in Python's `torch`.
struct EnumWord {
  std::string_view word;
  int64_t value;
};

inline constexpr auto kLayouts =
    std::to_array<EnumWord>({{"strided", static_cast<int64_t>(c10::kStrided)}});

inline constexpr auto kMemoryFormats = std::to_array<EnumWord>(
    {{"contiguous_format", static_cast<int64_t>(c10::MemoryFormat::Contiguous)},
     {"preserve_format", static_cast<int64_t>(c10::MemoryFormat::Preserve)},
     {"channels_last", static_cast<int64_t>(c10::MemoryFormat::ChannelsLast)},
     {"channels_last_3d", static_cast<int64_t>(c10::MemoryFormat::ChannelsLast3d)}});

inline int64_t enum_value(std::string_view word) {
  const auto* format = std::ranges::find(kMemoryFormats, word, &EnumWord::word);
  return format != kMemoryFormats.end() ? format->value : kLayouts[0].value;
}

}  // namespace opfuzz
