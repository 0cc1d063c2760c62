#include "ops/torch/python_derivative.h"

#include <algorithm>
#include <utility>

#include "generators/text.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {
namespace {

// One item stands bare.
std::string sequence(const Lines& items) {
  return items.size() == 1 ? items[0] : cat("[", join(items, ", "), "]");
}

constexpr std::string_view kMarkLeaf = ".requires_grad_()";

// Marks each leaf where the call that `text` starts with takes it, unless one is no plain argument.
bool mark_leaves(std::string& text, const Lines& leaves) {
  std::string marked = text;
  for (const std::string& leaf : leaves) {
    size_t end = std::string::npos;
    for (const char* before : {"(", "[", " ", "="}) {
      for (const char* after : {",", ")", "]"}) {
        const size_t start = marked.find(cat(before, leaf, after));
        if (start != std::string::npos) end = std::min(end, start + 1 + leaf.size());
      }
    }
    if (end > std::min({marked.find('"'), marked.find("lambda "), marked.rfind("{}")}))
      return false;
    marked.insert(end, kMarkLeaf);
  }
  text = std::move(marked);
  return true;
}

std::vector<size_t> seeded_outputs(const Pass& pass) {
  std::vector<size_t> places;
  for (size_t r = 0; r < pass.seeds.size() && pass.mode == Mode::reverse; ++r) {
    if (pass.seeds[r].kind != Seed::Kind::omitted) places.push_back(r);
  }
  return places;
}

}  // namespace

DerivativeWriter::DerivativeWriter(Script& script, const Call& call)
    : script_(script),
      call_(call),
      request_(*call.differentiation),
      writer_(script.request.op, call, script.names),
      levels_(request_.second.mode == Mode::none ? 1 : 2) {
  lines_ = writer_.define_operands();
  for (size_t i = 0; i < call.first_added_operand(); ++i) inputs_.push_back(writer_.operand(i));
  define_seeds(request_.first);
  if (levels_ == 2) {
    inputs_.insert(inputs_.end(), seeds_[0].begin(), seeds_[0].end());
    define_seeds(request_.second);
  }
  flush();
}

void DerivativeWriter::flush() { script_.show(std::exchange(lines_, {})); }

Lines DerivativeWriter::folded(Lines expressions) {
  if (expressions.size() != 1 || lines_.empty()) return expressions;
  const std::string variable = expressions[0].substr(0, expressions[0].find('['));
  const std::string assignment = cat(indent_, variable, " = ");
  if (!lines_.back().starts_with(assignment)) return expressions;
  expressions[0].replace(0, variable.size(), lines_.back().substr(assignment.size()));
  lines_.pop_back();
  return expressions;
}

void DerivativeWriter::define_seeds(const Pass& pass) {
  const TensorWriter writer(call_.input->device, call_.fresh_poison);
  const std::vector<size_t> inputs = differentiated(pass);
  // A short, plain seed that one call reads is written in that call.
  constexpr size_t kLongestInPlace = 60;
  const bool is_read_once =
      levels_ == 1 && request_.twist != Twist::twice && !request_.changed_seed;
  Lines names(pass.seeds.size());
  for (size_t k = 0; k < names.size(); ++k) {
    const Seed& seed = pass.seeds[k];
    const bool is_tangent = pass.mode == Mode::forward;
    if (is_tangent ? std::ranges::count(inputs, k) == 0 : seed.kind == Seed::Kind::omitted)
      continue;
    const View view = seed.layout.value_or(plain_view(seed.values.dtype, seed.values.shape));
    const std::string tensor = writer.tensor(view, &seed.values);
    if (is_read_once && !seed.layout && tensor.size() <= kLongestInPlace) {
      names[k] = tensor;
      continue;
    }
    names[k] = script_.names.fresh(is_tangent       ? "d_" + inputs_[k]
                                   : seeds_.empty() ? "grad"
                                                    : "weights");
    add(cat(names[k], " = ", tensor));
  }
  seeds_.push_back(std::move(names));
}

