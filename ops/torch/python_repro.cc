#include "ops/torch/python_repro.h"

#include <algorithm>

#include "generators/complexity.h"
#include "generators/text.h"
#include "ops/torch/python_call.h"
#include "ops/torch/python_text.h"

namespace opfuzz {
namespace {

using python::CallWriter;
using python::Lines;

// What c10's errors become in Python.
constexpr std::string_view kRefusals = "RuntimeError, IndexError, ValueError, TypeError";

// A tolerance with one digit, between what is allowed and what was seen.
std::string tolerance(double allowed, double seen) {
  if (allowed == 0) return "0";
  const double unit = std::pow(10.0, std::floor(std::log10(allowed)));
  const double round =
      as_real(shortest(DType::float32, rounded(DType::float32, std::ceil(allowed / unit) * unit)));
  return float_text(round >= allowed && round < seen ? round : allowed);
}

class ReproWriter {
 public:
  explicit ReproWriter(const ReproRequest& request)
      : request_(request),
        failure_(request.failure),
        call_(*failure_.call),
        writer_(request.op, call_, names_) {}

  Repro write() {
    for (const std::string& library : request_.libraries)
      add(cat("torch.ops.load_library(", quote(library), ")"));
    if (call_.input->threads > 1 || call_.input->largest_tensor() > 1000)
      add(cat("torch.set_num_threads(", call_.input->threads, ")"));
    write_body();
    std::string source = cat("# ", one_line(request_.title), "\n");
    for (const std::string& line : imports_) source += line + "\n";
    source += cat(imports_.empty() ? "" : "\n", "import torch\n\n", join(lines_, "\n"), "\n");
    return {"repro.py", source, join(snippet_, "\n"), subject_name_};
  }

 private:
  void add(const std::string& line) { lines_.push_back(indent_ + line); }
  void show(const Lines& lines) {
    for (const std::string& line : lines) {
      add(line);
      snippet_.push_back(line);
    }
  }
  void open(const std::string& line) {
    add(line);
    indent_ += "    ";
  }
  void close() { indent_.resize(indent_.size() - 4); }

  // `report` holds the arguments of `print` that follow the word FAULT.
  void fault(const std::string& report) {
    add(cat("print(\"FAULT:\", ", report, ")"));
    add("raise SystemExit(1)");
  }
  void fault_if(const std::string& condition, const std::string& report) {
    open(cat("if ", condition, ":"));
    fault(report);
    close();
  }

  void allow_refusal(std::string_view errors) {
    imports_.insert("from contextlib import suppress");
    open(cat("with suppress(", errors, "):  # a clear refusal is no fault"));
  }

  // Gives the variable that holds what the call returns.
  std::string make_call(const CallWriter& writer, std::string_view kept_as = {}) {
    const std::string name = kept_as.empty() ? "" : names_.fresh(kept_as);
    show(writer.settings());
    show({name.empty() ? writer.expression() : cat(name, " = ", writer.expression())});
    return name;
  }

  std::string call_for_result(const CallWriter& writer, const Call& call, std::string_view name) {
    const bool is_operand = call.results[failure_.subject].operand >= 0;
    return writer.result(failure_.subject, make_call(writer, is_operand ? "" : name));
  }

  void write_body() {
    switch (failure_.symptom) {
      case Symptom::signal:
      case Symptom::hang: return write_death();
      case Symptom::runaway:
      case Symptom::assertion:
      case Symptom::refuses: return write_bad_error();
      case Symptom::shape:
      case Symptom::dtype:
      case Symptom::values:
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
      default: return write_side_effect();
    }
  }

  void write_death() {
    if (failure_.symptom == Symptom::hang) {
      imports_.insert("import signal");
      add(cat("signal.alarm(", static_cast<int>(std::ceil(request_.limits.seconds)), ")"));
    } else {
      open("for _ in range(1000):  # damage to the heap may take several calls to show");
    }
    show(writer_.define_operands());
    allow_refusal(kRefusals);
    make_call(writer_);
  }

  void write_bad_error() {
    show(writer_.define_operands());
    if (failure_.symptom == Symptom::runaway) {
      imports_.insert("import resource");
      const std::string limit = names_.fresh("limit");
      add(cat(limit,
              R"( = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize() + )",
              request_.limits.bytes));
      add(cat("resource.setrlimit(resource.RLIMIT_DATA, (", limit, ", ", limit, "))"));
    } else if (failure_.symptom == Symptom::refuses) {
      allow_refusal(kRefusals);
      call_reference_only();
    }
    open("try:");
    make_call(writer_);
    close();
    open(cat("except (", kRefusals, failure_.symptom == Symptom::runaway ? ", MemoryError" : "",
             ") as error:"));
    if (failure_.symptom == Symptom::runaway) {
      fault_if(R"(isinstance(error, MemoryError) or "alloc" in str(error))",
               R"("got", repr(error), "expected a result or a clear error")");
    } else if (failure_.symptom == Symptom::assertion) {
      fault_if(R"("INTERNAL ASSERT FAILED" in str(error))",
               R"("got", repr(error), "expected a result or a clear error")");
    } else {
      fault(R"("got", repr(error), "expected what the call before it returns")");
    }
  }

