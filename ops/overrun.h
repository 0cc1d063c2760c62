// A write outside memory that the operator allocated itself, which no operand's guard can show.
#pragma once

#include "ops/failure.h"

namespace opfuzz {

// How the `message` of a call that returned begins, if it made such a write.
inline constexpr std::string_view kOverrun = "it writes just ";

inline bool has_overrun(const Call& call) {
  return call.returned() && call.message.starts_with(kOverrun);
}

// Such a failure has no subject.
inline bool is_overrun(const Failure& failure) {
  return failure.symptom == Symptom::stray_write && has_overrun(*failure.call);
}

}  // namespace opfuzz
