// Sees the calls that go through the dispatcher, as the profiler does.
#pragma once

#include <functional>

#include "generators/case.h"

namespace opfuzz {

// As Backend::watch_calls. A call is left out unless its tensors are small, dense and on the CPU.
void watch_dispatcher(const std::function<void()>& work,
                      const std::function<void(const Case&)>& see);

}  // namespace opfuzz
