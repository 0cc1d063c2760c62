// x86-64 instructions, cut down to what blocks, constants and words are found from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

struct cs_insn;

namespace opfuzz::coverage {

struct Instruction {
  enum class Kind : uint8_t {
    other,
    padding,
    branch,         // conditional
    jump,           // to a fixed place
    computed_jump,  // through a table, perhaps
    stop,           // a return or a trap, or a jump into another library
    call,
    compare,  // cmp, and the xor and sub that compilers use for it
    add,      // also lea, whose displacement is then the immediate
    move,
    select,  // setcc and cmov, which use a comparison without a branch
    load_real,
    compare_real,
  };

  Kind kind = Kind::other;
  uint8_t size = 0;
  uint8_t width = 0;  // bytes in the immediate's operand, or in one real
  bool has_immediate = false;
  bool branches_if_equal = false;
  bool is_jumped_to = false;  // unconditionally; the analyzer sets it
  int8_t first_vector = -1;   // the vector registers that it names
  int8_t last_vector = -1;
  std::optional<int32_t> displacement;  // of a memory operand that is relative to a register
  uintptr_t address = 0;
  int64_t immediate = 0;
  uintptr_t target = 0;  // where it jumps, or what its memory operand is if that is fixed

  uintptr_t end() const { return address + size; }
  bool falls_through() const {
    return kind != Kind::jump && kind != Kind::computed_jump && kind != Kind::stop;
  }
};

class Decoder {
 public:
  Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  // The first instruction of `code`, as if that lay at `address`. It does not allocate.
  std::optional<Instruction> decode(std::span<const uint8_t> code, uintptr_t address);

 private:
  size_t handle_ = 0;
  cs_insn* decoded_ = nullptr;
};

}  // namespace opfuzz::coverage
