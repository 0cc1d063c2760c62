// Which arguments mean anything to an operator that trusts its caller.
#pragma once

#include "fuzz/properties/trial.h"

namespace opfuzz {

bool is_aten_backward(const Operator& op);
// One of ATen's kernels behind a public operator. `__and__` and the `_foreach` family are public.
bool is_aten_private(const Operator& op);

// Whether an internal assertion of the plain call states what ATen's own callers must pass.
bool is_guard_against_callers(const Operator& op, const Case& input);

// Why ATen promises no particular result for the case; empty if it may. It still may not crash, or
// touch memory that is not its own.
std::string_view why_meaningless(const Trial& trial);

// Whether a failure says only that a result, or a refusal, is not the right one.
bool is_about_meaning(Symptom symptom);

// Whether a check may call the operator on `other`, which has other shapes or integers than the
// trial's own case.
bool may_derive(const Trial& trial, const Case& other);

}  // namespace opfuzz
