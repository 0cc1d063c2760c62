// Loading a library that registers operators, and saying why one does not load.
#pragma once

#include <set>
#include <string>

namespace opfuzz {

// Gives the namespaces in which the library registered operators. Throws InputError.
std::set<std::string> load_library(const std::string& path);

}  // namespace opfuzz
