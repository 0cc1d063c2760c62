#include "fuzz/coverage/analyzer.h"

#include "fuzz/coverage/comparisons.h"
#include "fuzz/coverage/words.h"

namespace opfuzz::coverage {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kLongestFunction = 1 << 19;
constexpr size_t kMostComparisons = 4096;
constexpr size_t kMostWords = 64;

enum Mark : uint8_t { inside_instruction, starts_instruction, starts_block };

}  // namespace

Analyzer::Analyzer()
    : instructions_(kLongestFunction),
      marks_(kLongestFunction),
      blocks_(kNoBlock),
      comparisons_(kMostComparisons),
      words_(kMostWords) {}

bool Analyzer::decode_all(Bytes code, uint8_t first_byte) {
  instructions_.clear();
  std::fill_n(marks_.data(), code.size(), inside_instruction);
  std::array<uint8_t, 16> head{};
  const size_t head_size = std::min(head.size(), code.size());
  std::copy_n(code.begin(), head_size, head.begin());
  head[0] = first_byte;
  for (size_t offset = 0; offset < code.size();) {
    const auto instruction =
        decoder_.decode(offset == 0 ? Bytes(head).first(head_size) : code.subspan(offset),
                        reinterpret_cast<uintptr_t>(&code[offset]));
    if (!instruction) return false;
    instructions_.push_back(*instruction);
    marks_[offset] = starts_instruction;
    offset += instruction->size;
  }
  return true;
}

// Only the outcomes of a decision start a block: a trap anywhere else would tell nothing new.
bool Analyzer::mark_blocks(Bytes code) {
  const auto start = reinterpret_cast<uintptr_t>(code.data());
  const std::span<Instruction> instructions = instructions_.items();
  // The cases of a jump table are the code that nothing falls into. So are exception handlers,
  // which are not worth their traps.
  const bool has_table = std::ranges::find(instructions, Kind::computed_jump, &Instruction::kind) !=
                         instructions.end();
  bool is_outcome = false;
  for (const Instruction& instruction : instructions) {
    if (is_outcome && instruction.kind != Kind::padding) {
      marks_[instruction.address - start] = starts_block;
      is_outcome = false;
    }
    const bool is_branch = instruction.kind == Kind::branch;
    if (is_branch && instruction.end() - start < code.size())
      marks_[instruction.end() - start] = starts_block;
    is_outcome |= has_table && !instruction.falls_through();

    const size_t target = instruction.target - start;
    if (target == 0 || target >= code.size()) continue;
    const bool is_data = !is_branch && instruction.kind != Kind::jump;
    if (is_data || marks_[target] == inside_instruction) return false;
    if (is_branch) {
      marks_[target] = starts_block;
    } else {
      std::ranges::lower_bound(instructions, instruction.target, {}, &Instruction::address)
          ->is_jumped_to = true;
    }
  }
  return true;
}

FunctionFacts Analyzer::analyze(const Library& library, size_t function, uint8_t first_byte,
                                bool with_words) {
  blocks_.clear();
  blocks_.push_back({0, first_byte});
  const Bytes code = library.function_code(function);
  if (code.size() > kLongestFunction || !decode_all(code, first_byte) || !mark_blocks(code))
    return {blocks_.items()};
  for (uint32_t offset = 1; offset < code.size(); ++offset) {
    // The library's own int3 must stay a crash.
    if (marks_[offset] == starts_block && code[offset] != kBreakpoint)
      blocks_.push_back({offset, code[offset]});
  }
  comparisons_.clear();
  find_comparisons(library, instructions_.items(), {blocks_.items()}, comparisons_);
  words_.clear();
  if (with_words) find_words(library, instructions_.items(), words_);
  return {blocks_.items(), comparisons_.items(), words_.items()};
}

}  // namespace opfuzz::coverage
