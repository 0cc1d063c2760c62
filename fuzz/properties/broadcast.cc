// Broadcast arguments give what their expanded copies give. An in-place call cannot grow `self`, so
// it must refuse and leave `self` as it was.
#include <algorithm>

#include "fuzz/properties/applicability.h"
#include "fuzz/properties/compare.h"
#include "fuzz/properties/plausibility.h"
#include "fuzz/properties/properties.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

// The probe for an untagged operator makes one call for each element.
constexpr int64_t kMostProbed = 32;

Verdict inplace_refuses_to_broadcast_self(Trial& trial, const Variant& variant, size_t self) {
  const Call& call = trial.regardless(variant);
  if (call.returned()) return failed({Symptom::grows, &call, &trial.plain()});
  const bool changed =
      call.operands[self].reshaped || call.operands[self].inspect().changed_element;
  return changed ? failed({Symptom::changed_by_refusal, &call, nullptr, self}) : held();
}

std::vector<size_t> broadcasting_tensors(const Trial& trial) {
  const std::optional<Broadcasting>& rule = trial.op().traits.broadcasting;
  std::vector<size_t> tensors;
  for (size_t p = 0; p < trial.op().signature.size(); ++p) {
    if (rule && std::ranges::count(rule->parameters, p) == 0) continue;
    for_each_tensor(trial.input().arguments[p], [&](size_t t) { tensors.push_back(t); });
  }
  return tensors;
}

// The case with `tensors` expanded to each other and to the result, unless none needs it or can be.
std::optional<Case> expanded_case(const Case& input, const std::vector<size_t>& tensors, Dims batch,
                                  size_t core) {
  const auto batch_of = [&](const Dims& shape) {
    return Dims(shape.begin(), shape.end() - static_cast<ptrdiff_t>(core));
  };
  if (batch.size() < core) return std::nullopt;
  batch = batch_of(batch);
  for (const size_t t : tensors) {
    const Dims& shape = input.tensors[t].shape;
    const auto wider =
        shape.size() < core ? std::nullopt : broadcast_shapes(batch, batch_of(shape));
    if (!wider) return std::nullopt;
    batch = *wider;
  }
  if (std::ranges::all_of(tensors,
                          [&](size_t t) { return batch_of(input.tensors[t].shape) == batch; }))
    return std::nullopt;
  Case result = with_plain_layouts(input);
  for (const size_t t : tensors) {
    Tensor& tensor = result.tensors[t];
    Dims shape = batch;
    shape.insert(shape.end(), tensor.shape.end() - static_cast<ptrdiff_t>(core),
                 tensor.shape.end());
    tensor = literal_tensor(expanded(tensor.elements(), shape));
  }
  return result;
}

// A 0-dim tensor gives way in type promotion, and its expanded copy does not.
bool promotion_may_change(const Case& input, const std::vector<size_t>& tensors) {
  return std::ranges::any_of(tensors, [&](size_t t) {
    const Tensor& scalar = input.tensors[t];
    return scalar.shape.empty() && scalar.dtype != DType::boolean &&
           std::ranges::any_of(tensors, [&](size_t other) {
             return input.tensors[other].dtype != scalar.dtype &&
                    input.tensors[other].dtype != DType::boolean;
           });
  });
}

// Whether each element of the result is what the operator gives for that position's inputs alone.
bool behaves_elementwise(Trial& whole) {
  const Array& result = whole.plain().results[0].values;
  const Case& input = whole.input();
  if (result.count() < 2 || result.count() > kMostProbed || result.shape != input.tensors[0].shape)
    return false;
  for (int64_t i = 0; i < result.count(); ++i) {
    Case single = input;
    for (Tensor& tensor : single.tensors) {
      Array element(tensor.dtype, Dims(tensor.shape.size(), 1));
      element.set(0, tensor.elements().at(i));
      tensor = literal_tensor(element);
    }
    const Call& call = whole.derive(std::move(single)).plain();
    if (!call.returned() || call.results[0].values.count() != 1 ||
        !identical(call.results[0].values.at(0), result.at(i)))
      return false;
  }
  return true;
}

