// A case as a few hundred bytes, to cross between the processes of one run. It is never stored.
#pragma once

#include <span>

#include "generators/signature.h"

namespace opfuzz {

// Gives how many bytes it wrote, or 0 if they do not fit. The operator and device are left out.
size_t pack_case(const Case& input, std::span<std::byte> memory);

// Sets all of `result` but its operator and device, and reuses its memory. Gives false for bytes
// that were half written, or that an operator has written over.
bool unpack_case(std::span<const std::byte> bytes, const Signature& signature, Case& result);

}  // namespace opfuzz
