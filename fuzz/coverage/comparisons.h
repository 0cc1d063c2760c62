// The constants that a function compares against, and the blocks that each decides between.
#pragma once

#include "fuzz/coverage/decoder.h"
#include "fuzz/coverage/function_facts.h"
#include "fuzz/coverage/library.h"
#include "fuzz/coverage/mapped_array.h"

namespace opfuzz::coverage {

// `code` is a whole function, and `facts` has its blocks.
void find_comparisons(const Library& library, std::span<const Instruction> code,
                      const FunctionFacts& facts, MappedList<Comparison>& found);

}  // namespace opfuzz::coverage