  // Makes the reference call on operands of its own, or on the failing call's where it only reads
  // them.
  CallWriter reference_writer() {
    const Call& reference = *failure_.reference;
    CallWriter writer(request_.op, reference, names_);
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
    if (failure_.symptom == Symptom::accepts) {
      open("try:");
      call_reference_only();
      close();
      open(cat("except (", kRefusals, "):"));
    }
    allow_refusal(kRefusals);
    make_call(writer_);
    // What an invalid call returns may not even be safe to print.
    fault(quote("got a result, expected an error"));
  }

  // Whether the wrong element may be poison from past the end of an input that was not expanded.
  bool may_have_read_past(size_t operand) const {
    const Call& reference = *failure_.reference;
    return call_.poison && failure_.symptom == Symptom::values &&
           is_nan(as_complex(failure_.got)) &&
           operand < std::min(call_.first_added_operand(), reference.first_added_operand()) &&
           call_.operands[operand].image->view().shape !=
               reference.operands[operand].image->view().shape;
  }

  void write_comparison() {
    show(writer_.define_operands([&](size_t i) { return may_have_read_past(i); }));
    const bool may_refuse = std::ranges::any_of(call_.operands, [](const Operand& operand) {
      return !operand.image->view().is_plain() || operand.same_as >= 0;
    });
    if (failure_.symptom == Symptom::shape &&
        call_.results.size() != failure_.reference->results.size()) {
      const std::string expected = make_call(reference_writer(), "expected");
      subject_name_ = make_call(writer_, "result");
      return check_equal(cat("len(", subject_name_, ")"), cat("len(", expected, ")"));
    }
    std::string expected = call_for_result(reference_writer(), *failure_.reference,
                                           failure_.reference_is_wrong ? "result" : "expected");
    const DType dtype = call_.results[failure_.subject].values.dtype;
    const bool is_cast = dtype != failure_.reference->results[failure_.subject].values.dtype &&
                         failure_.symptom != Symptom::dtype;
    if (may_refuse || is_cast) allow_refusal("RuntimeError");
    std::string got =
        call_for_result(writer_, call_, failure_.reference_is_wrong ? "expected" : "result");
    if (is_cast) expected += cat(".to(torch.", info(dtype).name, ")");
    if (failure_.reference_is_wrong) std::swap(got, expected);
    subject_name_ = got;
    if (failure_.symptom == Symptom::shape) return check_equal(got + ".shape", expected + ".shape");
    if (failure_.symptom == Symptom::dtype) return check_equal(got + ".dtype", expected + ".dtype");
    check_values(got, expected, call_.results[failure_.subject].values);
  }

  void check_equal(const std::string& got, const std::string& expected) {
    fault_if(cat(got, " != ", expected), cat("\"got\", ", got, ", \"expected\", ", expected));
  }

  void check_values(const std::string& got, const std::string& expected, const Array& values) {
    const double seen = magnitude(as_complex(failure_.got) - as_complex(failure_.expected));
    const std::string place =
        values.shape.empty() ? "" : python::list(unravel(failure_.element, values.shape));
    // Where another element is allowed more than this one's error, only this one can be compared.
    const bool whole = failure_.symptom != Symptom::special_value &&
                       std::isfinite(failure_.most_allowed) && !(seen <= 2 * failure_.most_allowed);
    const std::string a = whole ? got : got + place;
    const std::string b = whole ? expected : expected + place;
    const std::string report =
        values.count() <= kFewElements / 4 && whole
            ? cat("\"got\", ", a, ".tolist(), \"expected\", ", b, ".tolist()")
            : cat(quote(place + " got"), ", ", got, place, ".item(), \"expected\", ", expected,
                  place, ".item()");
    if (failure_.symptom == Symptom::special_value)
      return fault_if(cat("repr(", a, ".item()) != repr(", b, ".item())"), report);
    if (!is_inexact(values.dtype)) return fault_if(cat(a, ".tolist() != ", b, ".tolist()"), report);
    const std::string_view widened = values.dtype == DType::complex32 ? ".cfloat()" : "";
    fault_if(
        cat("not torch.allclose(", a, widened, ", ", b, widened, ", rtol=0, atol=",
            tolerance(whole ? failure_.most_allowed : failure_.allowed, seen), ", equal_nan=True)"),
        report);
  }

