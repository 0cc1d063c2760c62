#include "fuzz/coverage/decoder.h"

#include <array>
#include <capstone/capstone.h>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace opfuzz::coverage {
namespace {

using Kind = Instruction::Kind;

constexpr uint8_t kEvex = 0x62;
constexpr uint8_t kLongVex = 0xc4;
constexpr uint8_t kShortVex = 0xc5;

bool takes_immediate_byte(int opcode_map, uint8_t opcode) {
  return opcode_map == 3 ||
         (opcode_map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
                              (opcode >= 0xc4 && opcode <= 0xc6)));
}

// Capstone lacks the newer vector instructions, but their encoding is regular enough for a length.
std::optional<Instruction> measure_vector_instruction(std::span<const uint8_t> code,
                                                      uintptr_t address) {
  std::array<uint8_t, 16> bytes{};
  std::memcpy(bytes.data(), code.data(), std::min(code.size(), bytes.size()));
  if (bytes[0] != kEvex && bytes[0] != kLongVex && bytes[0] != kShortVex) return std::nullopt;
  const int opcode_map = bytes[0] == kShortVex ? 1 : bytes[1] & (bytes[0] == kEvex ? 7 : 31);
  if (opcode_map == 0 || opcode_map == 4 || opcode_map > 6) return std::nullopt;
  size_t size = bytes[0] == kEvex ? 4 : bytes[0] == kLongVex ? 3 : 2;
  const uint8_t opcode = bytes[size++];
  const int mode = bytes[size] >> 6;
  const int place = bytes[size++] & 7;
  const int base = mode != 3 && place == 4 ? bytes[size++] & 7 : place;
  int32_t displacement = 0;
  std::memcpy(&displacement, &bytes[size], sizeof displacement);
  size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  size += takes_immediate_byte(opcode_map, opcode) ? 1 : 0;
  if (size > code.size()) return std::nullopt;
  return Instruction{.size = static_cast<uint8_t>(size),
                     .address = address,
                     .target = mode == 0 && place == 5 ? address + size + displacement : 0};
}

bool is_in_group(const cs_insn& decoded, uint8_t group) {
  return std::memchr(decoded.detail->groups, group, decoded.detail->groups_count) != nullptr;
}

// By name, since each predicate of a vector comparison has an id, and releases differ in them.
Kind kind_by_name(std::string_view name) {
  if (name.starts_with("set") || name.starts_with("cmov")) return Kind::select;
  if (name.starts_with('v')) name.remove_prefix(1);
  if (!name.ends_with("ss") && !name.ends_with("sd") && !name.ends_with("ps") &&
      !name.ends_with("pd"))
    return Kind::other;
  if (name.starts_with("cmp") || name.starts_with("comi") || name.starts_with("ucomi"))
    return Kind::compare_real;
  return name.starts_with("mov") || name.starts_with("broadcast") ? Kind::load_real : Kind::other;
}

Kind kind_of(const cs_insn& decoded) {
  const cs_x86_op& first = decoded.detail->x86.operands[0];
  switch (decoded.id) {
    case X86_INS_NOP:
    case X86_INS_INT3: return Kind::padding;
    case X86_INS_RET:
    case X86_INS_UD2:
    case X86_INS_HLT: return Kind::stop;
    case X86_INS_CALL: return Kind::call;
    case X86_INS_CMP:
    case X86_INS_XOR:
    case X86_INS_SUB: return Kind::compare;
    case X86_INS_ADD:
    case X86_INS_LEA: return Kind::add;
    case X86_INS_MOV:
    case X86_INS_MOVZX:
    case X86_INS_MOVABS: return Kind::move;
    case X86_INS_JMP:
      if (first.type == X86_OP_IMM) return Kind::jump;
      return first.type == X86_OP_MEM && first.mem.base == X86_REG_RIP ? Kind::stop
                                                                       : Kind::computed_jump;
    default:
      return is_in_group(decoded, CS_GRP_JUMP) && first.type == X86_OP_IMM
                 ? Kind::branch
                 : kind_by_name(decoded.mnemonic);
  }
}

int8_t vector_number(unsigned name) {
  if (name >= X86_REG_XMM0 && name <= X86_REG_XMM15) return name - X86_REG_XMM0;
  return name >= X86_REG_YMM0 && name <= X86_REG_YMM15 ? name - X86_REG_YMM0 : -1;
}

int64_t sign_extended(int64_t value, int bytes) {
  const int unused = bytes > 0 && bytes < 8 ? 64 - 8 * bytes : 0;
  return static_cast<int64_t>(static_cast<uint64_t>(value) << unused) >> unused;
}

void read_operand(const cs_x86_op& operand, Instruction& result) {
  if (operand.type == X86_OP_REG) {
    result.last_vector = vector_number(operand.reg);
  } else if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_RIP) {
    result.target = result.end() + operand.mem.disp;
  } else if (operand.type == X86_OP_MEM) {
    result.displacement = static_cast<int32_t>(operand.mem.disp);
  } else if (result.kind == Kind::branch || result.kind == Kind::jump) {
    result.target = operand.imm;
  } else if (result.kind != Kind::call) {
    result.has_immediate = true;
    result.immediate = sign_extended(operand.imm, result.width);
  }
}

bool is_stack_register(unsigned name) { return name == X86_REG_RSP || name == X86_REG_RBP; }

Instruction summarize(const cs_insn& decoded) {
  const std::span operands(decoded.detail->x86.operands, decoded.detail->x86.op_count);
  Instruction result{.kind = kind_of(decoded),
                     .size = static_cast<uint8_t>(decoded.size),
                     .branches_if_equal = decoded.id == X86_INS_JE,
                     .address = decoded.address};
  if (operands.empty()) return result;
  result.width = operands[0].size;
  for (const cs_x86_op& operand : operands) read_operand(operand, result);
  if (operands[0].type == X86_OP_REG) {
    result.first_vector = vector_number(operands[0].reg);
    if (operands[0].reg == X86_REG_RSP) result.has_immediate = false;
  }
  if (decoded.id == X86_INS_LEA && result.displacement) {
    result.has_immediate = !is_stack_register(operands[1].mem.base);
    result.immediate = *result.displacement;
    result.displacement.reset();
  }
  if (result.kind == Kind::load_real || result.kind == Kind::compare_real)
    result.width = std::string_view(decoded.mnemonic).ends_with('d') ? 8 : 4;
  return result;
}

}  // namespace

Decoder::Decoder() {
  if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK)
    throw std::runtime_error("Capstone was built without x86");
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  decoded_ = cs_malloc(handle_);
  // Capstone builds some tables on first use, which must not be in a signal handler.
  constexpr std::array<uint8_t, 4> kAnyInstruction{0x48, 0x83, 0xf8, 0x01};
  decode(kAnyInstruction, 0);
}

Decoder::~Decoder() {
  cs_free(decoded_, 1);
  cs_close(&handle_);
}

std::optional<Instruction> Decoder::decode(std::span<const uint8_t> code, uintptr_t address) {
  if (code.empty()) return std::nullopt;
  const uint8_t* next = code.data();
  size_t left = code.size();
  uint64_t at = address;
  if (code[0] != kEvex && cs_disasm_iter(handle_, &next, &left, &at, decoded_))
    return summarize(*decoded_);
  return measure_vector_instruction(code, address);
}

}  // namespace opfuzz::coverage
