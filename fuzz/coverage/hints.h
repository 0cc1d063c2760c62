// What a trace suggests to try next.
#pragma once

#include "fuzz/coverage/breakpoints.h"
#include "fuzz/coverage/coverage.h"

namespace opfuzz::coverage {

Constants open_constants(const Breakpoints& breakpoints, VisitLog& log);
std::vector<std::string> used_words(const Breakpoints& breakpoints, VisitLog& log);

}  // namespace opfuzz::coverage
