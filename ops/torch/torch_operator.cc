#include "ops/torch/torch_operator.h"

#include <algorithm>
#include <unistd.h>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "generators/text.h"
#include "ops/torch/allocator.h"
#include "ops/torch/autograd.h"
#include "ops/torch/device_queue.h"
#include "ops/torch/enums.h"
#include "ops/torch/host.h"
#include "ops/torch/kernel_sets.h"
#include "ops/torch/methods.h"
#include "ops/torch/python_repro.h"
#include "ops/torch/refusal.h"
#include "ops/torch/result_reader.h"
#include "ops/torch/schema.h"
#include "ops/torch/tensors.h"
#include "ops/torch/through_python.h"

namespace opfuzz {
namespace {

c10::IValue box_number(const Number& number, Type type) {
  if (type == Type::floating || category(number) == Category::floating) return as_real(number);
  if (category(number) == Category::complex) return c10::complex<double>(as_complex(number));
  return category(number) == Category::boolean ? c10::IValue(std::get<bool>(number))
                                               : c10::IValue(as_integer(number));
}

// `Operands` gives the tensor for each operand by its place.
template <class Operands>
c10::IValue box_item(const Item& item, const Parameter& parameter, const Operands& tensors) {
  if (const auto* id = std::get_if<TensorId>(&item)) return tensors[id->index];
  if (const auto* number = std::get_if<Number>(&item)) return box_number(*number, parameter.type);
  const auto* text = std::get_if<std::string>(&item);
  if (text == nullptr) return {};
  if (parameter.type == Type::dtype) return to_torch(parse_dtype(*text));
  if (parameter.type == Type::device) return c10::Device(std::string(memory_of(*text)));
  return parameter.closed_words ? c10::IValue(enum_value(*text)) : c10::IValue(*text);
}

template <class Operands>
c10::IValue box_argument(const Argument& argument, const Parameter& parameter,
                         const c10::Argument& declared, const Operands& tensors) {
  if (!argument.is_list) return box_item(argument.items[0], parameter, tensors);
  const c10::TypePtr& type = declared.type();
  c10::impl::GenericList list(
      (parameter.optional ? type->containedType(0) : type)->containedType(0));
  list.reserve(argument.items.size());
  for (const Item& item : argument.items) list.push_back(box_item(item, parameter, tensors));
  return list;
}

// PyTorch resolves such a view before a third party's kernel sees it, and takes the first result
// for the copy to write back. With no such result it crashes, whatever the kernel does.
bool writes_to_lazy_view(const Call& call) {
  return std::ranges::any_of(call.operands, [](const Operand& operand) {
    return operand.written && (operand.image->view().conj || operand.image->view().neg);
  });
}

// Seeds the generators, and tells afterwards whether the call drew from one.
class SeededGenerators {
 public:
  explicit SeededGenerators(const Case& input) {
    add(c10::kCPU, input.seed);
    if (!is_accelerator(input.device)) return;
    try {
      add(c10::Device(input.device), input.seed);
    } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): it draws from the CPU's
    }
  }
  bool were_used() const {
    return std::ranges::any_of(
        all_, [](const auto& entry) { return !entry.first.get_state().equal(entry.second); });
  }

 private:
  void add(c10::Device device, uint64_t seed) {
    at::Generator generator = at::globalContext().defaultGenerator(device);
    generator.set_current_seed(seed);
    all_.emplace_back(generator, generator.get_state());
  }

  SmallVector<std::pair<at::Generator, at::Tensor>, 2> all_;  // each with its state before
};

// A device cannot raise an error for an index that is out of range, so it fails an assertion.
bool is_refusal(const DeviceQueue::Breakdown& breakdown) {
  if (breakdown.message.find("assert") == std::string::npos) return false;
  const Operator& op = breakdown.transfer.op;
  Call call = breakdown.transfer.call;
  const Case on_host = on_device(op.signature, *call.input, kHost);
  call.input = &on_host;
  call.status = Status::returned;
  op.perform(call);
  return call.status == Status::refused && !call.internal_assertion;
}

// What lasts from one call to the next. Only workers make calls, each on one thread.
struct Worker {
  static Worker& of_this_process() {
    // Never destroyed, since its tensors must not outlive the library.
    static Worker& worker = *new Worker;
    return worker;
  }

  void use_threads(int wanted) {
    if (wanted == threads) return;
    // Setting the count also starts a thread pool, which takes longer than a slice of cases.
    if (at::get_num_threads() != wanted) at::set_num_threads(wanted);
    threads = wanted;
  }

