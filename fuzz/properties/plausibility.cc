#include "fuzz/properties/plausibility.h"

#include <algorithm>

#include "fuzz/properties/contract.h"
#include "fuzz/properties/producer.h"
#include "ops/chain.h"

namespace opfuzz {
namespace {

// ATen's losses take none, mean and sum as 0, 1 and 2.
bool has_unknown_reduction(const Operator& op, const Case& input) {
  for (size_t p = 0; p < op.signature.size(); ++p) {
    const auto* number = input.arguments[p].get<Number>();
    if (op.signature[p].name == "reduction" && number != nullptr &&
        (as_integer(*number) < 0 || as_integer(*number) > 2))
      return true;
  }
  return false;
}

// Indices, pivots and lengths are valid only beside the very tensors that they were made for.
bool holds_produced_integers(const Operator& op, const Case& input) {
  bool holds = false;
  for (const auto& chain : op.inputs.chains) {
    for (const Chain::Link& link : chain->links) {
      if (link.source.kind != ChainSource::Kind::result) continue;
      for_each_tensor(input.arguments[link.place], [&](size_t t) {
        holds = holds || info(input.tensors[t].dtype).category == Category::integer;
      });
    }
  }
  return holds;
}

}  // namespace

bool is_aten_backward(const Operator& op) {
  return !op.traits.third_party && op.family.find("_backward") != std::string::npos;
}

bool is_aten_private(const Operator& op) {
  return op.family.starts_with("aten::_") && !op.family.starts_with("aten::__") &&
         !op.family.starts_with("aten::_foreach");
}

bool is_guard_against_callers(const Operator& op, const Case& input) {
  return is_aten_private(op) || (!op.traits.third_party && has_unknown_reduction(op, input));
}

std::string_view why_meaningless(const Trial& trial) {
  const Operator& op = trial.op();
  if (op.traits.third_party) return {};
  if (has_unknown_reduction(op, trial.input())) return "reduction is none of its enumerators";
  return is_aten_backward(op) && !may_be_produced(op, trial.input(), trial.workspace().limits)
             ? "no forward call gives these arguments"
             : "";
}

bool is_about_meaning(Symptom symptom) {
  switch (symptom) {
    case Symptom::signal:
    case Symptom::hang:
    case Symptom::runaway:
    case Symptom::assertion:
    case Symptom::stray_write:
    case Symptom::stale:
    case Symptom::unrepeatable:
    case Symptom::moved:
    case Symptom::input_changed:
    case Symptom::changed_by_refusal:
    case Symptom::grows:
    case Symptom::aliases_input:
    case Symptom::not_returned:
    case Symptom::left_device:
    case Symptom::version: return false;
    default: return true;
  }
}

bool may_derive(const Trial& trial, const Case& other) {
  const Operator& op = trial.op();
  if (breach_of_contract(op, other)) return false;
  if (op.inputs.chains.empty() || op.traits.elementwise) return true;
  if (holds_produced_integers(op, other)) return false;
  // ATen's other consumers are public, and check their shapes.
  const bool trusts_shapes = op.traits.third_party || is_aten_backward(op);
  return !trusts_shapes || may_be_produced(op, other, trial.workspace().limits);
}

}  // namespace opfuzz
