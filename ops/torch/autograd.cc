#include "ops/torch/autograd.h"

#include <algorithm>

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_make_dual.h>
#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/functions/basic_ops.h>

#include "ops/device.h"
#include "ops/differentiation.h"
#include "ops/torch/enums.h"

namespace opfuzz {
namespace {

using Outcome = Differentiation::Outcome;

// PyTorch has no type of error for these, only its words.
constexpr auto kDeclinedWords = std::to_array<std::string_view>(
    {"not differentiable", "ill-defined", "is not computed", "modified inplace", "is a view and",
     "Expected grad_output to have non-zero size"});
constexpr auto kNoFormulaWords = std::to_array<std::string_view>(
    {"not implemented", "not been implemented", "not yet implemented", "not support", "n't support",
     "nsupported", "only support", "differentiate twice", "no autograd formula"});

bool says_any(const std::string& message, std::span<const std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view words) { return message.find(words) != std::string::npos; });
}

c10::IntArrayRef as_list(const Dims& dims) { return {dims.data(), dims.size()}; }

// Backward through an operator with no autograd kernel only warns, and gives no gradient.
class FallbackWatch final : public c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override {
    was_reached = was_reached || warning.msg().find("autograd kernel") != std::string::npos;
  }
  bool was_reached = false;
};

class DualLevel {
 public:
  DualLevel() = default;
  DualLevel(const DualLevel&) = delete;
  DualLevel& operator=(const DualLevel&) = delete;
  ~DualLevel() { torch::autograd::forward_ad::exit_dual_level(index); }

  const uint64_t index = torch::autograd::forward_ad::enter_dual_level();
};

at::Tensor tensor_for(const Seed& seed, const std::string& device) {
  if (seed.kind == Seed::Kind::omitted) return {};
  const View view = seed.layout.value_or(plain_view(seed.values.dtype, seed.values.shape));
  const int64_t extent = view.extent();
  at::Tensor tensor =
      at::empty(seed.layout ? c10::IntArrayRef(extent) : as_list(view.shape), to_torch(view.dtype));
  scatter(seed.values, view, static_cast<std::byte*>(tensor.mutable_data_ptr()));
  if (has_own_memory(device)) tensor = tensor.to(c10::Device(device));
  if (!seed.layout) return tensor;
  tensor = tensor.as_strided(as_list(view.shape), as_list(view.strides), view.offset);
  return view.conj ? tensor.conj() : tensor;
}

class Differentiator {
 public:
  Differentiator(const Call& call, const LentTensors& operands, const TensorFunction& invoke)
      : call_(call), request_(*call.differentiation), operands_(operands), invoke_(invoke) {}

  void run() {
    Tensors inputs;
    for (size_t i = 0; i < count_; ++i) {
      inputs.push_back(operands_[i]);
      request_.merged.push_back(is_repeat(i));
    }
    std::ranges::move(seeds_of(request_.first), std::back_inserter(inputs));
    const TensorFunction first = [&](Tensors all) {
      const Tensors seeds(all.begin() + static_cast<ptrdiff_t>(count_), all.end());
      all.resize(count_);
      return take(request_.first, [&](Tensors own) { return operate(std::move(own)); }, all, seeds);
    };
    read(request_.second.mode == Mode::none
             ? first(inputs)
             : take(request_.second, first, inputs, seeds_of(request_.second)));
  }

 private:
  bool is_repeat(size_t input) const {
    return input < count_ && call_.operands[input].same_as >= 0;
  }
  // A tensor that is passed twice stays one tensor when it is replaced.
  void share(Tensors& inputs) const {
    for (size_t i = 0; i < count_; ++i) {
      if (is_repeat(i)) inputs[i] = inputs[call_.operands[i].same_as];
    }
  }

  Tensors seeds_of(const Pass& pass) const {
    Tensors seeds;
    seeds.reserve(pass.seeds.size());
    for (const Seed& seed : pass.seeds) seeds.push_back(tensor_for(seed, call_.input->device));
    return seeds;
  }

