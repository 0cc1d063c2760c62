// A libFuzzer input: four bytes that choose the operator, and then its choices.
#pragma once

#include "generators/generate.h"
#include "ops/operator.h"

namespace opfuzz {

inline constexpr size_t kOperatorBytes = 4;

// The operator whose name's hash is the next at or after the input's first four bytes. So any bytes
// choose one, and a new operator takes over only inputs that named none exactly.
const Operator& operator_of(std::span<const uint8_t> input,
                            std::span<const Operator* const> operators);

Case decode_raw_input(std::span<const uint8_t> input, const Operator& op, const Scope& scope);

ChoiceBytes encode_raw_input(const std::string& op, std::span<const uint8_t> choices);

}  // namespace opfuzz
