// The part of a case that seldom decides whether an operator accepts it.
#pragma once

#include "generators/generate.h"

namespace opfuzz {

// A layout, which in some cases is alike for all tensors. Takes 9 choices.
Layout draw_case_layout(Choices& choices, size_t rank);

// A layout, now and then with some dimensions expanded. Takes 13 choices.
View draw_view(Choices& choices, DType dtype, const Dims& shape);

// The dress of block 0: what the checks need beside the arguments.
void draw_settings(Choices& choices, const Scope& scope, Case& result);

}  // namespace opfuzz
