// Loading a library that registers operators, and saying why one does not load.
#pragma once

#include <set>
#include <string>

namespace opfuzz {

// Gives the namespaces in which the library registered operators, or else kernels for operators
// that were there. A Python extension module loads without Python, and a call that it makes into
// Python throws. Throws InputError, or exits 2 where the library's initialisers fail.
std::set<std::string> load_library(const std::string& path);

}  // namespace opfuzz