  Stack stack;
  SpareTensors spares;
  int threads = 0;
};

class TorchOperator final : public Operator {
 public:
  TorchOperator(Description description, std::vector<std::string> libraries)
      : Operator(std::move(description)), libraries_(std::move(libraries)) {
    for (const Variant& variant : variants) {
      const c10::OperatorHandle handle = find_handle(variant.name);
      const auto& returns = handle.schema().returns();
      entries_.push_back({handle, variant.method ? find_method(variant.name) : nullptr,
                          !returns.empty() && returns[0].alias_info() != nullptr,
                          is_function() || has_autograd_kernel(handle)});
    }
    traits.differentiable = entries_[0].has_derivative;
    traits.takes_guises = true;
    // Outside ATen, few authors tag their random operators.
    seeded_ = traits.third_party || std::ranges::any_of(entries_, [](const Entry& entry) {
                return entry.handle.hasTag(at::Tag::nondeterministic_seeded);
              });
  }

  void perform(Call& call) const override {
    launch(call);
    const Call* failed = has_own_memory(call.input->device) ? collect() : nullptr;
    if (failed == &call && call.refused_on_device) _exit(kRefusedOnDeviceStatus);
    if (failed != nullptr) std::abort();
  }

  const Call* collect() const override {
    const std::optional<DeviceQueue::Breakdown> breakdown = DeviceQueue::collect();
    if (!breakdown) return nullptr;
    std::fprintf(stderr, "%s\n", breakdown->message.c_str());
    breakdown->transfer.call.refused_on_device = is_refusal(*breakdown);
    return &breakdown->transfer.call;
  }

  void launch(Call& call) const override {
    const Entry& entry = entries_[call.variant->index];
    if (call.differentiation != nullptr && !entry.has_derivative) {
      call.status = Status::unimplemented;
      return;
    }
    if (traits.third_party && !is_function() && !entry.returns_its_writes &&
        writes_to_lazy_view(call)) {
      call.status = Status::unimplemented;
      call.message = "a conj or neg view can be written only by an operator that returns it";
      return;
    }
    // A catch-all kernel is called there too, but few that are written for the CPU were meant to
    // be.
    if (traits.third_party && call.input->device == kMetaDevice &&
        !entry.handle.hasKernelForDispatchKey(c10::DispatchKey::Meta)) {
      call.status = Status::unimplemented;
      call.message = cat(kLacksMetaKernel, call.variant->name);
      return;
    }
    if (!enter_kernel_set(*this, call)) return;
    Worker::of_this_process().use_threads(call.input->threads);
    FillingAllocator& allocator = FillingAllocator::installed();
    allocator.begin_call(call.fresh_poison, call.allocation_limit);
    if (has_own_memory(call.input->device)) {
      run_on_device(call, entry);
    } else {
      run(call, entry, nullptr);
    }
    call.bytes_asked = allocator.refused();
    if (call.bytes_asked > 0) call.status = Status::too_large;
    if (call.differentiation == nullptr && call.input->guise == nullptr)
      allocator.note_overrun(call);
    if (call.differentiation != nullptr && !call.returned()) classify_derivative_error(call);
  }

  bool has_kernel(const std::string& device) const override {
    using c10::DispatchKey;
    if (is_function()) return true;
    const auto has = [&](DispatchKey key) {
      return entries_[0].handle.hasKernelForDispatchKey(key);
    };
    const DispatchKey own = c10::computeDispatchKey(std::nullopt, c10::kStrided,
                                                    c10::Device(std::string(memory_of(device))));
    // A young back end has few kernels of its own, and falls back on the CPU's.
    const bool falls_back = c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(own);
    return (falls_back && has(DispatchKey::CPU)) ||
           std::ranges::any_of(std::array{own, DispatchKey::CompositeImplicitAutograd,
                                          DispatchKey::CompositeExplicitAutograd,
                                          DispatchKey::CompositeExplicitAutogradNonFunctional},
                               has);
  }

  std::span<const std::string> kernel_sets() const override { return other_kernel_sets(); }

  std::span<const Guise> guises() const override {
    return Host::current() != nullptr ? Host::current()->guises() : std::span<const Guise>();
  }

