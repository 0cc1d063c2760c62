// An operator that is called through PyTorch's dispatcher.
#pragma once

#include "ops/operator.h"

namespace opfuzz {

// A repro loads `libraries` before it calls a third party's operator.
std::unique_ptr<Operator> make_torch_operator(Description description,
                                              std::vector<std::string> libraries);

}  // namespace opfuzz