// Chance can make any operator look elementwise on one case, so the probe draws its own values.
bool is_elementwise(Trial& trial, Case expanded_input) {
  int64_t next = 0;
  for (Tensor& tensor : expanded_input.tensors) {
    Array values(tensor.dtype, tensor.shape);
    for (int64_t i = 0; i < values.count(); ++i)
      values.set(i, tensor.dtype == DType::boolean ? ++next % 2 : 1 + ++next * 7 % 11);
    tensor = literal_tensor(values);
  }
  if (!trial.op().inputs.chains.empty() && !may_derive(trial, expanded_input)) return false;
  Trial& probe = trial.derive(std::move(expanded_input));
  return probe.plain().returned() && behaves_elementwise(probe);
}

// An operator that is neither tagged nor ruled to broadcast may still look like one that does.
bool may_be_elementwise(const Trial& trial, const Call& plain) {
  const Dims& shape = plain.results[0].values.shape;
  return plain.results.size() == 1 && plain.variant->written.empty() &&
         element_count(shape) <= kMostProbed &&
         std::ranges::all_of(trial.input().tensors,
                             [&](const Tensor& t) { return broadcasts_to(t.shape, shape); }) &&
         std::ranges::none_of(trial.op().signature, [](const Parameter& p) {
           return p.is_list || p.role == Role::dimension || p.role == Role::index;
         });
}

Verdict gives_what_expanded_copies_give(Trial& trial) {
  constexpr std::string_view kUnknown = "the operator is not known to broadcast";
  const Traits& traits = trial.op().traits;
  const Call& plain = trial.plain();
  if (plain.results.empty() || plain.results[0].kind != Result::Kind::tensor)
    return skipped("a result is not a dense tensor");
  const bool is_declared = traits.elementwise || traits.broadcasting;
  if (!is_declared && !may_be_elementwise(trial, plain)) return skipped(kUnknown);
  const std::vector<size_t> tensors = broadcasting_tensors(trial);
  std::optional<Case> other = expanded_case(trial.input(), tensors, plain.results[0].values.shape,
                                            traits.broadcasting ? traits.broadcasting->core : 0);
  if (!other) return skipped("no argument is broadcast");
  if (!is_declared && !is_elementwise(trial, *other)) return skipped(kUnknown);
  if (promotion_may_change(trial.input(), tensors))
    return skipped("a 0-dim tensor promotes differently from its expanded copy");
  Trial& full = trial.derive(std::move(*other));
  if (!full.plain().returned()) return skipped("the expanded copies are refused");
  Verdict verdict = compare(full, plain, full.plain(), Relation::same_function);
  // The probe's values can hide that elements mix, as when they saturate a tanh after a matmul.
  if (verdict.is_failed() && !is_declared && !behaves_elementwise(full)) return skipped(kUnknown);
  return verdict;
}

}  // namespace

std::string_view broadcast_obstacle(const Operator& op) {
  const auto tensors = std::ranges::count(op.signature, Type::tensor, &Parameter::type);
  const bool has_list = std::ranges::any_of(
      op.signature, [](const Parameter& p) { return p.type == Type::tensor && p.is_list; });
  return tensors > 1 || has_list ? "" : "the operator takes fewer than two tensors";
}

Verdict check_broadcast(Trial& trial) {
  Verdicts all("no argument is broadcast");
  if (trial.input().tensors.size() < 2) return all.result();
  all.add(gives_what_expanded_copies_give(trial));
  for (const Variant& variant : trial.op().variants) {
    const auto self = tensor_to_grow(variant, trial.op(), trial.plain());
    if (self) all.add(inplace_refuses_to_broadcast_self(trial, variant, *self));
  }
  return all.result();
}

}  // namespace opfuzz
