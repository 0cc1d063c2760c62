// The repros of the gradient property, and of whatever else goes wrong in a derivative.
#include <algorithm>

#include "generators/text.h"
#include "ops/torch/python_derivative.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {
namespace {

using Flaw = GradientEvidence::Flaw;

std::string index_of(const Spot& spot, const Dims& shape) {
  return shape.empty() ? "[()]" : list(unravel(spot.element, shape));
}

// The spot's value in `tensor`, as a Python float.
std::string value_at(const std::string& tensor, const Spot& spot, const Dims& shape,
                     bool is_complex) {
  return cat(tensor, shape.empty() ? "" : index_of(spot, shape), ".item()",
             spot.imaginary ? ".imag"
             : is_complex   ? ".real"
                            : "");
}

class GradientRepro {
 public:
  explicit GradientRepro(Script& script) : script_(script) {
    for (const char* builtin : {"abs", "zip", "pair"}) script.names.fresh(builtin);
  }

  void write() {
    if (failure_.symptom == Symptom::signal || failure_.symptom == Symptom::hang)
      return write_death();
    if (failure_.symptom <= Symptom::assertion) return write_error();
    const auto& evidence = std::any_cast<const GradientEvidence&>(failure_.evidence);
    if (evidence.flaw == Flaw::raises) return write_error();
    if (evidence.flaw == Flaw::changes_seed) return write_changed_seed(evidence);
    // Shrinking keeps the poison only where the fault needs it.
    if (call_.fresh_poison) {
      script_.imports.insert("ctypes");
      script_.show({"ctypes.CDLL(None).mallopt(-6, 256)  # glibc now fills new memory with 0xff"});
    }
    if (evidence.is_against_differences()) return write_difference(evidence);
    write_pair(evidence);
  }

 private:
  bool is_reverse() const { return call_.differentiation->last().mode == Mode::reverse; }
  // `.real` does no harm on a float.
  bool has_complex() const {
    const Call& plain = *call_.differentiation->plain;
    return std::ranges::any_of(plain.input->tensors,
                               [](const Tensor& t) { return is_complex(t.dtype); }) ||
           std::ranges::any_of(plain.results,
                               [](const Result& r) { return is_complex(r.values.dtype); });
  }

  void write_death() {
    if (failure_.symptom == Symptom::hang) {
      script_.imports.insert("signal");
      const auto seconds = static_cast<int>(std::ceil(script_.request.limits.seconds));
      script_.add(cat("signal.alarm(", seconds, ")"));
    } else {
      script_.open("for _ in range(1000):  # damage to the heap may take several calls to show");
    }
    DerivativeWriter writer(script_, call_);
    script_.allow_refusal(script_.refusals());
    writer.differentiate({});
  }

  void write_error() {
    DerivativeWriter writer(script_, call_);
    const bool is_runaway = failure_.symptom == Symptom::runaway;
    if (is_runaway) {
      script_.imports.insert("resource");
      const std::string limit = script_.names.fresh("limit");
      script_.add(
          cat(limit,
              R"( = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize() + )",
              script_.request.limits.bytes));
      script_.add(cat("resource.setrlimit(resource.RLIMIT_DATA, (", limit, ", ", limit, "))"));
    }
    if (failure_.symptom == Symptom::gradient_error) require_acceptance(writer);
    script_.open("try:");
    writer.differentiate({});
    script_.close();
    script_.catch_refusal(is_runaway);
    if (failure_.symptom == Symptom::gradient_error)
      return script_.fault(R"("got", repr(error), "expected a derivative")");
    script_.fault_if(is_runaway ? R"(isinstance(error, MemoryError) or "alloc" in str(error))"
                                : script_.is_assertion(),
                     R"("got", repr(error), "expected a derivative or a clear error")");
  }

  // It is a fair fix for the operator itself to refuse what its derivative cannot take.
  void require_acceptance(const DerivativeWriter& writer) {
    CallWriter plain(script_.request.op, call_, script_.names);
    const Lines definitions = plain.define_operands();
    const bool only_reads = script_.request.op.traits.may_mutate.empty() &&
                            std::ranges::none_of(call_.operands, &Operand::written);
    script_.allow_refusal(script_.refusals());
    if (only_reads) return script_.add(writer.plain_call());
    for (const std::string& line : definitions) script_.add(line);
    script_.add(plain.expression());
  }

