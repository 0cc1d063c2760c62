// The handlers of the faults and traps that breakpoints cause.
#pragma once

namespace opfuzz::coverage {

#if defined(__x86_64__)
constexpr bool kHasBreakpoints = true;
#else
constexpr bool kHasBreakpoints = false;
#endif

class Breakpoints;

// For the rest of the process. Any other SIGSEGV or SIGTRAP does what it did before.
void route_signals_to(Breakpoints& breakpoints);

}  // namespace opfuzz::coverage
