// Changes to a choice sequence that follow its blocks.
#pragma once

#include "generators/choices.h"
#include "generators/random.h"

namespace opfuzz {

// Draws every choice anew.
void redraw(std::span<uint8_t> bytes, Random& random);

// Draws new layouts, element values and destinations, and keeps the structure.
void redress(std::span<uint8_t> bytes, Random& random);

// Draws one structural choice anew, and gives its position.
size_t tweak(std::span<uint8_t> bytes, Random& random);

// Changes the structure more widely: a few choices, or an argument drawn anew, made simplest,
// copied from another argument, or taken from `donor`.
void restructure(std::span<uint8_t> bytes, std::span<const uint8_t> donor, Random& random);

}  // namespace opfuzz