std::vector<size_t> DerivativeWriter::differentiated(const Pass& pass) const {
  std::vector<size_t> places;
  for (size_t i = 0; i < pass.inputs.size(); ++i) {
    const bool is_repeat = i < call_.first_added_operand() && call_.operands[i].same_as >= 0;
    if (pass.inputs[i] && !is_repeat) places.push_back(i);
  }
  return places;
}

Lines DerivativeWriter::parameters() const {
  Lines names;
  for (const std::string& name : inputs_) {
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

void DerivativeWriter::define_function(size_t output) {
  returned_ = seeded_outputs(request_.last());
  if (std::ranges::count(returned_, output) == 0) returned_.push_back(output);
  const std::string name = script_.names.fresh("f");
  add(cat("def ", name, "(", join(parameters(), ", "), "):"));
  indent_ = "    ";
  add("return " + join(folded(write(levels_ - 1, returned_)), ", "));
  indent_.clear();
  function_ = name;
  flush();
}

std::string DerivativeWriter::function_value(size_t output, size_t input,
                                             const std::string& argument) const {
  Lines arguments = parameters();
  std::ranges::replace(arguments, inputs_[input], argument);
  const auto place = std::ranges::find(returned_, output) - returned_.begin();
  return cat(function_, "(", join(arguments, ", "), ")",
             returned_.size() > 1 ? cat("[", place, "]") : "");
}

Lines DerivativeWriter::differentiate(const Wanted& wanted) {
  Lines derivatives = write(levels_, wanted);
  flush();
  return derivatives;
}

std::string DerivativeWriter::derivative_for_one_use(size_t wanted) {
  std::string derivative = folded(write(levels_, {wanted}))[0];
  flush();
  return derivative;
}

Lines DerivativeWriter::write(size_t level, const Wanted& wanted) {
  if (level == levels_ - 1 && !function_.empty()) {
    const std::string name = script_.names.fresh("y");
    add(cat(name, " = ", function_, "(", join(parameters(), ", "), ")"));
    Lines outputs;
    for (const size_t k : wanted) {
      const auto place = std::ranges::find(returned_, k) - returned_.begin();
      outputs.push_back(returned_.size() > 1 ? cat(name, "[", place, "]") : name);
    }
    return outputs;
  }
  if (level == 0) return write_operator(wanted);
  return pass_at(level).mode == Mode::reverse ? write_reverse(level, wanted)
                                              : write_forward(level, wanted);
}

// The call has no results of its own: it may not even have been made yet.
std::string DerivativeWriter::result(size_t index, const std::string& returned) const {
  const Call& plain = *request_.plain;
  if (call_.variant->form == Form::inplace && plain.variant->form != Form::inplace) {
    std::vector<size_t> written;
    for (const size_t parameter : call_.variant->written)
      for_each_tensor(call_.input->arguments[parameter], [&](size_t t) { written.push_back(t); });
    return writer_.operand(written.at(index));
  }
  const Result& own = plain.results[index];
  if (own.operand >= 0) return writer_.operand(own.operand);
  return cat(returned, own.returned >= 0 ? cat("[", own.returned, "]") : "",
             own.item >= 0 ? cat("[", own.item, "]") : "");
}

Lines DerivativeWriter::write_operator(const Wanted& wanted) {
  // The operator may change them, and a leaf must not be written to.
  const bool may_mutate = !script_.request.op.traits.may_mutate.empty();
  for (size_t i = 0; i < call_.first_added_operand(); ++i) {
    const Operand& operand = call_.operands[i];
    // A copy would lose a constant's layout, which may be what the fault needs.
    const bool is_plain_constant = !request_.first.inputs[i] && operand.image->view().is_plain();
    if (operand.same_as < 0 && (operand.written || (may_mutate && is_plain_constant)))
      add(cat(inputs_[i], " = ", inputs_[i], ".clone()"));
  }
  const Traits& traits = script_.request.op.traits;
  if (traits.random || request_.plain->drew_random_numbers)
    add(cat("torch.manual_seed(", call_.input->seed, ")"));
  const bool returns = call_.variant->form != Form::inplace || call_.variant->index == 0;
  const std::string returned = returns ? script_.names.fresh("result") : "";
  add(cat(returned, returns ? " = " : "", writer_.expression()));
  Lines outputs;
  for (const size_t index : wanted) outputs.push_back(result(index, returned));
  return outputs;
}

// Gives the outputs and their incoming gradients, as arguments of `grad` with {} for the inputs.
std::string DerivativeWriter::write_roots(const Pass& pass, size_t level) {
  const Wanted seeded = seeded_outputs(pass);
  Lines outputs = write(level - 1, seeded);
  if (request_.twist != Twist::twice && (level == 1 || !function_.empty()))
    outputs = folded(std::move(outputs));
  Lines seeds;
  bool may_be_untracked = false;
  for (size_t k = 0; k < seeded.size(); ++k) {
    const bool is_known = level == levels_ && call_.returned() && !request_.tracked.empty();
    may_be_untracked = may_be_untracked || !(is_known && request_.tracked[seeded[k]]);
    if (pass.seeds[seeded[k]].kind == Seed::Kind::undefined)
      outputs[k] = cat("torch._C._functions.UndefinedGrad()(", outputs[k], ")");
    seeds.push_back(seeds_[level - 1][seeded[k]]);
  }
  if (seeded.size() == 1 || !may_be_untracked)
    return cat(sequence(outputs), ", {}, ", sequence(seeds));
  const std::string roots = script_.names.fresh("outputs");
  const std::string incoming = script_.names.fresh("incoming");
  add(cat(roots, ", ", incoming, " = zip(*(pair for pair in zip(", sequence(outputs), ", ",
          sequence(seeds), ") if pair[0].requires_grad))"));
  return cat(roots, ", {}, ", incoming);
}

Lines DerivativeWriter::write_reverse(size_t level, const Wanted& wanted) {
  const Pass& pass = pass_at(level);
  const std::vector<size_t> places = differentiated(pass);
  Lines names;
  for (const size_t i : places) names.push_back(inputs_[i]);
  std::string leaves = script_.names.fresh("inputs");
  add(cat(leaves, " = [",
          join(names, ", ", [](const std::string& name) { return cat(name, kMarkLeaf); }), "]"));
  const size_t lines_so_far = lines_.size();
  std::string arguments = write_roots(pass, level);
  if (lines_.size() == lines_so_far && request_.twist != Twist::twice &&
      mark_leaves(arguments, names)) {
    lines_.pop_back();
    leaves = sequence(names);
  }
  arguments.replace(arguments.rfind("{}"), 2, leaves);
  if (request_.twist == Twist::twice)
    add(cat("torch.autograd.grad(", arguments, ", retain_graph=True, allow_unused=True)"));
  const bool create_graph = level == 1 && (levels_ == 2 || request_.twist == Twist::create_graph);
  const std::string grads = script_.names.fresh("grads");
  add(cat(grads, " = torch.autograd.grad(", arguments, create_graph ? ", create_graph=True" : "",
          ", materialize_grads=True)"));
  Lines gradients;
  for (const size_t i : wanted)
    gradients.push_back(cat(grads, "[", std::ranges::find(places, i) - places.begin(), "]"));
  return gradients;
}

Lines DerivativeWriter::write_forward(size_t level, const Wanted& wanted) {
  add("with torch.autograd.forward_ad.dual_level():");
  indent_ += "    ";
  for (const size_t i : differentiated(pass_at(level))) {
    add(cat(inputs_[i], " = torch.autograd.forward_ad.make_dual(", inputs_[i], ", ",
            seeds_[level - 1][i], ")"));
  }
  const Lines outputs = write(level - 1, wanted);
  Lines tangents;
  for (size_t k = 0; k < outputs.size(); ++k) {
    const std::string& name = tangents.emplace_back(script_.names.fresh("tangent"));
    add(cat(name, " = torch.autograd.forward_ad.unpack_dual(", outputs[k], ").tangent"));
    if (level == levels_ && wanted[k] < request_.derivatives.size() &&
        !request_.derivatives[wanted[k]])
      add(cat(name, " = torch.zeros_like(", outputs[k], ") if ", name, " is None else ", name));
  }
  indent_.resize(indent_.size() - 4);
  return tangents;
}

}  // namespace opfuzz::python
