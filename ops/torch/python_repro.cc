#include "ops/torch/python_repro.h"

#include <algorithm>

#include "generators/text.h"
#include "ops/device.h"
#include "ops/lane_part.h"
#include "ops/overrun.h"
#include "ops/torch/python_device.h"
#include "ops/torch/python_text.h"

namespace opfuzz {
namespace {

using python::CallWriter;

// The repros of the properties that hold one call against another.
class ReproWriter : public python::Script {
 public:
  explicit ReproWriter(const ReproRequest& asked)
      : Script(asked), writer_(asked.op, call_, names) {}

  void write_body() {
    if (is_about_guise(failure.symptom) && !call_.returned()) return write_guise(*this);
    if (is_between_devices(failure)) return write_between_devices(*this);
    if (call_.differentiation != nullptr) return write_gradient(*this);
    if (is_about_lanes(failure)) return write_lanes(*this);
    if (is_overrun(failure)) return write_overrun();
    switch (failure.symptom) {
      case Symptom::signal:
      case Symptom::hang: return write_death();
      case Symptom::runaway:
      case Symptom::assertion:
      case Symptom::refuses: return write_bad_error();
      case Symptom::shape:
      case Symptom::dtype:
      case Symptom::values:
      case Symptom::imprecise:
      case Symptom::special_value: return write_comparison();
      case Symptom::stale:
      case Symptom::unrepeatable: return write_repetition();
      case Symptom::stray_write: return write_stray_write();
      case Symptom::grows:
      case Symptom::unsafe_cast:
      case Symptom::breaks_rule:
      case Symptom::accepts: return write_missing_refusal();
      case Symptom::aliases_input:
      case Symptom::not_returned: return write_identity();
      case Symptom::incorrect:
      case Symptom::special_result: return write_reference(*this);
      case Symptom::gradient:
      case Symptom::tangent:
      case Symptom::second_order:
      case Symptom::gradient_error: return write_gradient(*this);
      case Symptom::distribution: return write_distribution(*this);
      case Symptom::meta_result:
      case Symptom::meta_strides:
      case Symptom::meta_refuses:
      case Symptom::meta_accepts: return write_meta(*this);
      case Symptom::left_device: return python::write_left_device(*this);
      default: return write_side_effect();
    }
  }

 private:
  void write_death() {
    if (failure.symptom == Symptom::hang) {
      imports.insert("signal");
      add(cat("signal.alarm(", static_cast<int>(std::ceil(request.limits.seconds)), ")"));
    } else {
      open("for _ in range(1000):  # damage to the heap may take several calls to show");
    }
    show(writer_.define_operands());
    allow_refusal(refusals());
    make_call(writer_);
  }

  void write_bad_error() {
    show(writer_.define_operands());
    if (failure.symptom == Symptom::runaway) {
      imports.insert("resource");
      const std::string limit = names.fresh("limit");
      add(cat(limit,
              R"( = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize() + )",
              request.limits.bytes));
      add(cat("resource.setrlimit(resource.RLIMIT_DATA, (", limit, ", ", limit, "))"));
    } else if (failure.symptom == Symptom::refuses) {
      allow_refusal(refusals());
      call_reference_only();
    }
    const bool may_fail_later =
        failure.symptom == Symptom::assertion && is_accelerator(call_.input->device);
    open("try:");
    make_call(writer_);
    if (may_fail_later) {
      show({cat("torch.ones(1, device=", quote(call_.input->device),
                ")  # the next launch reports one that nobody checked")});
    }
    close();
    catch_refusal(failure.symptom == Symptom::runaway);
    if (failure.symptom == Symptom::runaway) {
      fault_if(R"(isinstance(error, MemoryError) or "alloc" in str(error))",
               R"("got", repr(error), "expected a result or a clear error")");
    } else if (failure.symptom == Symptom::assertion) {
      fault_if(cat(is_assertion(), may_fail_later ? R"( or " error: " in str(error))" : ""),
               R"("got", repr(error), "expected a result or a clear error")");
    } else {
      fault(R"("got", repr(error), "expected what the call before it returns")");
    }
  }

