// The text that ends a run: what was checked, rejected and skipped, and why.
#pragma once

#include "fuzz/findings/report.h"

namespace opfuzz {

std::string summary_of(const Report& report, const Book& book);

// "2 new findings, 1 known"
std::string findings_words(const Book& book);
// "12,345"
std::string grouped(uint64_t count);
// "1 case", "2 cases"
std::string counted(uint64_t count, std::string_view noun);

}  // namespace opfuzz
