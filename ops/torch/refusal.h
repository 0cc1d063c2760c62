// What PyTorch's exceptions say of a call.
#pragma once

#include "ops/call.h"

namespace c10 {
class Error;
}

namespace opfuzz {

// Notes in `call` how it was refused. Call it while the exception is being handled.
void record_refusal(Call& call);
// The same for the commonest kind, which it then need not throw again to tell.
void record_refusal(Call& call, const c10::Error& error);

}  // namespace opfuzz
