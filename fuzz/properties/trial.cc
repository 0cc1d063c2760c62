#include "fuzz/properties/trial.h"

#include <algorithm>
#include <utility>

#include "fuzz/properties/applicability.h"

namespace opfuzz {
namespace {

constexpr size_t kArenaBytes = size_t{256} << 10;
// Room past the last operand, so that a short overrun stays inside the workspace.
constexpr size_t kSlackBytes = size_t{64} << 10;
// Results far larger than the inputs test nothing new, and are slow.
constexpr int64_t kLeastAllocationLimit = int64_t{16} << 20;
constexpr int64_t kBytesPerInputElement = 256;
// In elements. Judging a result that differs takes several hundred bytes for each.
constexpr int64_t kLeastResultLimit = int64_t{1} << 18;

bool writes(const Variant& variant, const Case& input, size_t tensor) {
  bool found = false;
  for (const size_t parameter : variant.written) {
    for_each_tensor(input.arguments[parameter], [&](size_t i) { found = found || i == tensor; });
  }
  return found;
}

bool is_plain_for(const Operator& op, const View& view) {
  return view.is_plain() ||
         (op.traits.layouts != Layouts::any && nearest_layout(view, op.traits.layouts).is_plain());
}

}  // namespace

Workspace::Workspace(Limits call_limits)
    : limits(call_limits),
      memory_(new std::byte[2 * kArenaBytes + 2 * kSlackBytes]),
      records_(memory_.get(), kArenaBytes, &more_records_),
      operands_(memory_.get() + kArenaBytes + kSlackBytes, kArenaBytes, &more_operands_) {}

void Workspace::reset() {
  calls.clear();
  records_.release();
  operands_.release();
  // What is kept counts towards the next case's memory.
  if (std::cmp_greater(more_records_.bytes_held() + more_operands_.bytes_held(),
                       limits.bytes / 3)) {
    more_records_.free_idle();
    more_operands_.free_idle();
  }
}

struct Trial::Derived {
  Derived(const Operator& op, Case other, Workspace& workspace)
      : input(std::move(other)), trial(op, input, workspace) {}
  Case input;
  Trial trial;
};

Trial::Trial(const Operator& op, const Case& input, Workspace& workspace)
    : op_(op),
      input_(input),
      workspace_(workspace),
      largest_tensor_(input.largest_tensor()),
      odd_inputs_(op.traits.layout_is_meaning.empty() &&
                  std::ranges::any_of(
                      input.tensors,
                      [&](const Tensor& t) { return t.same_as >= 0 || !is_plain_for(op, t); })),
      slots_(op.variants.size(), &workspace.records_),
      tensors_(input.tensors.size(), &workspace.records_),
      images_(&workspace.records_),
      calls_(&workspace.records_) {}

Trial::~Trial() = default;

bool Trial::is_odd_for(const Variant& variant) const {
  if (odd_inputs_ || variant.form != Form::out) return odd_inputs_;
  return input_.destination.kind == Destination::Kind::input ||
         input_.destination.layout != Layout{};
}

const Call& Trial::plain() {
  if (plain_ == nullptr) plain_ = &perform(op_.variants[0], {true, input_.poison});
  return *plain_;
}

const Attempt& Trial::given(const Variant& variant) {
  std::optional<Attempt>& kept = slots_[variant.index].attempt;
  if (!kept)
    kept = variant.index == 0 && !odd_inputs_ ? Attempt{&plain()}
                                              : attempt(variant, {false, input_.poison});
  return *kept;
}

const Call* Trial::made(const Variant& variant) const {
  const std::optional<Attempt>& kept = slots_[variant.index].attempt;
  if (kept) return kept->call;
  return variant.index == 0 ? plain_ : nullptr;
}

const Call& Trial::launch_plain() {
  is_launching_ = true;
  plain();
  is_launching_ = false;
  return *plain_;
}

void Trial::launch(const Variant& variant, bool repeat) {
  is_launching_ = true;
  const Call* call = given(variant).call;
  if (repeat && call != nullptr && call->returned())
    slots_[variant.index].repeat = &again(*call, !call->poison, !call->poison);
  is_launching_ = false;
}

Attempt Trial::with_plain_layouts(const Variant& variant) {
  return variant.index == 0 ? Attempt{&plain()} : attempt(variant, {true, input_.poison});
}

const Call& Trial::again(const Call& call, bool poison, bool fresh_poison) {
  const Call*& ready = slots_[call.variant->index].repeat;
  if (ready != nullptr && ready->plain_layouts == call.plain_layouts && ready->poison == poison &&
      ready->fresh_poison == fresh_poison)
    return *std::exchange(ready, nullptr);
  return perform(*call.variant, {call.plain_layouts, poison, fresh_poison});
}

const Call& Trial::regardless(const Variant& variant) {
  return perform(variant, {!plain().returned(), input_.poison});
}

const Call& Trial::differentiated(const Variant& variant, bool plain_layouts,
                                  Differentiation& request) {
  return perform(variant,
                 {.plain = plain_layouts, .poison = input_.poison, .differentiation = &request});
}

Trial& Trial::derive(Case other) { return derive(op_, std::move(other)); }

Trial& Trial::derive(const Operator& op, Case other) {
  return derived_.emplace_back(std::make_unique<Derived>(op, std::move(other), workspace_))->trial;
}

Attempt Trial::attempt(const Variant& variant, Arrangement arrangement) {
  const std::string_view reason = obstacle_to(variant, op_, plain());
  return reason.empty() ? Attempt{&perform(variant, arrangement)} : Attempt{nullptr, reason};
}

const Image& Trial::image(size_t tensor, Arrangement arrangement) {
  const Tensor& source = input_.tensors[tensor];
  PerTensor& kept = tensors_[tensor];
  const Image*& slot = kept.images[(arrangement.plain ? 2 : 0) + (arrangement.poison ? 1 : 0)];
  if (slot != nullptr) return *slot;
  if (!arrangement.plain && is_plain_for(op_, source))
    return *(slot = &image(tensor, {true, arrangement.poison}));
  if (!kept.values) kept.values = source.elements();
  slot = &images_.emplace_front(arrangement.plain ? plain_view(source.dtype, source.shape)
                                                  : nearest_layout(source, op_.traits.layouts),
                                &*kept.values, arrangement.poison, workspace_.records_);
  return *slot;
}

void Trial::add_inputs(Call& call, Arrangement arrangement) {
  arrangement.plain = arrangement.plain || !odd_inputs_;
  // Where the schema does not say which inputs are written, the plain call shows it.
  const auto changes = [&](size_t tensor) {
    return writes(*call.variant, input_, tensor) ||
           (!arrangement.plain && !op_.traits.may_mutate.empty() &&
            plain().operands[tensor].inspect().changed_element);
  };
  for (size_t i = 0; i < input_.tensors.size(); ++i) {
    const Tensor& tensor = input_.tensors[i];
    const bool written = changes(i);
    const bool twice = !arrangement.plain && tensor.same_as >= 0;
    const bool any_written = written || (twice && changes(tensor.same_as));
    // Only an elementwise operator can be expected to read what it is overwriting.
    if (twice && (!any_written || (op_.traits.elementwise && !written && !tensor.is_expanded()))) {
      call.operands.push_back(call.operands[tensor.same_as]);
      call.operands.back().same_as = tensor.same_as;
      continue;
    }
    // No operator can write to a stride of 0.
    const bool plain =
        arrangement.plain || (written && tensor.is_expanded() && !op_.traits.changes_view);
    call.operands.push_back(
        Operand::copy_of(image(i, {plain, arrangement.poison}), workspace_.operands_));
    call.operands.back().written = writes(*call.variant, input_, i);
  }
}

void Trial::add_operand(Call& call, const View& view, const Array* values) {
  const Image& made = images_.emplace_front(view, values, call.poison, workspace_.records_);
  call.operands.push_back(Operand::copy_of(made, workspace_.operands_));
}

void Trial::add_destinations(Call& call, Arrangement arrangement) {
  const Destination& destination = input_.destination;
  bool first = true;
  for (View& view : destination_views(*call.variant, op_, plain())) {
    const bool may_be_input = first && destination.kind == Destination::Kind::input &&
                              !arrangement.plain && op_.traits.elementwise &&
                              !input_.tensors.empty();
    first = false;
    const View* self = may_be_input ? &call.operands[0].image->view() : nullptr;
    if (self != nullptr && self->dtype == view.dtype && self->shape == view.shape &&
        !self->is_expanded()) {
      call.operands[0].written = true;
      call.operands.push_back(call.operands[0]);
      call.operands.back().same_as = 0;
      continue;
    }
    if (!arrangement.plain && destination.kind == Destination::Kind::fitting &&
        destination.layout != Layout{}) {
      View odd =
          nearest_layout(destination.layout.view(view.dtype, view.shape), op_.traits.layouts);
      if (odd.extent() <= call.allocation_limit) view = std::move(odd);
    }
    add_operand(call, view, nullptr);
    call.operands.back().written = true;
  }
}

void Trial::add_scalars(Call& call) {
  for (const Slot& slot : call.variant->slots) {
    if (slot.source != Slot::Source::scalar_as_tensor) continue;
    const auto* number = input_.arguments[slot.parameter].get<Number>();
    if (number == nullptr) continue;
    Array value(input_.tensors[0].dtype, {});
    value.set(0, *number);
    add_operand(call, plain_view(value.dtype, {}), &value);
  }
}

const Call& Trial::perform(const Variant& variant, Arrangement arrangement) {
  Call& call = calls_.emplace_front();
  call.variant = &variant;
  call.input = &input_;
  call.plain_layouts = arrangement.plain;
  call.poison = arrangement.poison;
  call.fresh_poison = arrangement.fresh_poison;
  call.differentiation = arrangement.differentiation;
  call.allocation_limit = std::min(workspace_.limits.bytes,
                                   kLeastAllocationLimit + kBytesPerInputElement * largest_tensor_);
  add_inputs(call, arrangement);
  if (variant.form == Form::out) add_destinations(call, arrangement);
  if (variant.form == Form::overload) add_scalars(call);
  if (workspace_.before_call) workspace_.before_call(call);
  if (is_launching_) {
    op_.launch(call);
  } else {
    op_.perform(call);
  }
  int64_t elements = 0;
  for (const Result& result : call.results) elements = std::max(elements, result.values.count());
  if (call.returned() && elements > kLeastResultLimit &&
      elements > kLeastResultLimit + 4 * largest_tensor_)
    call.status = Status::too_large;
  workspace_.calls.push_back(&call);
  return call;
}

}  // namespace opfuzz
