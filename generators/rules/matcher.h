// Whether a case keeps to a rule.
#pragma once

#include "generators/rules/program.h"

namespace opfuzz::notation {

std::optional<std::string> find_breach(const Program& program, const Case& input);

}  // namespace opfuzz::notation
