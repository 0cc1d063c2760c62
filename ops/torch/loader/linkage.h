// What a file is, and what it links, read before the dynamic loader sees it.
#pragma once

#include <filesystem>

#include "ops/torch/loader/unloadable.h"

namespace opfuzz::loader {

struct Linkage {
  Names libraries;
  Names imports;
  Names exports;
};

// Throws Unloadable unless the file is a whole shared object for this processor.
Linkage read_linkage(const std::filesystem::path& path);

}  // namespace opfuzz::loader