  void fill_fresh_memory(const Call& call) {
    if (call_.fresh_poison == failure_.reference->fresh_poison) return;
    imports_.insert("import ctypes");
    show({cat("ctypes.CDLL(None).mallopt(-6, ",
              call.fresh_poison ? "256)  # glibc now fills new memory with 0xff"
                                : "255)  # glibc now fills new memory with 0")});
  }

  // What the heap holds varies, so the two calls are compared several times.
  void write_repetition() {
    const Call& reference = *failure_.reference;
    const bool refilled = call_.poison != reference.poison;
    // A destination shows its filler by itself. Otherwise the call may have read past an input.
    const auto guarded = [&](size_t) { return refilled && call_.variant->form != Form::out; };
    const bool shares_operands =
        !refilled && std::ranges::none_of(call_.operands, &Operand::written);
    if (shares_operands) show(writer_.define_operands());
    open("for _ in range(20):");
    // An extension may have been given arguments that do not match.
    if (request_.op.traits.third_party) allow_refusal(kRefusals);
    CallWriter own(request_.op, reference, names_);
    fill_fresh_memory(reference);
    if (!shares_operands) show(own.define_operands(guarded));
    const std::string expected =
        call_for_result(shares_operands ? writer_ : own, reference, "first");
    fill_fresh_memory(call_);
    if (!shares_operands) show(writer_.define_operands(guarded));
    subject_name_ = call_for_result(writer_, call_, "second");
    const Array& values = call_.results[failure_.subject].values;
    if (values.shape != failure_.reference->results[failure_.subject].values.shape) {
      return check_equal(subject_name_ + ".shape", expected + ".shape");
    }
    check_values(subject_name_, expected, values);
  }

  void write_stray_write() {
    show(writer_.define_operands([&](size_t i) { return i == failure_.subject; }));
    const DType dtype = call_.operands[failure_.subject].image->view().dtype;
    const int64_t place = failure_.element + static_cast<int64_t>(kGuardBytes / info(dtype).size);
    subject_name_ = cat(writer_.memory(), "[", place, "]");
    const std::string before = names_.fresh("before");
    add(cat(before, " = ", subject_name_, ".item()"));
    allow_refusal(kRefusals);
    make_call(writer_);
    close();
    fault_if(cat("repr(", subject_name_, ".item()) != repr(", before, ")"),
             cat(quote(cat(subject_name_, " lies outside ", writer_.operand(failure_.subject),
                           ", but got")),
                 ", ", subject_name_, ".item(), \"expected\", ", before));
  }

  void write_identity() {
    show(writer_.define_operands());
    if (failure_.symptom == Symptom::not_returned) {
      const std::string& operand = writer_.operand(failure_.subject);
      subject_name_ = make_call(writer_, "result");
      return fault_if(cat("not any(t is ", operand, " for t in (", subject_name_, " if isinstance(",
                          subject_name_, ", tuple) else [", subject_name_, "]))"),
                      quote(cat("got another tensor, expected ", operand, " itself")));
    }
    subject_name_ = call_for_result(writer_, call_, "result");
    const std::string& operand =
        writer_.operand(call_.results[failure_.subject].shares_storage_with);
    fault_if(cat(subject_name_, ".untyped_storage().data_ptr() == ", operand,
                 ".untyped_storage().data_ptr()"),
             quote(cat("got a view of ", operand, ", expected a new tensor")));
  }

  // Something about one operand is noted before the call, and compared after it.
  void write_side_effect() {
    show(writer_.define_operands());
    const std::string& x = subject_name_ = writer_.operand(failure_.subject);
    std::string state = cat("repr((list(", x, ".shape), ", x, ".tolist()))");
    if (failure_.symptom == Symptom::moved) state = cat("(", x, ".stride(), ", x, ".data_ptr())");
    if (failure_.symptom == Symptom::version) state = x + "._version";
    const std::string before = names_.fresh("before");
    add(cat(before, " = ", state));
    if (failure_.symptom == Symptom::changed_by_refusal) {
      open("try:");
      make_call(writer_);
      close();
      open(cat("except (", kRefusals, "):"));
    } else {
      allow_refusal(kRefusals);
      make_call(writer_);
    }
    if (failure_.symptom != Symptom::version) return check_equal(state, before);
    fault_if(cat(state, " == ", before),
             cat("\"got version\", ", state, ", \"expected a higher one\""));
  }

  const ReproRequest& request_;
  const Failure& failure_;
  const Call& call_;
  python::Names names_;
  CallWriter writer_;
  std::set<std::string, std::greater<>> imports_;
  Lines lines_;
  Lines snippet_;
  std::string indent_;
  std::string subject_name_;
};

}  // namespace

Repro python_repro(const ReproRequest& request) { return ReproWriter(request).write(); }

}  // namespace opfuzz
