// Reverse mode, forward mode and finite differences agree, however the derivative is asked for.
//
// Each case has reverse mode held against differences in the widest precision, and nearly half of
// them forward mode too. The case's seed picks one further check.
#include <algorithm>

#include "fuzz/properties/contract.h"
#include "fuzz/properties/disguise.h"
#include "fuzz/properties/gradient/excuses.h"
#include "fuzz/properties/gradient/scope.h"
#include "fuzz/properties/gradient/twists.h"
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/properties.h"
#include "generators/edit.h"
#include "generators/random.h"

namespace opfuzz {
namespace gradient {
namespace {

// The further check.
struct Extra {
  enum class Kind : uint8_t { twist, variant, second_order };
  Kind kind;
  Mode mode;  // of the first pass
  Twist twist = Twist::none;
  Mode second = Mode::none;
};

constexpr auto kExtras = std::to_array<Extra>({
    {Extra::Kind::twist, Mode::reverse, Twist::create_graph},
    {Extra::Kind::twist, Mode::reverse, Twist::twice},
    {Extra::Kind::twist, Mode::reverse, Twist::subset},
    {Extra::Kind::twist, Mode::forward, Twist::subset},
    {Extra::Kind::twist, Mode::reverse, Twist::strided_seed},
    {Extra::Kind::twist, Mode::reverse, Twist::expanded_seed},
    {Extra::Kind::twist, Mode::reverse, Twist::zero_seed},
    {Extra::Kind::twist, Mode::reverse, Twist::undefined_seed},
    {Extra::Kind::variant, Mode::reverse},
    {Extra::Kind::variant, Mode::reverse},
    {Extra::Kind::variant, Mode::reverse},
    {Extra::Kind::variant, Mode::forward},
    {Extra::Kind::second_order, Mode::reverse, Twist::none, Mode::reverse},
    {Extra::Kind::second_order, Mode::reverse, Twist::none, Mode::reverse},
    {Extra::Kind::second_order, Mode::reverse, Twist::none, Mode::forward},
    {Extra::Kind::second_order, Mode::forward, Twist::none, Mode::reverse},
});

bool has_same_results(const Call& a, const Call& b) {
  return a.returned() && std::ranges::equal(a.results, b.results, [](const auto& x, const auto& y) {
           return x.kind == y.kind && x.values.shape == y.values.shape &&
                  info(x.values.dtype).category == info(y.values.dtype).category;
         });
}

// The plain call in the widest precision that the operator has a kernel for.
const Call& widest_call(Trial& trial) {
  const Case same = with_plain_layouts(trial.input());
  for (const DType real : {DType::float64, DType::float32}) {
    Case wide = in_precision(same, real);
    if (wide == same) break;
    const Call& call = trial.derive(std::move(wide)).plain();
    if (has_same_results(call, trial.plain())) return call;
  }
  return trial.has_odd_inputs() ? trial.derive(same).plain() : trial.plain();
}

class Check {
 public:
  Check(Trial& trial, const Call& widest) : trial_(trial), caller_(trial), wide_(caller_, widest) {}

  Verdict run() {
    reverse_ = auditor_.check(Mode::reverse);
    // Only a third party registers a forward formula alone. Where a reverse formula is missing
    // further down, the tangents that come through are not the whole either.
    // A tensor that is written to keeps its old tangent where there is no formula at all.
    const bool may_be_forward_only = reverse_.is_untracked && trial_.op().traits.third_party &&
                                     trial_.op().variants[0].written.empty();
    if (reverse_.verdict.is_failed() || (!reverse_.is_answered && !may_be_forward_only))
      return reverse_.verdict;
    all_.add(reverse_.verdict);
    const uint64_t seed = trial_.input().seed;
    const Extra& extra = kExtras[seed % kExtras.size()];
    choice_ = mix(seed, 0) >> 8;
    const bool takes_forward_mode = extra.mode == Mode::forward || extra.second == Mode::forward ||
                                    !reverse_.is_answered || seed / kExtras.size() % 4 == 0;
    if (takes_forward_mode) {
      forward_ = auditor_.check(Mode::forward, reverse_.is_answered ? &reverse_ : nullptr);
      all_.add(forward_.verdict);
      if (forward_.verdict.is_failed()) return forward_.verdict;
    }
    // The cases that are meant for a mode with no formula count as its skips.
    if (!audit_of(extra.mode).is_answered) return audit_of(extra.mode).verdict;
    return extra.kind == Extra::Kind::second_order ? check_second_order(extra)
                                                   : check_first_order(extra);
  }

