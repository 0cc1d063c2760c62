// Strings that may name a mode, such as "mean" or "reflect".
#pragma once

#include <string>
#include <vector>

#include "fuzz/coverage/decoder.h"
#include "fuzz/coverage/function_facts.h"
#include "fuzz/coverage/library.h"
#include "fuzz/coverage/mapped_array.h"

namespace opfuzz::coverage {

// Those that a function points to, and those that it compares piece by piece with immediates.
void find_words(const Library& library, std::span<const Instruction> code, MappedList<Word>& found);

// Those in lower case among the library's constants, shortest first.
std::vector<std::string> constant_words(const Library& library, size_t most);

}  // namespace opfuzz::coverage
