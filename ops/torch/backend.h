// The PyTorch back end. This header includes none of PyTorch's.
#pragma once

#include "ops/rules/rules.h"

namespace opfuzz {

// ATen's operators, and those that `libraries` register. Throws InputError if one does not load, or
// for a mistake in a user's rules.
std::unique_ptr<Backend> make_torch_backend(const std::vector<std::string>& libraries, Rules rules);

}  // namespace opfuzz
