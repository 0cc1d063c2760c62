// What a library that was built with SanitizerCoverage needs from the program that loads it.
// CMakeLists.txt exports these.
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
extern "C" {

// libFuzzer's hooks for trace-pc and trace-pc-guard end the process, so the linker puts these two
// in their place.
void opfuzz_ignore_hook() {}
void opfuzz_mark_guard(uint8_t* guard) { __atomic_store_n(guard, 1, __ATOMIC_RELAXED); }

// The rest give way to libFuzzer's, where it is linked. Counters are found by their section.
[[gnu::weak]] thread_local uintptr_t __sancov_lowest_stack;

#define OPFUZZ_UNUSED_HOOK(name) \
  [[gnu::weak]] void __sanitizer_cov_##name() {}

OPFUZZ_UNUSED_HOOK(8bit_counters_init)
OPFUZZ_UNUSED_HOOK(bool_flag_init)
OPFUZZ_UNUSED_HOOK(pcs_init)
OPFUZZ_UNUSED_HOOK(cfs_init)
OPFUZZ_UNUSED_HOOK(trace_pc_indir)
OPFUZZ_UNUSED_HOOK(trace_cmp1)
OPFUZZ_UNUSED_HOOK(trace_cmp2)
OPFUZZ_UNUSED_HOOK(trace_cmp4)
OPFUZZ_UNUSED_HOOK(trace_cmp8)
OPFUZZ_UNUSED_HOOK(trace_cmpf)
OPFUZZ_UNUSED_HOOK(trace_cmpd)
OPFUZZ_UNUSED_HOOK(trace_const_cmp1)
OPFUZZ_UNUSED_HOOK(trace_const_cmp2)
OPFUZZ_UNUSED_HOOK(trace_const_cmp4)
OPFUZZ_UNUSED_HOOK(trace_const_cmp8)
OPFUZZ_UNUSED_HOOK(trace_switch)
OPFUZZ_UNUSED_HOOK(trace_div4)
OPFUZZ_UNUSED_HOOK(trace_div8)
OPFUZZ_UNUSED_HOOK(trace_gep)
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
