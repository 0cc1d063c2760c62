// No call fails an internal assertion or asks for memory without bound. A signal or a hang ends the
// worker instead, and the supervisor counts it here.
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/properties.h"

namespace opfuzz {
namespace {

// No machine grants a request past this, so it is only a refusal with a poor message.
constexpr uint64_t kImpossibleBytes = uint64_t{1} << 44;

// A grid with so many points along each of so many axes, as a histogram is, is large by request.
bool is_a_grid(const Case& input, uint64_t bytes) {
  bool found = false;
  for_each_number(input, [&](const Number& points) {
    for (const Tensor& tensor : input.tensors) {
      for (const int64_t axes : tensor.shape) {
        found = found || std::pow(as_complex(points).real(), axes) * info(tensor.dtype).size ==
                             static_cast<double>(bytes);
      }
    }
  });
  return found;
}

Verdict judge_calls(const Trial& trial) {
  const auto limit = static_cast<uint64_t>(trial.workspace().limits.bytes);
  for (const Call* call : trial.workspace().calls) {
    // A call on derived values is no evidence about this case.
    if (call->input != &trial.input()) continue;
    if (call->internal_assertion) return failed({Symptom::assertion, call});
    if (call->bytes_asked > limit && call->bytes_asked < kImpossibleBytes &&
        is_modest(trial.input()) && !is_a_grid(trial.input(), call->bytes_asked)) {
      return failed({Symptom::runaway, call});
    }
  }
  return held();
}

}  // namespace

Verdict check_crash(Trial& trial) {
  for (const Variant& variant : trial.op().variants) trial.given(variant);
  return judge_calls(trial);
}

Verdict check_refusal_does_not_crash(Trial& trial) { return judge_calls(trial); }

}  // namespace opfuzz
