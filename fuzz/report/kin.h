// Which of ATen's operators are, by their names, one kernel or one template.
#pragma once

#include <string>
#include <string_view>

namespace opfuzz {

// What an operator shares with the private kernels behind it, and with its `_foreach` form.
std::string stem_of(std::string_view family);
// A backward operator's stem becomes that of its forward one.
std::string forward_of(const std::string& stem);
// What a stem shares with its backward form and its siblings: those for other ranks or orders, and
// `min` with `max`.
std::string kin_of(const std::string& stem);

}  // namespace opfuzz
