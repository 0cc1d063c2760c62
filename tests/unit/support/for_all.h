// RapidCheck properties, written with GoogleTest's assertions. The seed is fixed, unless RC_PARAMS
// is set: RC_PARAMS="max_success=100000" searches further, from a new seed.
#pragma once

#include "generators/generate.h"
#include "tests/unit/support/cases.h"

namespace opfuzz {

// Bytes of any length, from none to more than a case can use.
void for_all_bytes(const std::function<void(const ChoiceBytes&)>& property);

// Cases of `wide_signature()`.
void for_all_cases(const std::function<void(const Case&)>& property, int64_t max_elements = 500);

// The arguments type-check, and each tensor is named once, is whole, and does not overlap itself.
void expect_well_formed(const Case& input, const Signature& signature);

}  // namespace opfuzz