  Tensors operate(Tensors inputs) {
    // A leaf cannot be written to. Its clone has a history even if the operator adds none.
    std::vector<std::pair<at::Tensor, std::decay_t<decltype(inputs[0].grad_fn())>>> clones;
    for (size_t i = 0; i < count_; ++i) {
      if (!call_.operands[i].written) continue;
      inputs[i] = inputs[i].clone();
      clones.emplace_back(inputs[i], inputs[i].grad_fn());
    }
    share(inputs);
    for (size_t i = count_; i < call_.operands.size(); ++i) inputs.push_back(operands_[i]);
    // In forward mode the formula runs inside the call.
    const bool has_tangents =
        request_.first.mode == Mode::forward || request_.second.mode == Mode::forward;
    request_.outcome = has_tangents ? Outcome::raised : Outcome::declined;
    Tensors results = invoke_(std::move(inputs));
    request_.outcome = Outcome::raised;
    for (const auto& [clone, history] : clones) {
      if (request_.first.mode != Mode::reverse || clone.grad_fn() != history) continue;
      std::ranges::replace_if(
          results, [&](const at::Tensor& result) { return result.is_same(clone); }, at::Tensor());
    }
    return results;
  }

  Tensors take(const Pass& pass, const TensorFunction& function, const Tensors& inputs,
               const Tensors& seeds) {
    return pass.mode == Mode::reverse ? reverse(pass, function, inputs, seeds)
                                      : forward(pass, function, inputs, seeds);
  }

  Tensors forward(const Pass& pass, const TensorFunction& function, Tensors inputs,
                  const Tensors& seeds) {
    const DualLevel level;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (pass.inputs[i] && !is_repeat(i))
        inputs[i] = at::_make_dual(inputs[i], seeds[i], static_cast<int64_t>(level.index));
    }
    share(inputs);
    Tensors tangents = function(std::move(inputs));
    request_.tracked.clear();
    for (at::Tensor& output : tangents) {
      if (output.defined()) output = at::Tensor(output._fw_grad(level.index));
      request_.tracked.push_back(output.defined());
    }
    return tangents;
  }

  Tensors reverse(const Pass& pass, const TensorFunction& function, const Tensors& inputs,
                  const Tensors& seeds) {
    Tensors leaves;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!pass.inputs[i] || is_repeat(i)) continue;
      leaves.push_back(inputs[i]);
      if (!inputs[i].requires_grad()) inputs[i].set_requires_grad(true);
    }
    const Tensors outputs = function(inputs);
    Tensors roots;
    Tensors incoming;
    request_.tracked.assign(pass.seeds.size(), false);
    for (size_t r = 0; r < std::min(outputs.size(), seeds.size()); ++r) {
      request_.tracked[r] = outputs[r].defined() && outputs[r].requires_grad();
      if (!request_.tracked[r] || !seeds[r].defined()) continue;
      // Such a node can fail the engine's checks before it gets to say what it is.
      if (dynamic_cast<torch::autograd::NotImplemented*>(outputs[r].grad_fn().get()) != nullptr)
        return none(Outcome::no_formula, inputs.size());
      // Gradients that differ in shape from the plain call's results are another property's.
      if (outputs[r].sizes() != seeds[r].sizes()) return none(Outcome::declined, inputs.size());
      const bool is_undefined = pass.seeds[r].kind == Seed::Kind::undefined;
      roots.push_back(is_undefined ? torch::autograd::UndefinedGrad().apply({outputs[r]})[0]
                                   : outputs[r]);
      incoming.push_back(seeds[r]);
    }
    if (roots.empty()) return none(Outcome::untracked, inputs.size());
    const Tensors found = gradients(roots, leaves, incoming, &pass != &request_.last());
    if (request_.second.mode == Mode::none) find_changed_seed(pass, seeds);
    Tensors all(inputs.size());
    for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
      if (pass.inputs[i] && !is_repeat(i)) all[i] = found[next++];
    }
    return all;
  }

  Tensors gradients(const Tensors& roots, const Tensors& leaves, const Tensors& incoming,
                    bool is_inner) {
    FallbackWatch watch;
    const c10::WarningUtils::WarningHandlerGuard guard(&watch);
    const bool create_graph = is_inner || request_.twist == Twist::create_graph;
    if (request_.twist == Twist::twice)
      torch::autograd::grad(roots, leaves, incoming, /*retain_graph=*/true, false, true);
    Tensors found = torch::autograd::grad(roots, leaves, incoming, create_graph, create_graph,
                                          /*allow_unused=*/true);
    if (watch.was_reached) shortfall_ = Outcome::no_formula;
    return found;
  }

  Tensors none(Outcome why, size_t count) {
    if (!shortfall_) shortfall_ = why;
    return Tensors(count);
  }

  void find_changed_seed(const Pass& pass, const Tensors& seeds) {
    for (size_t r = 0; r < seeds.size(); ++r) {
      Result now;
      read_tensor(seeds[r], call_.allocation_limit, now);
      if (now.kind == Result::Kind::tensor && !now.values.same_bytes(pass.seeds[r].values))
        request_.changed_seed = r;
    }
  }

  void read(const Tensors& derivatives) {
    if (std::ranges::count(request_.tracked, true) == 0) none(Outcome::untracked, 0);
    request_.derivatives.resize(derivatives.size());
    for (size_t i = 0; i < derivatives.size(); ++i) {
      const at::Tensor& tensor = derivatives[i];
      if (!tensor.defined()) continue;
      Result result;
      // A tensor that is known to be zero has no memory, and its clone has.
      read_tensor(tensor._is_zerotensor() ? tensor.clone() : tensor, call_.allocation_limit,
                  result);
      if (result.kind != Result::Kind::tensor) none(Outcome::not_dense, 0);
      request_.derivatives[i] = std::move(result.values);
    }
    request_.outcome = shortfall_.value_or(Outcome::done);
  }

  const Call& call_;
  Differentiation& request_;
  const LentTensors& operands_;
  const TensorFunction& invoke_;
  size_t count_ = call_.first_added_operand();
  std::optional<Outcome> shortfall_;
};

}  // namespace

