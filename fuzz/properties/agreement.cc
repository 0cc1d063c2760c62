#include "fuzz/properties/agreement.h"

#include <algorithm>

#include "fuzz/properties/applicability.h"
#include "fuzz/properties/compare.h"
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/plausibility.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

// A destination whose dtype is not its result's.
struct Cast {
  DType from;
  DType to;
};

std::optional<Cast> find_cast(const Call& call, const Call& plain) {
  const Variant& variant = *call.variant;
  if (variant.form == plain.variant->form || variant.form == Form::overload) return std::nullopt;
  std::optional<Cast> cast;
  size_t next = 0;
  const auto look_at = [&](size_t operand) {
    if (next == plain.results.size()) return;
    const Cast candidate{plain.results[next++].values.dtype,
                         call.operands[operand].image->view().dtype};
    if (candidate.from != candidate.to && (!cast || !casts_safely(candidate.from, candidate.to)))
      cast = candidate;
  };
  for (size_t i = call.first_added_operand(); i < call.operands.size(); ++i) look_at(i);
  for (const size_t parameter : variant.written)
    for_each_tensor(call.input->arguments[parameter], look_at);
  return cast;
}

// The ways to ask the functional variant to compute in `dtype`: by its argument, or by its inputs.
std::vector<Case> computed_in(const Trial& trial, DType dtype) {
  const Signature& signature = trial.op().signature;
  Case by_argument = with_plain_layouts(trial.input());
  for_each_number(by_argument, [&](Number& number) {
    if (category(number) == Category::complex && !is_complex(dtype) &&
        as_complex(number).imag() == 0)
      number = as_complex(number).real();
  });
  Case by_inputs = by_argument;
  std::vector<Case> cases;
  for (size_t p = 0; p < signature.size(); ++p) {
    if (signature[p].type == Type::dtype && !signature[p].is_list) {
      by_argument.arguments[p].items[0] = std::string(info(dtype).name);
      cases.push_back(by_argument);
    }
    if (signature[p].role != Role::none) continue;
    for_each_tensor(by_inputs.arguments[p],
                    [&](size_t t) { by_inputs.tensors[t] = retyped(by_inputs.tensors[t], dtype); });
  }
  cases.push_back(std::move(by_inputs));
  return cases;
}

// A cast that changes no value, as of zeros and ones to an integer, is no evidence of an unsafe
// one.
bool loses_values(const Call& plain, Cast cast) {
  return std::any_of(plain.results.begin(), plain.results.end(), [&](const Result& result) {
    if (result.values.dtype != cast.from) return false;
    const DType same_precision = is_inexact(cast.to) ? real_dtype(cast.from) : cast.to;
    return !converted(converted(result.values, same_precision), cast.from)
                .same_bytes(result.values);
  });
}

// A call that does not refuse may cast its result, if that is safe, or compute in the other dtype.
Verdict judge_cast(Trial& trial, const Call& call, Cast cast) {
  const bool is_unsafe = !casts_safely(cast.from, cast.to) && loses_values(trial.plain(), cast);
  Verdict verdict = is_unsafe ? failed({Symptom::unsafe_cast, &call, &trial.plain()})
                              : compare(trial, call, trial.plain(), Relation::other_formula);
  if (!verdict.is_failed()) return verdict;
  if (is_unsafe && is_aten_private(trial.op()) &&
      compare(trial, call, trial.plain(), Relation::other_formula).is_held())
    return skipped("a private operator casts, and leaves it to its caller to refuse");
  if (Hazards(trial.op(), trial.input()).cast_is_undefined(cast.to))
    return skipped("a float is out of range for a cast to an integer");
  for (Case& other : computed_in(trial, cast.to)) {
    Trial& alternative = trial.derive(std::move(other));
    const Call& expected = alternative.plain();
    if (!expected.returned() || expected.results.empty() ||
        !casts_safely(expected.results[0].values.dtype, cast.to))
      continue;
    Verdict second = compare(alternative, call, expected, Relation::other_formula);
    if (!second.is_failed()) return second;
  }
  const bool is_factory =
      !trial.op().traits.third_party &&
      std::ranges::count(trial.op().signature, "pin_memory", &Parameter::name) > 0;
  return is_unsafe && is_factory ? skipped("a factory takes its dtype from out=") : verdict;
}

// The caller must get its own tensor back, and one that fitted must stay where it was.
Verdict judge_destinations(const Trial& trial, const Call& call) {
  if (call.not_returned >= 0)
    return failed({Symptom::not_returned, &call, nullptr, static_cast<size_t>(call.not_returned)});
  if (trial.op().traits.changes_view && call.variant->form == Form::inplace) return held();
  if (!trial.op().traits.layout_is_meaning.empty()) return held();
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    if (operand.written && operand.moved && !operand.reshaped &&
        operand.image->view().count() > 0) {
      return failed({Symptom::moved, &call, nullptr, i});
    }
  }
  return held();
}

