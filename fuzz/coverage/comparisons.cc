#include "fuzz/coverage/comparisons.h"

#include <bit>
#include <cmath>

namespace opfuzz::coverage {
namespace {

using Kind = Instruction::Kind;

// Larger ones are mostly masks, hashes and the limits of containers.
constexpr int64_t kLargestInteger = (1 << 24) - 1;
// How many instructions may lie between a comparison and what uses it. There is room for the
// other terms of a condition such as `a == 3 && b == 5`, which often shares one branch.
constexpr size_t kReach = 12;

// 0 and ±1 are in nearly every function, and in every generator.
std::optional<int64_t> integer_of(const Instruction& instruction) {
  const int64_t value = instruction.immediate;
  if (!instruction.has_immediate || value > kLargestInteger || value < -kLargestInteger ||
      std::abs(value) <= 1)
    return std::nullopt;
  if (instruction.kind == Kind::compare) return value;
  // A test for a range first takes the lower bound away.
  if (instruction.kind == Kind::add && value < 0) return -value;
  return std::nullopt;
}

template <class Real>
std::optional<double> read_real(const Library& library, uintptr_t address) {
  Real value = 0;
  library.read_constants(address, std::as_writable_bytes(std::span(&value, 1)));
  return std::isnormal(value) ? std::optional<double>(value) : std::nullopt;
}

// Which constant each vector register was last loaded with: loops load theirs beforehand.
class VectorRegisters {
 public:
  void note(const Instruction& instruction) {
    if (instruction.first_vector < 0) return;
    const bool is_load = instruction.kind == Kind::load_real;
    const bool is_copy = is_load && instruction.target == 0 && !instruction.displacement;
    if (is_load || instruction.kind == Kind::other) {
      loaded_from_[instruction.first_vector] = is_copy   ? source_of(instruction.last_vector)
                                               : is_load ? instruction.target
                                                         : 0;
    }
  }

  uintptr_t constant_in(const Instruction& comparison) const {
    if (comparison.target != 0) return comparison.target;
    const uintptr_t last = source_of(comparison.last_vector);
    return last != 0 ? last : source_of(comparison.first_vector);
  }

 private:
  uintptr_t source_of(int8_t vector) const { return vector < 0 ? 0 : loaded_from_[vector]; }

  std::array<uintptr_t, 16> loaded_from_{};
};

// The branch that follows from `code[0]`, or else a use without a branch.
const Instruction* use_of(std::span<const Instruction> code) {
  const bool is_real = code[0].kind == Kind::compare_real;
  const Instruction* select = is_real ? code.data() : nullptr;
  for (const Instruction& next : code.first(std::min(code.size(), kReach))) {
    switch (next.kind) {
      case Kind::branch: {
        // Equality of reals takes two branches, of which one only sets NaN apart.
        const Instruction* after = &next + 1;
        const bool is_pair = is_real && &next != &code.back() && after->kind == Kind::branch;
        return is_pair ? after : &next;
      }
      case Kind::select: select = &next; break;
      case Kind::call:
        // The result of an xor waits in its register while SanitizerCoverage's hooks are called.
        if (select == nullptr && code[0].kind == Kind::compare) break;
        return select;
      case Kind::jump:
      case Kind::computed_jump:
      case Kind::stop: return select;
      default: break;
    }
  }
  return select;
}

// No block shows how a comparison came out that a setcc or a cmov consumed.
bool is_hidden(const Instruction* comparison, const Instruction* use) {
  return use->kind != Kind::branch || std::any_of(comparison, use, [](const Instruction& between) {
           return between.kind == Kind::select;
         });
}

// The block that `code[index]` is reached from, if no other way leads to it.
uint16_t block_of(std::span<const Instruction> code, size_t index, const FunctionFacts& facts) {
  for (;; --index) {
    const uint16_t block = facts.block_at(code[index].address - code[0].address);
    if (block != kNoBlock) return block;
    if (code[index].is_jumped_to || !code[index - 1].falls_through()) return kNoBlock;
  }
}

}  // namespace

void find_comparisons(const Library& library, std::span<const Instruction> code,
                      const FunctionFacts& facts, MappedList<Comparison>& found) {
  const auto add = [&](size_t index, int64_t value, bool is_real) {
    const Instruction* use = use_of(code.subspan(index));
    if (use == nullptr) return;
    const uintptr_t start = code[0].address;
    Comparison comparison{value, is_real, block_of(code, index, facts), {kNoBlock, kNoBlock}};
    if (!is_hidden(&code[index], use))
      comparison.leads_to = {facts.block_at(use->target - start),
                             facts.block_at(use->end() - start)};
    found.push_back(comparison);
  };
  VectorRegisters registers;
  for (size_t i = 0; i < code.size(); ++i) {
    if (const auto integer = integer_of(code[i])) add(i, *integer, false);
    if (code[i].kind == Kind::compare_real) {
      const uintptr_t address = registers.constant_in(code[i]);
      if (const auto real = code[i].width == 8 ? read_real<double>(library, address)
                                               : read_real<float>(library, address))
        add(i, std::bit_cast<int64_t>(*real), true);
    }
    registers.note(code[i]);
  }
}

}  // namespace opfuzz::coverage
