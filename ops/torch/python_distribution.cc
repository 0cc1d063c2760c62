// The repro of a failure of `distribution`: it draws a sample, and counts one event in it.
#include <algorithm>

#include "generators/text.h"
#include "ops/draws.h"
#include "ops/torch/python_script.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {
namespace {

using namespace draws;
using Kind = Event::Kind;

// Rounded away from the shares that pass, to as few digits as still tell it from `seen`.
std::string limit_text(double limit, double seen) {
  const double unit = std::pow(10.0, std::floor(std::log10(std::abs(seen - limit) / 10)));
  const double steps = seen > limit ? std::ceil(limit / unit) : std::floor(limit / unit);
  return share_text(steps * unit, 12);
}

class SampleWriter {
 public:
  explicit SampleWriter(Script& script)
      : script_(script),
        failure_(script.failure),
        evidence_(std::any_cast<const Evidence&>(failure_.evidence)),
        dtype_(real_dtype(failure_.call->results[failure_.subject].values.dtype)) {
    // These are the only names outside the functions, so no argument may take them.
    for (const char* name : {"draw", "draw_reference", "draws", "a", "b", "share", "right", "bad"})
      script.names.fresh(name);
  }

  void write() {
    define("draw", *failure_.call);
    if (evidence_.flaw == Flaw::differs) define("draw_reference", *failure_.reference);
    fill_fresh_memory();
    script_.add("torch.manual_seed(0)");
    if (may_be_refused()) script_.allow_refusal("RuntimeError");
    script_.subject_name = "draws";
    if (evidence_.flaw == Flaw::differs) return compare_samples();
    sample("draw");
    if (evidence_.flaw == Flaw::impossible) return look_for_impossible();
    measure("share", evidence_.event);
    check("share", evidence_.seen.share(), quote(chance_text(evidence_.chance)));
  }

 private:
  // A clear error is a fair fix for a layout, or for parameters whose draws go out of range.
  bool may_be_refused() const {
    return evidence_.flaw == Flaw::impossible ||
           std::ranges::any_of(failure_.call->operands,
                               [](const Operand& o) { return !o.image->view().is_plain(); });
  }

  // An element that the operator allocated and never wrote shows only if it holds what it did.
  void fill_fresh_memory() {
    const Call& call = *failure_.call;
    const Real value = evidence_.example;
    const bool is_filler = call.fresh_poison ? std::isnan(value) || value == -1 : value == 0;
    const bool is_one_value = evidence_.flaw == Flaw::impossible || evidence_.flaw == Flaw::stuck;
    if (!is_filler || !is_one_value || call.results[failure_.subject].operand >= 0) return;
    script_.imports.insert("ctypes");
    script_.add(cat("ctypes.CDLL(None).mallopt(-6, ", call.fresh_poison ? 256 : 255,
                    ")  # glibc now fills new memory with ", call.fresh_poison ? "0xff" : "0"));
  }

  void define(std::string_view function, const Call& call) {
    Names names = script_.names;
    CallWriter writer(script_.request.op, call, names);
    Lines body = writer.define_operands();
    const Result& result = call.results[failure_.subject];
    if (result.operand >= 0) body.push_back(writer.expression());
    std::string value = writer.result(failure_.subject, writer.expression());
    if (is_complex(result.values.dtype))
      value = cat("torch.view_as_real(", value, ".resolve_conj())");
    body.push_back(cat("return ", value, ".flatten()"));
    script_.show({cat("def ", function, "():")});
    for (const std::string& line : body) script_.show({"    " + line});
  }

  void sample(std::string_view function) {
    script_.show({cat("draws = torch.stack([", function, "() for _ in range(", evidence_.calls,
                      ")]).", is_whole_ ? "long" : "double", "()")});
  }

  // Every `step`-th place from `start`, short of the last `reach`.
  std::string places(int64_t start, int64_t step, int64_t reach = 0) const {
    if (start == 0 && step == 1 && reach == 0) return "draws";
    if (start + step + reach >= evidence_.size) return cat("draws[:, ", start, "]");
    return cat("draws[:, ", start > 0 ? cat(start) : "", ":", reach > 0 ? cat(-reach) : "",
               step > 1 ? cat(":", step) : "", "]");
  }