  Repro repro(const Failure& failure, const std::string& title,
              const Limits& limits) const override {
    // One of ATen's may have been held against a third party's, or have run on its device.
    const bool needs_libraries =
        traits.third_party || is_accelerator(failure.call->input->device) ||
        (failure.reference != nullptr && is_accelerator(failure.reference->input->device)) ||
        (failure.reference != nullptr && namespace_of(failure.reference->variant->name) != "aten");
    ReproRequest request{*this, failure, title, limits};
    if (needs_libraries) request.libraries = libraries_;
    if (Host::current() == nullptr) return python_repro(request);

    std::vector<std::string> called{failure.call->variant->name};
    if (failure.reference != nullptr) called.push_back(failure.reference->variant->name);
    request.prelude = Host::current()->prelude(called, failure.call->input->guise);
    Repro repro = python_repro(request);
    repro.needs_python = goes_through_python(*failure.call) ||
                         failure.call->variant->may_run_python ||
                         failure.call->input->device == kMetaDevice;
    return repro;
  }

 private:
  struct Entry {
    c10::OperatorHandle handle;
    const Method* method;
    bool returns_its_writes;
    bool has_derivative;
  };

  // A plain Python function has a schema, and no kernel.
  bool is_function() const { return variants[0].spelling.has_value(); }

  void run(Call& call, const Entry& entry, Transfer* transfer) const {
    Worker& worker = Worker::of_this_process();
    LentTensors tensors(call, worker.spares, transfer);
    std::optional<SeededGenerators> generators;
    if (seeded_ && call.input->device != kMetaDevice) generators.emplace(*call.input);
    try {
      Stack& stack = worker.stack;
      if (call.differentiation != nullptr) {
        differentiate(call, tensors, [&](const Tensors& operands) {
          invoke(call, entry, operands, stack);
          return take_tensor_results(call, stack, entry.handle.schema(), operands);
        });
      } else {
        invoke(call, entry, tensors, stack);
        read_results(call, stack, entry.handle.schema(), tensors, transfer);
      }
    } catch (const c10::Error& error) {
      record_refusal(call, error);
    } catch (...) {
      record_refusal(call);
    }
    worker.stack.clear();
    call.drew_random_numbers = generators && generators->were_used();
    tensors.take_back();
  }

  // An error here may be that of an earlier call, which has spent the device. `collect` tells.
  void run_on_device(Call& call, const Entry& entry) const {
    Transfer& transfer = DeviceQueue::of(call.input->device).add(*this, call);
    try {
      transfer.upload();
      run(call, entry, &transfer);
      transfer.download();
    } catch (...) {
      record_refusal(call);
    }
  }

  template <class Operands>
  void invoke(const Call& call, const Entry& entry, const Operands& tensors, Stack& stack) const {
    if (goes_through_python(call)) {
      Tensors distinct;
      for (size_t i = 0; i < call.operands.size(); ++i) {
        if (call.operands[i].same_as < 0) distinct.push_back(tensors[i]);
      }
      return call_through_python(*this, call, distinct, entry.handle.schema(), stack);
    }
    box(call, entry.handle.schema(), tensors, stack);
    if (entry.method != nullptr) {
      entry.method->call(stack);
    } else {
      entry.handle.callBoxed(stack);
    }
  }

  template <class Operands>
  void box(const Call& call, const c10::FunctionSchema& schema, const Operands& tensors,
           Stack& stack) const {
    const std::vector<Slot>& slots = call.variant->slots;

    size_t added = call.first_added_operand();
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].source == Slot::Source::argument) {
        const size_t p = slots[i].parameter;
        stack.push_back(
            box_argument(call.input->arguments[p], signature[p], schema.arguments()[i], tensors));
        continue;
      }
      const size_t count = operands_taken(call, slots[i]);
      if (slots[i].source == Slot::Source::destination_list) {
        c10::List<at::Tensor> list;
        for (size_t k = 0; k < count; ++k) list.push_back(tensors[added + k]);
        stack.emplace_back(std::move(list));
      } else {
        stack.push_back(count == 0 ? c10::IValue() : c10::IValue(tensors[added]));
      }
      added += count;
    }
  }

  std::vector<std::string> libraries_;
  std::vector<Entry> entries_;  // one for each variant
  bool seeded_ = false;
};

}  // namespace

std::unique_ptr<Operator> make_torch_operator(Description description,
                                              std::vector<std::string> libraries) {
  return std::make_unique<TorchOperator>(std::move(description), std::move(libraries));
}

}  // namespace opfuzz
