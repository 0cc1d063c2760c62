// What a lesson starts from.
#pragma once

#include "fuzz/learn/supply.h"

namespace opfuzz {

// Up to `count` accepted cases that no learned rule covers, of different ranks, the most telling
// first.
std::vector<Case> choose_examples(const Supply& supply, size_t count);

// The strings of the accepted cases, and the words of the refusals.
std::vector<std::string> words_seen(const Supply& supply);

}  // namespace opfuzz
