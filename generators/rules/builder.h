// From a plan to the arguments that a rule describes.
#pragma once

#include "generators/rules/plan.h"

namespace opfuzz::notation {

// The shape and dtype that the rest of a case should relate to.
struct Lead {
  Dims shape;
  DType dtype;
};

// That of the first tensor of the plan that is neither an index nor a mask.
std::optional<Lead> find_lead(const Program& program, const Plan& plan);

// Sets the argument `index`, and adds its tensors. They are dressed from the blocks that start at
// `first_block`, of which there are `block_count`.
void build_argument(const Program& program, Plan& plan, size_t index, Choices& choices,
                    size_t first_block, size_t block_count, Case& result);

}  // namespace opfuzz::notation
