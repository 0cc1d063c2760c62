#include "fuzz/properties/index_width.h"

#include <algorithm>

#include "fuzz/properties/compare.h"
#include "fuzz/properties/contract.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

// The call with each of `indices` replaced by `change(index)`, or null if there is none.
template <class Change>
const Call* call_with(Trial& trial, std::span<const size_t> indices, Change change) {
  Case input = with_plain_layouts(trial.input());
  for (const size_t t : indices) input.tensors[t] = change(spelt_out(input.tensors[t]));
  if (breach_of_contract(trial.op(), input)) return nullptr;
  const Call& call = trial.derive(std::move(input)).plain();
  return call.returned() ? &call : nullptr;
}

// A kernel that takes a raw pointer, and checks no dtype, reads the same bytes as floats alike.
bool reads_raw_bytes(Trial& trial, std::span<const size_t> indices) {
  const Call* call = call_with(trial, indices, [](Tensor index) {
    index.dtype = DType::float32;
    return index;
  });
  const auto is_same = [](const Result& a, const Result& b) {
    return a.values.bytes == b.values.bytes;
  };
  return call != nullptr && std::ranges::equal(call->results, trial.plain().results, is_same);
}

}  // namespace

std::optional<Failure> narrow_index_failure(Trial& trial) {
  const Operator& op = trial.op();
  const Case& input = trial.input();
  SmallVector<size_t, 2> found;
  for (size_t p = 0; p < op.signature.size(); ++p) {
    if (op.signature[p].role != Role::index) continue;
    for_each_tensor(input.arguments[p], [&](size_t t) {
      if (input.tensors[t].dtype == DType::int32) found.push_back(t);
    });
  }
  const std::span indices(found.data(), found.size());
  if (indices.empty() || is_outside_rules(op, input)) return std::nullopt;
  const Call* wide =
      call_with(trial, indices, [](const Tensor& index) { return retyped(index, DType::int64); });
  if (wide == nullptr) return std::nullopt;
  const Verdict verdict = compare(trial, trial.plain(), *wide, Relation::other_formula);
  if (!verdict.is_failed() || verdict.failure->symptom != Symptom::values ||
      (op.traits.third_party && reads_raw_bytes(trial, indices)))
    return std::nullopt;
  Failure failure = *verdict.failure;
  failure.symptom = Symptom::imprecise;
  failure.note = "the result changes when the indices are int32 instead of int64";
  return failure;
}

}  // namespace opfuzz
