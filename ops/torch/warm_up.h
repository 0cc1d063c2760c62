// What libtorch and its libraries set up on first use, which every fork would otherwise repeat.
#pragma once

namespace opfuzz {

// Call it before any library is loaded.
void quieten_thread_pools();
// It starts no thread, and leaves the choice of a kernel set open.
void warm_up_libtorch();

}  // namespace opfuzz