  std::string end(Real value, bool is_low) const {
    return is_whole_ && std::isfinite(value) ? end_text(value, is_low, true)
                                             : number(static_cast<double>(value));
  }

  std::string inside(const std::string& x, Interval interval) const {
    const std::string low = end(interval.low, true);
    const std::string high = end(interval.high, false);
    if (low == high) return cat(x, " == ", low);
    const std::string from = cat(x, " >= ", low);
    std::string to = cat(x, " <= ", high);
    if (std::isinf(interval.low)) return to;
    return std::isinf(interval.high) ? from : cat("(", from, ") & (", to, ")");
  }

  // A variable for the values that the event is about. A pair's second is `b`.
  std::string subject_of(const Event& event) {
    const int64_t span = event.span;
    if (event.kind == Kind::ascent || event.kind == Kind::agreement) {
      script_.show({cat("a, b = ", places(event.start, event.step, span), ", ",
                        places(event.start + span, event.step))});
      return "a";
    }
    std::string values = places(event.start, event.step);
    if (span > 0) {
      values = event.start == 0 && event.step <= span
                   ? cat("draws.reshape(-1, ", span, ")")
                   : cat(places(event.start, 1), ".unfold(1, ", span, ", ", event.step, ")");
    }
    if (values == "draws") return values;
    script_.show({"a = " + values});
    return "a";
  }

  // Where in `x` the event happens.
  std::string mask_of(const Event& event, const std::string& x) const {
    const auto grouped = [&](Interval interval) { return cat("(", inside(x, interval), ")"); };
    const std::vector<Interval>& intervals = event.intervals;
    switch (event.kind) {
      case Kind::inside:
        return intervals.size() == 1 ? inside(x, intervals[0]) : join(intervals, " | ", grouped);
      case Kind::outside: return "~" + grouped(intervals[0]);
      case Kind::odd: return x + " % 2 == 1";
      case Kind::at_most_index: return cat("a <= torch.arange(", event.span, ", device=a.device)");
      case Kind::ascent: return "a < b";
      case Kind::agreement:
        return cat(grouped(intervals[0]), " == (", inside("b", intervals[1]), ")");
      case Kind::repeat: return "(a.sort().values.diff() == 0).any(-1)";
      case Kind::sum_outside: break;
    }
    return cat("~(", inside("a.sum(-1)", intervals[0]), ")");
  }

  void measure(std::string_view name, const Event& event) {
    const std::string mask = mask_of(event, subject_of(event));
    script_.show({cat(name, " = (", mask, ").double().mean().item()")});
  }

  void check(const std::string& measured, double seen, const std::string& expected) {
    const bool is_above = seen > evidence_.passing.high;
    const double limit = is_above ? evidence_.passing.high : evidence_.passing.low;
    script_.add(
        "# Chance alone takes a correct generator this far less than once in a million runs.");
    script_.fault_if(cat(measured, is_above ? " > " : " < ", limit_text(limit, seen)),
                     cat(R"("got a share of", share, "expected", )", expected));
  }

  void look_for_impossible() {
    const Event& event = evidence_.event;
    const std::string x = subject_of(event);
    script_.show({cat("bad = ", x, "[", mask_of(event, x), "]")});
    std::string expected = event.kind == Kind::repeat ? "distinct values" : "a sum of 1";
    if (event.span == 0) expected = nearest_text(evidence_, dtype_);
    script_.fault_if("len(bad) > 0",
                     cat(R"("got", bad[0].tolist(), "expected", )", quote(expected)));
  }

  void compare_samples() {
    sample("draw");
    measure("share", evidence_.event);
    sample("draw_reference");
    measure("right", evidence_.reference_event);
    check("share - right", evidence_.seen.share() - evidence_.seen_in_reference.share(), "right");
  }

  Script& script_;
  const Failure& failure_;
  const Evidence& evidence_;
  DType dtype_;
  bool is_whole_ = !is_inexact(dtype_);
};

}  // namespace

void write_distribution(Script& script) { SampleWriter(script).write(); }

}  // namespace opfuzz::python
