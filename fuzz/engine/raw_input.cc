#include "fuzz/engine/raw_input.h"

#include <algorithm>

#include "generators/random.h"

namespace opfuzz {
namespace {

uint32_t name_hash(const std::string& name) { return static_cast<uint32_t>(hash_text(name)); }

}  // namespace

const Operator& operator_of(std::span<const uint8_t> input,
                            std::span<const Operator* const> operators) {
  uint32_t wanted = 0;
  for (size_t i = 0; i < std::min(input.size(), kOperatorBytes); ++i)
    wanted |= uint32_t{input[i]} << (8 * i);
  return **std::ranges::min_element(
      operators, {}, [&](const Operator* op) { return name_hash(op->name) - wanted; });
}

Case decode_raw_input(std::span<const uint8_t> input, const Operator& op, const Scope& scope) {
  return Generator(op.name, op.signature, scope)
      .generate(input.subspan(std::min(input.size(), kOperatorBytes)));
}

ChoiceBytes encode_raw_input(const std::string& op, std::span<const uint8_t> choices) {
  ChoiceBytes input;
  for (size_t i = 0; i < kOperatorBytes; ++i)
    input.push_back(static_cast<uint8_t>(name_hash(op) >> (8 * i)));
  input.insert(input.end(), choices.begin(), choices.end());
  return input;
}

}  // namespace opfuzz