  // Makes the reference call on operands of its own, or on the failing call's where it only reads
  // them.
  CallWriter reference_writer() {
    const Call& reference = *failure.reference;
    CallWriter writer(request.op, reference, names);
    if (std::ranges::any_of(reference.operands, &Operand::written)) {
      show(writer.define_operands());
    } else {
      writer.derive_operands(writer_);
    }
    return writer;
  }
  void call_reference_only() { make_call(reference_writer()); }

  void write_missing_refusal() {
    show(writer_.define_operands());
    if (failure.symptom == Symptom::accepts) {
      open("try:");
      call_reference_only();
      close();
      open(cat("except (", refusals(), "):"));
    }
    allow_refusal(refusals());
    make_call(writer_);
    // What an invalid call returns may not even be safe to print.
    fault(quote("got a result, expected an error"));
  }

  // Whether the wrong element may be poison from past the end of an input that was not expanded.
  bool may_have_read_past(size_t operand) const {
    const Call& reference = *failure.reference;
    return call_.poison && failure.symptom == Symptom::values && is_nan(as_complex(failure.got)) &&
           operand < std::min(call_.first_added_operand(), reference.first_added_operand()) &&
           call_.operands[operand].image->view().shape !=
               reference.operands[operand].image->view().shape;
  }

  void write_comparison() {
    show(writer_.define_operands([&](size_t i) { return may_have_read_past(i); }));
    const bool may_refuse = std::ranges::any_of(call_.operands, [](const Operand& operand) {
      return !operand.image->view().is_plain() || operand.same_as >= 0;
    });
    if (failure.symptom == Symptom::shape &&
        call_.results.size() != failure.reference->results.size()) {
      const std::string expected = make_call(reference_writer(), "expected");
      subject_name = make_call(writer_, "result");
      return check_equal(cat("len(", subject_name, ")"), cat("len(", expected, ")"));
    }
    std::string expected = call_for_result(reference_writer(), *failure.reference,
                                           failure.reference_is_wrong ? "result" : "expected");
    const DType dtype = call_.results[failure.subject].values.dtype;
    const bool is_cast = dtype != failure.reference->results[failure.subject].values.dtype &&
                         failure.symptom != Symptom::dtype;
    if (may_refuse || (is_cast && failure.symptom != Symptom::imprecise))
      allow_refusal("RuntimeError");
    std::string got =
        call_for_result(writer_, call_, failure.reference_is_wrong ? "expected" : "result");
    if (is_cast) expected += cat(".to(torch.", info(dtype).name, ")");
    if (failure.reference_is_wrong) std::swap(got, expected);
    subject_name = got;
    if (failure.symptom == Symptom::shape) return check_equal(got + ".shape", expected + ".shape");
    if (failure.symptom == Symptom::dtype) return check_equal(got + ".dtype", expected + ".dtype");
    check_values(got, expected, call_.results[failure.subject].values);
  }

  void fill_fresh_memory(const Call& call) {
    if (call_.fresh_poison == failure.reference->fresh_poison || is_accelerator(call.input->device))
      return;
    imports.insert("ctypes");
    show({cat("ctypes.CDLL(None).mallopt(-6, ",
              call.fresh_poison ? "256)  # glibc now fills new memory with 0xff"
                                : "255)  # glibc now fills new memory with 0")});
  }

  // It has to come after the operands, which would take the blocks.
  void fill_device_memory(const Call& call) {
    if (call_.fresh_poison != failure.reference->fresh_poison && is_accelerator(call.input->device))
      show(python::fill_device_memory(call));
  }

  // What the heap holds varies, so the two calls are compared several times.
  void write_repetition() {
    const Call& reference = *failure.reference;
    const bool refilled = call_.poison != reference.poison;
    // A destination shows its filler by itself. Otherwise the call may have read past an input.
    const auto guarded = [&](size_t) { return refilled && call_.variant->form != Form::out; };
    const bool shares_operands =
        !refilled && std::ranges::none_of(call_.operands, &Operand::written);
    if (shares_operands) show(writer_.define_operands());
    open("for _ in range(20):");
    // The arguments may not match, and then the fix is to refuse them.
    allow_refusal(refusals());
    CallWriter own(request.op, reference, names);
    fill_fresh_memory(reference);
    if (!shares_operands) show(own.define_operands(guarded));
    fill_device_memory(reference);
    const std::string expected =
        call_for_result(shares_operands ? writer_ : own, reference, "first");
    fill_fresh_memory(call_);
    if (!shares_operands) show(writer_.define_operands(guarded));
    fill_device_memory(call_);
    subject_name = call_for_result(writer_, call_, "second");
    const Array& values = call_.results[failure.subject].values;
    if (values.shape != failure.reference->results[failure.subject].values.shape) {
      return check_equal(subject_name + ".shape", expected + ".shape");
    }
    check_values(subject_name, expected, values);
  }

