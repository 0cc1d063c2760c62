// Disassembles a function, to find where breakpoints can go.
#pragma once

#include "fuzz/coverage/decoder.h"
#include "fuzz/coverage/function_facts.h"
#include "fuzz/coverage/library.h"
#include "fuzz/coverage/mapped_array.h"

namespace opfuzz::coverage {

class Analyzer {
 public:
  Analyzer();

  // A breakpoint inside an instruction or in data would change results, so a function that may
  // hold anything but plain code is one block. `first_byte` is what its entry held before it got
  // a breakpoint. The facts last until the next call, and nothing is allocated.
  FunctionFacts analyze(const Library& library, size_t function, uint8_t first_byte,
                        bool with_words);

 private:
  bool decode_all(Bytes code, uint8_t first_byte);
  bool mark_blocks(Bytes code);

  Decoder decoder_;
  MappedList<Instruction> instructions_;
  MappedArray<uint8_t> marks_;  // one for each byte of the function
  MappedList<Block> blocks_;
  MappedList<Comparison> comparisons_;
  MappedList<Word> words_;
};

}  // namespace opfuzz::coverage