bool has_autograd_kernel(const c10::OperatorHandle& handle) {
  using c10::DispatchKey;
  return std::ranges::any_of(
      std::array{DispatchKey::Autograd, DispatchKey::AutogradCPU, DispatchKey::AutogradCUDA,
                 DispatchKey::AutogradXPU, DispatchKey::AutogradPrivateUse1,
                 DispatchKey::CompositeImplicitAutograd},
      [&](DispatchKey key) { return handle.hasKernelForDispatchKey(key); });
}

void differentiate(const Call& call, const LentTensors& operands, const TensorFunction& invoke) {
  call.differentiation->outcome = Outcome::declined;
  try {
    Differentiator(call, operands, invoke).run();
  } catch (const c10::LinAlgError&) {
    // A matrix may be regular enough for the operator, and singular for its derivative.
    call.differentiation->outcome = Outcome::declined;
    throw;
  }
}

void classify_derivative_error(const Call& call) {
  Outcome& outcome = call.differentiation->outcome;
  // Autograd does not promise that an in-place call keeps what its own backward needs.
  const bool lost_its_input = call.variant->form == Form::inplace &&
                              call.message.find("by an inplace operation") != std::string::npos;
  // Python calls an operand of the wrong type unsupported, as where a gradient is None.
  const bool is_mistyped = call.message.starts_with("unsupported operand type");
  if (call.internal_assertion) {
    outcome = Outcome::raised;
  } else if (call.status == Status::too_large || lost_its_input ||
             says_any(call.message, kDeclinedWords)) {
    outcome = Outcome::declined;
  } else if (call.status == Status::unimplemented ||
             (says_any(call.message, kNoFormulaWords) && !is_mistyped)) {
    outcome = Outcome::no_formula;
  }
}

}  // namespace opfuzz