  void write_stray_write() {
    show(writer_.define_operands([&](size_t i) { return i == failure.subject; }));
    const DType dtype = call_.operands[failure.subject].image->view().dtype;
    const int64_t place = failure.element + static_cast<int64_t>(kGuardBytes / info(dtype).size);
    subject_name = cat(writer_.memory(), "[", place, "]");
    const std::string before = names.fresh("before");
    add(cat(before, " = ", subject_name, ".item()"));
    allow_refusal(refusals());
    make_call(writer_);
    close();
    fault_if(cat("repr(", subject_name, ".item()) != repr(", before, ")"),
             cat(quote(cat(subject_name, " lies outside ", writer_.operand(failure.subject),
                           ", but got")),
                 ", ", subject_name, ".item(), \"expected\", ", before));
  }

  // Python cannot see the block, which may be scratch space. glibc can, in a process that starts
  // with its checks on.
  void write_overrun() {
    imports.insert("sys");
    set_environment(R"(if "MALLOC_CHECK_" not in os.environ:
    # glibc then aborts when it frees a block that was written just outside of.
    checked = {"MALLOC_CHECK_": "3", "LD_PRELOAD": "libc_malloc_debug.so.0"}
    os.execve(sys.executable, [sys.executable, __file__], {**os.environ, **checked}))");
    open("for _ in range(100):");
    show(writer_.define_operands());
    allow_refusal(refusals());
    make_call(writer_);
  }

  void write_identity() {
    show(writer_.define_operands());
    if (failure.symptom == Symptom::not_returned) {
      const std::string& operand = writer_.operand(failure.subject);
      subject_name = make_call(writer_, "result");
      return fault_if(cat("not any(t is ", operand, " for t in (", subject_name, " if isinstance(",
                          subject_name, ", tuple) else [", subject_name, "]))"),
                      quote(cat("got another tensor, expected ", operand, " itself")));
    }
    subject_name = call_for_result(writer_, call_, "result");
    const std::string& operand =
        writer_.operand(call_.results[failure.subject].shares_storage_with);
    fault_if(cat(subject_name, ".untyped_storage().data_ptr() == ", operand,
                 ".untyped_storage().data_ptr()"),
             quote(cat("got a view of ", operand, ", expected a new tensor")));
  }

  // Something about one operand is noted before the call, and compared after it.
  void write_side_effect() {
    show(writer_.define_operands());
    const std::string& x = subject_name = writer_.operand(failure.subject);
    std::string state = cat("repr((list(", x, ".shape), ", x, ".tolist()))");
    if (failure.symptom == Symptom::moved) state = cat("(", x, ".stride(), ", x, ".data_ptr())");
    if (failure.symptom == Symptom::version) state = x + "._version";
    const std::string before = names.fresh("before");
    add(cat(before, " = ", state));
    if (failure.symptom == Symptom::changed_by_refusal) {
      open("try:");
      make_call(writer_);
      close();
      open(cat("except (", refusals(), "):"));
    } else {
      if (failure.symptom != Symptom::version) allow_refusal(refusals());
      make_call(writer_);
    }
    if (failure.symptom != Symptom::version) return check_equal(state, before);
    fault_if(cat(state, " == ", before),
             cat("\"got version\", ", state, ", \"expected a higher one\""));
  }

  const Call& call_ = *failure.call;
  CallWriter writer_;
};

}  // namespace

Repro python_repro(const ReproRequest& request) {
  ReproWriter writer(request);
  python::write_on_device(writer, [&] { writer.write_body(); });
  return writer.finished();
}

}  // namespace opfuzz
