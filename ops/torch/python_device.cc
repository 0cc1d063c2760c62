#include "ops/torch/python_device.h"

#include <algorithm>

#include "generators/text.h"
#include "ops/torch/kernel_sets.h"
#include "ops/torch/python_derivative.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {
namespace {

constexpr std::string_view kTurnOffOneDnn = "torch.backends.mkldnn.enabled = False";

void set_up_accelerator(Script& script, const std::string& device) {
  const std::string type = device.substr(0, device.find(':'));
  if (type != "cuda") {
    script.imports.insert("types");
    script.open(
        cat("if not hasattr(torch, ", quote(type), "):  # PyTorch imports it on first use"));
    script.add(cat("torch._register_device_module(", quote(type), ", types.ModuleType(",
                   quote(type), "))"));
    return script.close();
  }
  for (const char* flag : {"cudnn.allow_tf32", "cuda.matmul.allow_tf32",
                           "cuda.matmul.allow_fp16_reduced_precision_reduction",
                           "cuda.matmul.allow_bf16_reduced_precision_reduction"})
    script.add(cat("torch.backends.", flag, " = False"));
  script.add(cat("torch.cuda.set_stream(torch.cuda.Stream(", quote(device), "))"));
}

// An error that spends the device is a crash, though Python gets it as an exception.
void abort_on_spent_device(Script& script, const std::string& device) {
  script.imports.insert("os");
  script.open("finally:");
  script.open("try:");
  script.add(cat("torch.ones(1, device=", quote(device), ").cpu()"));
  script.close();
  script.open("except RuntimeError as error:");
  script.add(R"(print("FAULT:", "the device no longer works:", repr(error), flush=True))");
  script.add("os.abort()");
}

// Gives a variable, or an expression, for the result or the gradient at fault.
std::string compute(Script& script, const Call& call, CallWriter& writer, std::string_view name) {
  if (call.differentiation == nullptr) {
    return call.results.size() > script.failure.subject &&
                   script.failure.call->results.size() == script.failure.reference->results.size()
               ? script.call_for_result(writer, call, name)
               : script.make_call(writer, name);
  }
  const auto tensor = static_cast<size_t>(call.results[script.failure.subject].returned);
  const std::string gradient = DerivativeWriter(script, call).derivative_for_one_use(tensor);
  std::string variable = script.names.fresh(name);
  script.show({cat(variable, " = ", gradient)});
  return variable;
}

// The program runs itself again as far as `value`, which a process can compute with only one
// capability.
std::string in_another_process(Script& script, const std::string& value, std::string_view name) {
  for (const char* module : {"os", "subprocess", "sys", "tempfile"}) script.imports.insert(module);
  const std::string_view capability = capability_of(script.failure.call->input->device);
  std::string result = script.names.fresh(name);
  const std::string file = script.names.fresh("file");
  const std::string settings = script.names.fresh("settings");
  script.show({cat("# ", result, ": the same, in a process that has ", kCapabilityVariable, "=",
                   capability)});
  script.open(R"(if "REPRO_SAVE_TO" in os.environ:)");
  script.add(cat("torch.save(", value, R"(, os.environ["REPRO_SAVE_TO"]))"));
  script.add("raise SystemExit(0)");
  script.close();
  script.open(cat("with tempfile.NamedTemporaryFile() as ", file, ":"));
  script.add(cat(settings, " = {", quote(kCapabilityVariable), ": ", quote(capability),
                 R"(, "REPRO_SAVE_TO": )", file, ".name}"));
  script.add(cat("subprocess.run([sys.executable, __file__], env={**os.environ, **", settings,
                 "}, check=True)"));
  script.add(cat(result, " = torch.load(", file, ".name, weights_only=True)"));
  script.close();
  return result;
}

// On the operands of `host`, where those can simply be moved.
std::string in_this_process(Script& script, const CallWriter& host, std::string_view name) {
  const Call& call = *script.failure.call;
  const std::string& device = call.input->device;
  if (device == kWithoutOneDnn) script.show({std::string(kTurnOffOneDnn)});
  CallWriter writer(script.request.op, call, script.names);
  if (call.differentiation != nullptr) return compute(script, call, writer, name);
  const bool can_move = std::ranges::all_of(call.operands, [&](const Operand& operand) {
    const bool is_plain = operand.image->view().is_plain() && operand.same_as < 0;
    return !operand.written && (is_plain || !has_own_memory(device));
  });
  if (can_move && script.request.op.traits.may_mutate.empty()) {
    Lines operands;
    for (size_t i = 0; i < call.operands.size(); ++i)
      operands.push_back(
          cat(host.operand(i), has_own_memory(device) ? cat(".to(", quote(device), ")") : ""));
    writer.set_operands(std::move(operands));
  } else {
    script.show(writer.define_operands());
  }
  return compute(script, call, writer, name);
}

}  // namespace