  void write_changed_seed(const GradientEvidence& evidence) {
    DerivativeWriter writer(script_, call_);
    const std::string now = cat("repr(", writer.last_seed(evidence.output.tensor), ".tolist())");
    const std::string before = script_.names.fresh("before");
    script_.add(cat(before, " = ", now));
    writer.differentiate({});
    script_.check_equal(now, before);
  }

  // Gives the variable that holds the central difference.
  std::string write_central_difference(DerivativeWriter& writer, const GradientEvidence& evidence) {
    const std::string& x = writer.inputs()[evidence.input.tensor];
    const std::string expected = script_.names.fresh("expected");
    const int exponent = std::ilogb(evidence.step);
    const std::string length = cat("2.0**", exponent, evidence.input.imaginary ? " * 1j" : "");
    std::string step = length;
    Lines lines;
    if (element_count(evidence.input_shape) > 1) {
      step = script_.names.fresh("step");
      lines = {cat(step, " = torch.zeros_like(", x, ")"),
               cat(step, index_of(evidence.input, evidence.input_shape), " = ", length)};
    }
    if (evidence.mirror) {
      lines.push_back(cat(step, index_of(*evidence.mirror, evidence.input_shape), " = ",
                          evidence.input.imaginary ? "-" : "", length));
    }
    const auto at = [&](std::string_view sign) {
      return writer.function_value(evidence.output.tensor, evidence.input.tensor,
                                   cat(x, sign, step));
    };
    const std::string difference = cat("(", at(" + "), " - ", at(" - "), ")");
    lines.push_back(cat(expected, " = ",
                        value_at(difference, evidence.output, evidence.output_shape, has_complex()),
                        " / 2.0**", exponent + 1));
    script_.show(lines);
    return expected;
  }

  void write_difference(const GradientEvidence& evidence) {
    DerivativeWriter writer(script_, call_);
    writer.define_function(evidence.output.tensor);
    const std::string expected = write_central_difference(writer, evidence);
    const Spot& spot = is_reverse() ? evidence.input : evidence.output;
    const Dims& shape = is_reverse() ? evidence.input_shape : evidence.output_shape;
    const std::string derivative = evidence.mirror ? writer.differentiate({spot.tensor})[0]
                                                   : writer.derivative_for_one_use(spot.tensor);
    std::string got = value_at(derivative, spot, shape, has_complex());
    if (evidence.mirror && is_reverse()) {
      got += cat(spot.imaginary ? " - " : " + ",
                 value_at(derivative, *evidence.mirror, shape, has_complex()));
    }
    check(got, expected);
  }

  void write_pair(const GradientEvidence& evidence) {
    const Spot& spot = is_reverse() ? evidence.input : evidence.output;
    const Dims& shape = is_reverse() ? evidence.input_shape : evidence.output_shape;
    std::string expected = "0.0";
    if (failure_.reference != nullptr) {
      // The reference has a tensor of its own for each place in which the call has the same one.
      std::vector<size_t> places{spot.tensor};
      for (size_t t = 0; t < call_.first_added_operand() && is_reverse(); ++t) {
        if (call_.operands[t].same_as == static_cast<int>(spot.tensor)) places.push_back(t);
      }
      const Lines parts = DerivativeWriter(script_, *failure_.reference).differentiate(places);
      expected = script_.names.fresh("expected");
      script_.show({cat(expected, " = ", join(parts, " + ", [&](const std::string& part) {
                          return value_at(part, spot, shape, has_complex());
                        }))});
    }
    const std::string derivative =
        DerivativeWriter(script_, call_).derivative_for_one_use(spot.tensor);
    check(value_at(derivative, spot, shape, has_complex()), expected);
  }

  void check(const std::string& value, const std::string& expected) {
    const std::string& got = script_.subject_name = script_.names.fresh("got");
    script_.show({cat(got, " = ", value)});
    const double seen = std::abs(as_real(failure_.got) - as_real(failure_.expected));
    script_.fault_if(cat("not abs(", got, " - ", expected,
                         ") <= ", tolerance(failure_.allowed, std::isnan(seen) ? INFINITY : seen)),
                     cat("\"got\", ", got, ", \"expected\", ", expected));
  }

  Script& script_;
  const Failure& failure_ = script_.failure;
  const Call& call_ = *failure_.call;
};

}  // namespace

void write_gradient(Script& script) { GradientRepro(script).write(); }

}  // namespace opfuzz::python
