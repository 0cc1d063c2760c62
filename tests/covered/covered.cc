// Code of each kind that coverage has to cope with. Every function takes two integers.
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace {

volatile int64_t sink;

// The compiler must keep a branch to call it.
[[gnu::noinline]] int64_t kept(int64_t value) { return sink = value, value; }

[[gnu::noinline, gnu::cold]] void refuse() { throw std::invalid_argument("negative"); }

}  // namespace

extern "C" {

int64_t nested(int64_t n, int64_t k) {
  if (n != 37) return 0;
  kept(n);
  return k == 1234 ? kept(2) : 1;
}

int64_t both(int64_t n, int64_t k) { return n == 96 && k == 4099 ? kept(1) : 0; }

int64_t real(int64_t address, int64_t /*unused*/) {
  return *reinterpret_cast<double*>(address) == 42.5 ? kept(1) : 0;  // NOLINT(*-int-to-ptr)
}

int64_t mode(int64_t address, int64_t size) {
  const std::string_view name(reinterpret_cast<char*>(address), size);  // NOLINT(*-int-to-ptr)
  if (name == "sum") return kept(1);
  if (name == "nearest") return kept(2) + 1;
  if (name == "half_to_even") return kept(3) * 5;
  return 0;
}

int64_t table(int64_t n, int64_t k) {
  switch (n) {
    case 0: return kept(k) + 1;
    case 1: return kept(k) * 3;
    case 2: return kept(k) - 7;
    case 3: return kept(k) ^ 9;
    case 4: return kept(k) << 2;
    case 5: return kept(k) / 5;
    default: return 0;
  }
}

int64_t catches(int64_t n, int64_t /*unused*/) {
  try {
    if (n < 0) refuse();
    return kept(n);
  } catch (const std::invalid_argument&) {
    return kept(-1);
  }
}

int64_t own_trap(int64_t n, int64_t /*unused*/) {
  if (n != 0) asm volatile("int3");
  return 0;
}

int64_t reads(int64_t address, int64_t /*unused*/) {
  return *reinterpret_cast<volatile int64_t*>(address);  // NOLINT(*-int-to-ptr)
}
}

asm(R"(
  .pushsection .text
  # Its data reads as branches, whose outcomes would get breakpoints.
  .globl data_in_code
  .type data_in_code, @function
data_in_code:
  .cfi_startproc
  movq 1f(%rip), %rax
  ret
1:
  .quad 0x9090007400740074
  .cfi_endproc

  # Behind the first branch are vaddph and vpdpbusd, which Capstone does not know.
  .globl new_instructions
  .type new_instructions, @function
new_instructions:
  .cfi_startproc
  xorl %eax, %eax
  testq %rsi, %rsi
  jz 1f
  .byte 0x62, 0xf5, 0x7c, 0x48, 0x58, 0x44, 0x24, 0x01
  .byte 0xc4, 0xe2, 0x7d, 0x50, 0x80, 0x00, 0x01, 0x00, 0x00
1:
  testq %rdi, %rdi
  jz 2f
  incl %eax
2:
  ret
  .cfi_endproc

  .globl traps_at_once
  .type traps_at_once, @function
traps_at_once:
  .cfi_startproc
  int3
  ret
  .cfi_endproc
  .popsection
)");
