#include "fuzz/properties/gradient/function.h"

#include <algorithm>

#include "generators/random.h"
#include "generators/text.h"
#include "ops/rules/gradient_table.h"

namespace opfuzz::gradient {
namespace {

// Only then are the vectors of a factorisation unique, but for their signs.
bool is_real_and_square(const Case& input, const Result& result) {
  const Dims& shape = input.tensors[0].shape;
  return !is_complex(result.values.dtype) && shape.size() >= 2 &&
         shape.back() == shape[shape.size() - 2];
}

// A kernel may return anything for a gradient that its caller did not ask for.
bool is_masked_off(const Case& input, const Result& result) {
  return std::ranges::any_of(input.arguments, [&](const Argument& argument) {
    return argument.name == "output_mask" && result.returned >= 0 &&
           result.returned < std::ssize(argument.items) &&
           argument.items[result.returned] == Item(Number(false));
  });
}

bool is_waived(const Operator& op, const Call& plain, const Result& result) {
  if (is_masked_off(*plain.input, result)) return true;
  if (op.traits.waivers.empty()) return false;
  const std::string name = result.operand >= 0 ? plain.input->argument_of(result.operand).name
                                               : returned_name(op, std::max(result.returned, 0));
  return !caveat_on(op, Caveat::constant, name).empty() ||
         (!caveat_on(op, Caveat::gauge, name).empty() && !is_real_and_square(*plain.input, result));
}

}  // namespace

Mask differentiable_inputs(const Operator& op, const Case& input) {
  Mask mask(input.tensors.size(), false);
  for (size_t p = 0; p < input.arguments.size(); ++p) {
    if (!caveat_on(op, Caveat::constant, op.signature[p].name).empty()) continue;
    for_each_tensor(input.arguments[p],
                    [&](size_t t) { mask[t] = is_inexact(input.tensors[t].dtype); });
  }
  return mask;
}

Mask differentiable_results(const Operator& op, const Call& plain) {
  Mask mask;
  for (const Result& result : plain.results) {
    const bool is_scratch = !mask.empty() && !op.traits.auxiliary_results.empty();
    mask.push_back(result.kind == Result::Kind::tensor && is_inexact(result.values.dtype) &&
                   !is_scratch && !is_waived(op, plain, result));
  }
  return mask;
}

Question seeded_question(const Call& plain, Mode mode, const Mask& wrt, const Mask& of) {
  const Case& input = *plain.input;
  Question question{plain.variant, true, {.first = {mode, wrt}, .plain = &plain}};
  std::vector<Seed>& seeds = question.request.first.seeds;
  const Mask& seeded = mode == Mode::reverse ? of : wrt;
  seeds.resize(seeded.size());
  for (size_t k = 0; k < seeded.size(); ++k) {
    if (!seeded[k]) continue;
    seeds[k].kind = Seed::Kind::given;
    if (mode == Mode::reverse) {
      const Array& result = plain.results[k].values;
      seeds[k].values = seed_values(result.dtype, result.shape, mix(input.seed, 2 * k));
    } else {
      // A tensor that is passed twice has one tangent.
      const Tensor& tensor = input.tensors[k];
      const size_t first = tensor.same_as >= 0 ? tensor.same_as : k;
      seeds[k].values = seed_values(tensor.dtype, tensor.shape, mix(input.seed, 2 * first + 1));
    }
  }
  return question;
}

Function::Function(Caller& caller, const Call& plain)
    : caller_(caller), plain_(plain), first_{plain.variant, true, {.plain = &plain}} {
  add_case_tensors(differentiable_inputs(caller.op(), input()));
  const Mask used = differentiable_results(caller.op(), plain);
  for (size_t r = 0; r < used.size(); ++r)
    outputs_.add(plain.results[r].values.dtype, plain.results[r].values.shape, used[r]);
  finish();
  for (size_t r = 0; r < used.size(); ++r) outputs_.put(r, plain.results[r].values, around_.centre);
}

Function::Function(Caller& caller, const Call& plain, const Answer& first)
    : caller_(caller), plain_(plain), first_(unanswered(first)) {
  const Differentiation& request = first.request;
  add_case_tensors(request.first.inputs);
  const bool is_gradient = request.first.mode == Mode::reverse;
  for (const Seed& seed : request.first.seeds)
    inputs_.add(seed.values.dtype, seed.values.shape, seed.kind == Seed::Kind::given);
  const Mask results = differentiable_results(caller.op(), plain);
  for (size_t k = 0; k < request.derivatives.size(); ++k) {
    const std::optional<Array>& values = request.derivatives[k];
    const bool is_used = values && (is_gradient || (k < results.size() && results[k]));
    outputs_.add(values ? values->dtype : DType::float64, values ? values->shape : Dims(), is_used);
  }
  finish();
  for (size_t k = 0; k < request.first.seeds.size(); ++k)
    inputs_.put(input().tensors.size() + k, request.first.seeds[k].values, around_.point);
  for (size_t k = 0; k < request.derivatives.size(); ++k) {
    if (request.derivatives[k]) outputs_.put(k, *request.derivatives[k], around_.centre);
  }
}

void Function::add_case_tensors(const Mask& used) {
  moved_ = input();
  for (size_t t = 0; t < used.size(); ++t) {
    Tensor& tensor = moved_.tensors[t];
    inputs_.add(tensor.dtype, tensor.shape, used[t]);
    if (used[t]) tensor = literal_tensor(tensor.elements());
  }
}

void Function::finish() {
  for (const Frame* frame : {&inputs_, &outputs_}) {
    for (size_t t = 0; t < frame->tensors(); ++t) {
      const Frame::Part& part = (*frame)[t];
      if (part.is_used && info(part.dtype).epsilon > info(coarsest_).epsilon)
        coarsest_ = part.dtype;
    }
  }
  around_ = {[this](const Vector& point) { return evaluate(point); }, Vector(inputs_.size()),
             Vector(outputs_.size()), &Grade::of(coarsest_)};
  for (size_t t = 0; t < moved_.tensors.size(); ++t) {
    if (inputs_[t].is_used) inputs_.put(t, moved_.tensors[t].elements(), around_.point);
  }
}

void Function::move_to(const Vector& point, Pass& first) const {
  const size_t count = moved_.tensors.size();
  for (size_t t = 0; t < inputs_.tensors(); ++t) {
    if (!inputs_[t].is_used) continue;
    if (t < count) {
      moved_.tensors[t].pattern = inputs_.take(t, point).bytes;
    } else {
      first.seeds[t - count].values = inputs_.take(t, point);
    }
  }
}

std::optional<Vector> Function::evaluate(const Vector& point) const {
  Question first = first_;
  move_to(point, first.request.first);
  Vector values(outputs_.size());
  if (is_operator()) {
    const auto results = caller_.results_of(moved_);
    if (results.size() != outputs_.tensors()) return std::nullopt;
    for (size_t r = 0; r < results.size(); ++r) {
      if (!outputs_.put(r, results[r].values, values)) return std::nullopt;
    }
    return values;
  }
  const Answer answer = caller_.ask(moved_, std::move(first));
  const auto& derivatives = answer.request.derivatives;
  if (!answer.is_done() || derivatives.size() != outputs_.tensors()) return std::nullopt;
  for (size_t k = 0; k < derivatives.size(); ++k) {
    if (derivatives[k] && !outputs_.put(k, *derivatives[k], values)) return std::nullopt;
  }
  return values;
}

Question Function::question(Mode mode, const Mask& wrt, const Mask& of, const Vector& seed) const {
  Question question = first_;
  Pass& pass = is_operator() ? question.request.first : question.request.second;
  const Frame& frame = mode == Mode::reverse ? outputs_ : inputs_;
  const Mask& seeded = mode == Mode::reverse ? of : wrt;
  pass = {mode, wrt, std::vector<Seed>(frame.tensors())};
  for (size_t k = 0; k < frame.tensors(); ++k) {
    if (seeded[k]) pass.seeds[k] = {Seed::Kind::given, frame.take(k, seed)};
  }
  return question;
}

Claim Function::ask(const Case& other, Question question) const {
  Claim claim{caller_.ask(other, std::move(question))};
  Differentiation& request = claim.answer.request;
  const Frame& frame = request.last().mode == Mode::reverse ? inputs_ : outputs_;
  claim.values.resize(frame.size());
  if (!claim.answer.is_done()) return claim;
  // Another shape means that the operator's result changes when it is differentiated.
  bool fits =
      request.derivatives.size() == frame.tensors() && request.tracked.size() == outputs_.tensors();
  for (size_t k = 0; k < frame.tensors() && fits; ++k)
    fits = !request.derivatives[k] || frame.put(k, *request.derivatives[k], claim.values);
  if (!fits) request.outcome = Outcome::declined;
  return claim;
}

Claim Function::ask_at(const Vector& point, Question question) const {
  move_to(point, question.request.first);
  return ask(moved_, std::move(question));
}

std::string Function::input_name(size_t tensor) const {
  const size_t count = input().tensors.size();
  if (tensor < count) return input().tensor_name(tensor);
  return first_.request.first.mode == Mode::reverse
             ? cat("grad(", result_name(caller_.op(), plain_, tensor - count), ")")
             : cat("tangent(", input().tensor_name(tensor - count), ")");
}

std::string Function::output_name(size_t tensor) const {
  if (first_.request.first.mode == Mode::reverse)
    return cat("grad(", input().tensor_name(tensor), ")");
  const std::string name = result_name(caller_.op(), plain_, tensor);
  return is_operator() ? name : cat("tangent(", name, ")");
}

}  // namespace opfuzz::gradient
