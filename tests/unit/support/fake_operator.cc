#include "tests/unit/support/fake_operator.h"

#include <algorithm>

#include "fuzz/findings/key.h"
#include "fuzz/properties/properties.h"

namespace opfuzz {
namespace {

Description describe(size_t tensors, const Traits& traits, const std::vector<Form>& forms) {
  Description op{"test::op", "test::op", "", tensors_signature(tensors), {}, traits};
  for (const Form form : forms) {
    const std::string word = form == Form::functional ? "functional"
                             : form == Form::inplace  ? "inplace"
                                                      : "out";
    Variant variant{.form = form, .name = op.name, .label = word, .identity = word};
    variant.index = op.variants.size();
    for (size_t p = 0; p < tensors; ++p) variant.slots.push_back({.parameter = p});
    if (form == Form::inplace) variant.written = {0};
    if (form == Form::out)
      variant.slots.push_back({.source = Slot::Source::destination, .keyword_only = true});
    op.variants.push_back(std::move(variant));
  }
  return op;
}

// Gives false if the operand cannot take the values.
bool write_to(Call& call, size_t index, const Array& values, bool refuses_unsafe_casts) {
  Operand& operand = call.operands[index];
  const View& view = operand.image->view();
  if (refuses_unsafe_casts && !casts_safely(values.dtype, view.dtype)) return false;
  const Array cast = converted(values, view.dtype);
  if (view.shape == values.shape) {
    scatter(cast, view, operand.storage());
  } else if (is_form(call, Form::out)) {
    operand.reshaped = operand.moved = true;
  } else {
    return false;
  }
  for (Operand& other : call.operands) other.version_moved |= other.memory == operand.memory;
  call.results.push_back({.values = cast, .operand = static_cast<int>(index)});
  return true;
}

}  // namespace

FakeOperator::FakeOperator(size_t tensors, Kernel kernel, const Traits& its_traits,
                           const std::vector<Form>& forms)
    : Operator(describe(tensors, its_traits, forms)), kernel_(std::move(kernel)) {}

void FakeOperator::perform(Call& call) const {
  Arrays inputs(call.first_added_operand());
  for (size_t i = 0; i < inputs.size(); ++i)
    gather(view_of(call, i), call.operands[i].storage(), inputs[i]);
  const Arrays results = kernel_(inputs, call);
  if (!results.empty() && is_form(call, Form::functional)) {
    for (const Array& values : results) call.results.push_back({.values = values});
  } else if (results.empty() || !write_to(call, is_form(call, Form::out) ? inputs.size() : 0,
                                          results[0], refuses_unsafe_casts)) {
    call.status = Status::refused;
  }
  if (tamper) tamper(call);
}

std::string FakeOperator::verdict(const std::string& property, const Case& input) const {
  Workspace workspace;
  Trial trial(*this, input, workspace);
  const auto place = std::ranges::find(kProperties, property, &Property::name);
  const Verdict result =
      check_all(trial, parse_properties({property}))[place - kProperties.begin()];
  switch (result.kind) {
    case Verdict::Kind::held: return "held";
    case Verdict::Kind::rejected: return "rejected";
    case Verdict::Kind::skipped: return cat("skipped: ", result.reason);
    case Verdict::Kind::failed: break;
  }
  return cat("failed: ", info(result.failure->symptom).name);
}

Array mapped(const Array& values, const std::function<double(double)>& function) {
  Array result = values;
  for (int64_t i = 0; i < values.count(); ++i) result.set(i, function(as_real(values.at(i))));
  return result;
}

Array array_of(const Dims& shape, const std::vector<double>& values, DType dtype) {
  return tensor_of(shape, values, dtype).elements();
}

}  // namespace opfuzz
