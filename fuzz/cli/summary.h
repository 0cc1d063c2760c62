// The text that ends a run: what was checked, rejected and skipped, and why.
#pragma once

#include "fuzz/report/formats.h"
#include "fuzz/report/words.h"

namespace opfuzz {

// `out` is the folder of the report.
std::string summary_of(const Record& record, const fs::path& out);

}  // namespace opfuzz