void write_on_device(Script& script, const std::function<void()>& write_body) {
  const Failure& failure = script.failure;
  const bool is_on_meta =
      failure.call->input->device == kMetaDevice && failure.reference != nullptr;
  const std::string& device = (is_on_meta ? failure.reference : failure.call)->input->device;
  const char* usual = std::getenv(kCapabilityVariable);
  const std::string variable = quote(kCapabilityVariable);
  if (is_accelerator(device)) {
    set_up_accelerator(script, device);
  } else if (!is_between_devices(failure) && device == kWithoutOneDnn) {
    script.show({std::string(kTurnOffOneDnn)});
  } else if (!is_between_devices(failure) && is_kernel_set(device)) {
    script.set_environment(cat("os.environ[", variable, "] = ", quote(capability_of(device))));
  } else if (usual != nullptr && is_kernel_set(device)) {
    script.set_environment(cat("os.environ.setdefault(", variable, ", ", quote(usual), ")"));
  }
  if (!is_accelerator(device) || failure.symptom != Symptom::signal) return write_body();
  script.open("try:");
  write_body();
  script.close_all();
  abort_on_spent_device(script, device);
}

void write_between_devices(Script& script) {
  const Failure& failure = script.failure;
  const Call& call = *failure.call;
  const Call& reference = *failure.reference;
  const bool swaps = failure.reference_is_wrong;
  CallWriter host(script.request.op, reference, script.names);
  if (reference.differentiation == nullptr) script.show(host.define_operands());
  const std::string_view wrong = reference.differentiation == nullptr ? "result" : "got";
  std::string expected = compute(script, reference, host, swaps ? wrong : "expected");
  const std::string_view name = swaps ? "expected" : wrong;
  std::string got = capability_of(call.input->device).empty()
                        ? in_this_process(script, host, name)
                        : in_another_process(script, expected, name);
  script.subject_name = swaps ? expected : got;
  if (call.results.size() != reference.results.size())
    return script.check_equal(cat("len(", got, ")"), cat("len(", expected, ")"));
  const Array& ours = call.results[failure.subject].values;
  const Array& theirs = reference.results[failure.subject].values;
  if (ours.shape != theirs.shape) return script.check_equal(got + ".shape", expected + ".shape");
  if (ours.dtype != theirs.dtype) return script.check_equal(got + ".dtype", expected + ".dtype");
  if (is_accelerator(call.input->device)) got += ".cpu()";
  if (swaps) std::swap(got, expected);
  script.check_values(got, expected, ours);
}

void write_left_device(Script& script) {
  const Call& call = *script.failure.call;
  CallWriter writer(script.request.op, call, script.names);
  script.show(writer.define_operands());
  script.subject_name = script.call_for_result(writer, call, "result");
  script.check_equal(script.subject_name + ".device",
                     cat("torch.empty(0, device=", quote(call.input->device), ").device"));
}

Lines fill_device_memory(const Call& call) {
  Lines sizes;
  for (const Result& result : call.results) {
    if (result.operand < 0 && result.values.count() > 0)
      sizes.push_back(cat(result.values.bytes.size()));
  }
  if (sizes.empty()) return {};
  return {cat("[torch.full([n], ", call.fresh_poison ? 255 : 0,
              ", dtype=torch.uint8, device=", quote(call.input->device), ") for n in [",
              join(sizes, ", "), "]]  # the allocator hands these blocks out again")};
}

}  // namespace opfuzz::python
