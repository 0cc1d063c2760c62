// A failure in words.
#pragma once

#include "fuzz/findings/key.h"

namespace opfuzz {

// "aten::gelu: out= differs from functional when out is not contiguous"
std::string title_of(const Operator& op, const Failure& failure,
                     const std::vector<Feature>& features);

// "out[1]   got 0.0   expected 0.8413447", where the repro calls the subject `name`.
std::string detail_of(const Failure& failure, const std::string& name);

}  // namespace opfuzz