bool asks_for_memory_format(const Trial& trial) {
  return std::ranges::any_of(trial.input().arguments, [](const Argument& argument) {
    return argument.name == "memory_format" && !argument.is_none();
  });
}

// An empty tensor can have such sizes, with strides of its own. A resized one cannot.
bool contiguous_strides_overflow(const Result& result) {
  double stride = 1;
  for (const int64_t size : result.values.shape) stride *= std::max<double>(size, 1);
  return stride >= 0x1p63;
}

// PyTorch warns of it in one form, and refuses it in another.
bool asks_to_drop_imaginary_parts(const Trial& trial) {
  const std::optional<DType> dtype = requested_dtype(trial.op(), trial.input());
  return dtype && !is_complex(*dtype) &&
         std::ranges::any_of(trial.input().tensors,
                             [](const Tensor& tensor) { return is_complex(tensor.dtype); });
}

// Whether the plain call refuses in the same words once it is asked for other sizes, so that only a
// shortcut for these took it past the check.
bool plain_call_skips_the_check(Trial& trial, const Call& refused) {
  const Operator& op = trial.op();
  if (op.traits.third_party || !op.inputs.chains.empty()) return false;
  Case other = trial.input();
  for (size_t p = 0; p < op.signature.size(); ++p) {
    for (Item& item : other.arguments[p].items) {
      if (op.signature[p].role == Role::shape && item == Item(Number(int64_t{1})))
        item = Number(int64_t{2});
    }
  }
  if (other == trial.input()) return false;
  const Call& call = trial.derive(std::move(other)).plain();
  return !call.returned() && call.message == refused.message;
}

Verdict judge_refusal(Trial& trial, const Call& call, bool odd) {
  if (call.status == Status::too_large) return skipped("a variant needs too much memory");
  if (call.internal_assertion) return skipped("a variant fails an internal assertion");
  if (call.variant->form == Form::overload) return skipped("the tensor overload refuses");
  if (call.variant->is_respelt() &&
      (call.variant->spelling->has_own_checks || call.status == Status::unimplemented ||
       trial.op().traits.changes_view))
    return skipped("the Python form does not take these arguments");
  if (call.variant->form == Form::out && asks_for_memory_format(trial)) {
    return skipped("a memory format is asked for, and out= has its own");
  }
  if (call.variant->form == Form::out &&
      std::ranges::any_of(trial.plain().results, contiguous_strides_overflow))
    return skipped("the result's sizes are too large for a contiguous tensor");
  if (odd) {
    const Call* on_plain = trial.with_plain_layouts(*call.variant).call;
    if (on_plain != nullptr && on_plain->returned()) return skipped("the layout is refused");
  }
  if (is_aten_private(trial.op()) && call.variant->form == Form::out &&
      trial.input().destination.kind == Destination::Kind::empty)
    return skipped("a private operator leaves it to its caller to size out=");
  if (call.status == Status::unimplemented)
    return skipped("a variant has no kernel for this dtype or device");
  if (asks_to_drop_imaginary_parts(trial)) return skipped("a complex number is cast to a real one");
  if (plain_call_skips_the_check(trial, call))
    return skipped("only a shortcut lets the functional variant accept the input");
  return failed({Symptom::refuses, &call, &trial.plain()});
}

Verdict judge(Trial& trial, const Attempt& attempt, bool odd) {
  if (attempt.call == nullptr) return skipped(attempt.obstacle);
  const Call& call = *attempt.call;
  const Call& plain = trial.plain();
  if (&call == &plain) return held();
  const std::optional<Cast> cast = find_cast(call, plain);
  if (!call.returned()) return cast ? held() : judge_refusal(trial, call, odd);

  if (call.variant->form == Form::overload) {
    const bool promoted_alike = std::equal(
        call.results.begin(), call.results.end(), plain.results.begin(), plain.results.end(),
        [](const Result& a, const Result& b) { return a.values.dtype == b.values.dtype; });
    return promoted_alike ? compare(trial, call, plain, Relation::other_formula)
                          : skipped("the tensor overload promotes differently");
  }
  Verdict verdict =
      cast ? judge_cast(trial, call, *cast) : compare(trial, call, plain, Relation::same_function);
  if (verdict.is_failed()) return verdict;
  Verdict destinations = judge_destinations(trial, call);
  return destinations.is_failed() ? destinations : verdict;
}

}  // namespace

const Verdict& agreement(Trial& trial, const Variant& variant) {
  std::optional<Verdict>& memo = trial.memo(variant);
  if (!memo) memo = judge(trial, trial.given(variant), trial.is_odd_for(variant));
  return *memo;
}

Verdict plain_agreement(Trial& trial, const Variant& variant) {
  return trial.is_odd_for(variant) ? judge(trial, trial.with_plain_layouts(variant), false)
                                   : agreement(trial, variant);
}

}  // namespace opfuzz