 private:
  const Audit& audit_of(Mode mode) const { return mode == Mode::reverse ? reverse_ : forward_; }
  bool is_narrow() const {
    const auto same_dtype = [](const Tensor& a, const Tensor& b) { return a.dtype == b.dtype; };
    return !std::ranges::equal(trial_.input().tensors, wide_.input().tensors, same_dtype) ||
           trial_.input().arguments != wide_.input().arguments;
  }

  bool has_no_differences() const {
    return wide_.inputs().size() > 0 && wide_.outputs().size() > 0 &&
           (!takes_differences(wide_) || !caveat_on(trial_.op(), Caveat::surrogate).empty());
  }

  // Each step is held against the one before, so the first that fails names the fault. A case at a
  // kink stays a skip however well its derivatives agree with each other.
  bool passes(const Verdict& verdict) {
    if (!verdict.is_held() || has_no_differences()) all_.add(verdict);
    return !verdict.is_failed();
  }

  bool passes_as_given(Twists& twists) {
    const Answer& base = twists.base();
    if (!base.is_done()) {
      all_.add(judge_.compare(base, base));
      return false;
    }
    return (!is_narrow() || passes(judge_.compare_with_wide(base))) &&
           (!trial_.has_odd_inputs() || passes(twists.check_layouts()));
  }

  const Variant* chosen_variant(const Call& plain) const {
    const std::vector<const Variant*> variants = other_variants(trial_.op(), plain);
    return variants.empty() ? nullptr : variants[choice_ % variants.size()];
  }

  Verdict check_first_order(const Extra& extra) {
    // ATen's draws are the same in each dtype. Others may not be, nor in each layout.
    const bool is_random = trial_.plain().drew_random_numbers && trial_.op().traits.third_party;
    if (is_random && (is_narrow() || trial_.has_odd_inputs())) return all_.result();
    Twists twists(caller_, judge_, extra.mode, audit_of(extra.mode), choice_);
    const Variant* variant =
        extra.kind == Extra::Kind::variant ? chosen_variant(trial_.plain()) : nullptr;
    if (twists.agree_at_once(variant != nullptr ? *variant : trial_.op().variants[0],
                             extra.twist)) {
      passes(held());
    } else if (passes_as_given(twists)) {
      if (variant != nullptr) passes(twists.check_variant(*variant));
      if (extra.twist != Twist::none) passes(twists.check(extra.twist));
    }
    return all_.result();
  }

  Answer first_pass(Mode mode, const Variant& variant) {
    const Audit& audit = audit_of(mode);
    Question question = seeded_question(wide_.plain(), mode, audit.wrt, audit.of);
    question.variant = &variant;
    const bool is_known = variant.index == 0 && audit.answer.request.first.inputs == audit.wrt &&
                          has_same_seeds(question.request.first, audit.answer.request.first);
    return is_known ? audit.answer : caller_.ask(wide_.input(), std::move(question));
  }

  Audit audit_second_order(const Extra& extra, const Variant& variant) {
    const Answer first = first_pass(extra.mode, variant);
    if (!first.is_done()) return {skipped(reason_for(first))};
    const Function derivative(caller_, wide_.plain(), first);
    if (!any(derivative.outputs().used())) return {skipped(reason_for(first))};
    Audit second = Auditor(derivative, wide_).check(extra.second);
    if (second.lacks_formula && second.is_answered && !second.verdict.is_failed())
      second.verdict = skipped("reverse over reverse has no formula");
    return second;
  }

  Verdict check_second_order(const Extra& extra) {
    const Variant& main = trial_.op().variants[0];
    // Such a function has no forward formula of its own, and would be blamed for ATen's.
    const bool is_composed =
        main.spelling && main.spelling->pattern.find(".apply(") == std::string::npos;
    if (extra.mode == Mode::forward && is_composed)
      return skipped("reverse over forward is left to the operators that the function calls");
    const Variant* other = choice_ / 256 % 4 == 0 ? chosen_variant(wide_.plain()) : nullptr;
    Audit second = audit_second_order(extra, other != nullptr ? *other : main);
    if (!second.verdict.is_failed()) {
      all_.add(second.verdict);
      // In ATen, a first derivative that autograd does not track is a constant.
      const bool is_constant = second.is_untracked && !trial_.op().traits.third_party;
      return second.lacks_formula && !is_constant ? second.verdict : all_.result();
    }
    if (!all_finite(wide_.around().centre) && second.verdict.failure->symptom != Symptom::assertion)
      return skipped(kNotFinite);
    if (second.verdict.failure->symptom == Symptom::second_order &&
        !passes_every_first_order_check())
      return all_.result();
    if (other == nullptr) return second.verdict;
    std::vector<const Variant*> variants = other_variants(trial_.op(), wide_.plain());
    variants.insert(variants.begin(), &main);
    for (const Variant* earlier : variants) {
      if (earlier == other) break;
      if (Audit first = audit_second_order(extra, *earlier); first.verdict.is_failed())
        return first.verdict;
    }
    return second.verdict;
  }

