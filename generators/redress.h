// A new case with the structure of an old one.
#pragma once

#include "generators/generate.h"

namespace opfuzz {

// What becomes of the elements. An operator that refuses one of these may accept the next.
enum class Refill : uint8_t {
  free,   // any values, but indices stay in their range
  alike,  // integers stay in their range, and other numbers keep their sign, or stay within 0..1
  none,
};

// Draws new layouts, values and settings from the dress halves of `bytes`.
void redress(Case& input, const Signature& signature, const Scope& scope, Refill refill,
             std::span<const uint8_t> bytes);

}  // namespace opfuzz
