// Running a library's initialisers, which may throw, crash or exit.
#pragma once

#include <string>

namespace opfuzz::loader {

// Gives false where dlerror has the cause. The dynamic loader cannot go on after an initialiser has
// failed, so this then says why and exits 2.
bool open_guarded(const std::string& path, bool lacks_python);

}  // namespace opfuzz::loader