  // A second derivative goes through the first one's formulas in all these ways, and at points
  // nearby. If one of those is wrong, that is the finding.
  bool passes_every_first_order_check() {
    for (const Mode mode : {Mode::reverse, Mode::forward}) {
      if (!audit_of(mode).is_answered) continue;
      Twists twists(caller_, judge_, mode, audit_of(mode), choice_);
      if (!twists.base().is_done()) continue;
      for (const Twist twist : kTwists) {
        const bool applies = mode == Mode::reverse || twist == Twist::subset;
        if (applies && !passes(twists.check(twist))) return false;
      }
      for (const Variant* variant : other_variants(trial_.op(), trial_.plain())) {
        if (!passes(twists.check_variant(*variant))) return false;
      }
    }
    const Call& near = trial_.derive(neighbour_of(wide_.input(), 0)).plain();
    if (!near.returned()) return true;
    const Function function(caller_, near);
    Auditor auditor(function, function);
    const Audit reverse = auditor.check(Mode::reverse);
    return passes(reverse.verdict) &&
           (!reverse.is_answered || passes(auditor.check(Mode::forward, &reverse).verdict));
  }

  Trial& trial_;
  Caller caller_;
  Function wide_;
  Auditor auditor_{wide_, wide_};
  PairJudge judge_{trial_.input(), wide_, auditor_};
  Audit reverse_;
  Audit forward_;
  Verdicts all_{kNotSmooth};
  uint64_t choice_ = 0;
};

Verdict check_case(Trial& trial) {
  const std::string_view obstacle = obstacle_in(trial.op(), trial.plain());
  if (!obstacle.empty()) return skipped(obstacle);
  const Call& widest = widest_call(trial);
  if (!has_same_results(widest, trial.plain()))
    return skipped("the plain call does not repeat its own result");
  return Check(trial, widest).run();
}

// Whether a constant of 0 is all that keeps the result finite, as in 0 * log(0).
bool is_finite_by_convention(Trial& trial) {
  const Signature& signature = trial.op().signature;
  Case other = with_plain_layouts(trial.input());
  for (size_t p = 0; p < signature.size(); ++p) {
    const auto* number = other.arguments[p].get<Number>();
    if (signature[p].type == Type::scalar && number != nullptr && as_complex(*number) == 0.0)
      other.arguments[p].items[0] = Number(int64_t{1});
    for_each_tensor(other.arguments[p], [&](size_t t) {
      if (is_inexact(other.tensors[t].dtype) || !trial.op().traits.elementwise ||
          signature[p].role != Role::none)
        return;
      Tensor& tensor = other.tensors[t] = spelt_out(other.tensors[t]);
      for (int64_t i = 0; i < tensor.pattern_size(); ++i) {
        if (as_integer(tensor.pattern_at(i)) == 0) tensor.set_pattern_at(i, int64_t{1});
      }
    });
  }
  if (breach_of_contract(trial.op(), other)) return false;
  const Call& call = trial.derive(std::move(other)).plain();
  if (!has_same_results(call, trial.plain()) || call.results.empty()) return false;
  const Array& values = call.results[0].values;
  for (int64_t i = 0; i < values.count(); ++i) {
    if (!is_finite(as_complex(values.at(i))) &&
        is_finite(as_complex(trial.plain().results[0].values.at(i))))
      return true;
  }
  return false;
}

// A negative count gets past the forward call where it multiplies a size of 0.
bool is_accepted_for_being_empty(Trial& trial) {
  const auto has_negative_item = [](const Argument& argument) {
    return argument.is_list && std::ranges::any_of(argument.items, [](const Item& item) {
             return std::holds_alternative<Number>(item) &&
                    as_complex(std::get<Number>(item)).real() < 0;
           });
  };
  const Case& input = trial.input();
  if (trial.op().traits.third_party || input.tensors.size() != 1 || !is_hollow(input) ||
      std::ranges::none_of(input.arguments, has_negative_item))
    return false;
  Case filled = with_plain_layouts(input);
  Dims shape = filled.tensors[0].shape;
  std::ranges::replace(shape, int64_t{0}, int64_t{1});
  filled.tensors[0] = reshaped(filled.tensors[0], shape);
  return !trial.derive(std::move(filled)).plain().returned();
}

// Why a failure at this very point proves nothing, unless it shows nearby too.
std::string_view doubt_about_point(Trial& trial, const Failure& failure) {
  // Two kinks can meet at a threshold and leave the function smooth, as in hardshrink with a width
  // of 0. The formula still gives its convention for a kink there.
  const auto* evidence = std::any_cast<GradientEvidence>(&failure.evidence);
  if (evidence != nullptr && evidence->flaw == Flaw::wrong &&
      ties_with_a_constant(trial.op(), trial.input()))
    return kNotSmooth;
  // A singular point may also lie in an element that an empty result leaves out.
  if (evidence != nullptr && evidence->flaw == Flaw::not_finite &&
      (is_hollow(trial.input()) || is_finite_by_convention(trial)))
    return kNotSmooth;
  return caveat_on(trial.op(), Caveat::generic);
}

// Whatever its values, such a matrix has equal rows or columns.
bool is_singular_by_layout(const Tensor& tensor) {
  const size_t rank = tensor.shape.size();
  return rank >= 2 && std::min(tensor.shape[rank - 2], tensor.shape[rank - 1]) > 1 &&
         (tensor.strides[rank - 2] == 0 || tensor.strides[rank - 1] == 0);
}

// Another failure there is no evidence for this one.
bool fails_nearby(Trial& trial, Symptom symptom) {
  const bool must_leave_layout = !caveat_on(trial.op(), Caveat::generic).empty() &&
                                 std::ranges::any_of(trial.input().tensors, is_singular_by_layout);
  Trial& near = trial.derive(
      neighbour_of(must_leave_layout ? with_plain_layouts(trial.input()) : trial.input(), 0));
  if (!near.plain().returned()) return false;
  const Verdict verdict = check_case(near);
  return verdict.is_failed() && verdict.failure->symptom == symptom;
}

// A formula inside a device's kernel works in eager mode, and is lost to whatever traces the call.
Verdict check_registration(Trial& trial) {
  // It takes a call through Python, and seldom depends on the case.
  constexpr uint64_t kCasesPerCheck = 16;
  if (trial.input().seed % kCasesPerCheck != 0 || !obstacle_in(trial.op(), trial.plain()).empty())
    return skipped(kUnregistered);
  const Call& call =
      Disguise(trial, *trial.op().find_guise(Guise::Kind::registration)).repeat(trial.plain());
  return call.message.starts_with(kMisplacedFormula) ? failed({Symptom::misplaced_formula, &call})
                                                     : skipped(kUnregistered);
}

}  // namespace
}  // namespace gradient

std::string_view gradient_obstacle(const Operator& op) {
  if (std::ranges::count(op.signature, Type::tensor, &Parameter::type) == 0)
    return "the operator takes no tensor";
  const bool may_be_misplaced =
      op.traits.third_party && op.find_guise(Guise::Kind::registration) != nullptr;
  if (!op.traits.differentiable && !may_be_misplaced) return gradient::kUnregistered;
  return op.traits.unspecified_values;
}

Verdict check_gradient(Trial& trial) {
  if (!trial.op().traits.differentiable) return gradient::check_registration(trial);
  Verdict verdict = gradient::check_case(trial);
  if (!verdict.is_failed() || verdict.failure->symptom == Symptom::assertion) return verdict;
  const std::string_view excuse = gradient::excuse_for(trial.op(), trial.input());
  if (!excuse.empty()) return skipped(excuse);
  if (verdict.failure->symptom == Symptom::gradient_error &&
      gradient::is_accepted_for_being_empty(trial))
    return skipped("a negative argument is accepted only for an empty tensor");
  const std::string_view doubt = gradient::doubt_about_point(trial, *verdict.failure);
  return doubt.empty() || gradient::fails_nearby(trial, verdict.failure->symptom) ? verdict
                                                                                  : skipped(doubt);
}

}  // namespace opfuzz
