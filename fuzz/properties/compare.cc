#include "fuzz/properties/compare.h"

#include <algorithm>

#include "fuzz/properties/applicability.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/derived.h"
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/noise.h"
#include "fuzz/properties/plausibility.h"
#include "fuzz/properties/second_opinion.h"
#include "fuzz/properties/zero_ties.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr double kFewUlps = 4;
// Fewer copies than this could be chance, as when a norm is taken of one element.
constexpr size_t kConvincingCopies = 4;

enum class Gap : uint8_t {
  none,
  special,  // only the sign of a zero, or which non-finite value
  near,     // within a few ulps
  far,
};

// Both finite, or the same non-finite value.
bool same_class(double a, double b) {
  return std::isfinite(a) ? std::isfinite(b) : identical(a, b);
}

Gap gap_between(const Number& got, const Number& expected, double epsilon) {
  if (identical(got, expected)) return Gap::none;
  if (category(got) < Category::floating) return Gap::far;
  const Complex a = as_complex(got);
  const Complex b = as_complex(expected);
  if (is_finite(a) != is_finite(b)) return Gap::far;
  if (!is_finite(a))
    return same_class(a.real(), b.real()) && same_class(a.imag(), b.imag()) ? Gap::none
                                                                            : Gap::special;
  if (a == b) return Gap::special;
  return magnitude(a - b) <= kFewUlps * epsilon * magnitude(b) ? Gap::near : Gap::far;
}

bool is_dense(const Result& result) {
  return result.kind == Result::Kind::tensor || result.kind == Result::Kind::number;
}

size_t compared_results(const Traits& traits, const Call& call) {
  return traits.auxiliary_results.empty() ? call.results.size()
                                          : std::min<size_t>(call.results.size(), 1);
}

DType coarser(DType a, DType b) { return info(b).epsilon > info(a).epsilon ? b : a; }

bool has_odd_layout(const Call& call) {
  return std::any_of(call.operands.begin(), call.operands.end(),
                     [](const Operand& o) { return !o.image->view().is_plain(); });
}

bool has_lazy_operand(const Call& call) {
  return std::any_of(call.operands.begin(), call.operands.end(),
                     [](const Operand& o) { return o.image->view().conj || o.image->view().neg; });
}

bool has_zero(const Case& input) {
  bool found = inexact_values(input).contains({0, 0});
  for_each_number(input, [&](const Number& x) { found = found || as_complex(x) == 0.0; });
  return found;
}

// Looks at the elements, once a comparison of the bytes has found a difference.
class Comparison {
 public:
  Comparison(Trial& trial, const Call& got, const Call& expected, Relation relation)
      : trial_(trial),
        traits_(trial.op().traits),
        got_(got),
        expected_(expected),
        relation_(relation) {
    for (const Tensor& tensor : trial.input().tensors) coarsest_ = coarser(coarsest_, tensor.dtype);
    for (size_t r = 0; r < got.results.size(); ++r) {
      coarsest_ = coarser(coarser(coarsest_, got.results[r].values.dtype),
                          expected.results[r].values.dtype);
    }
  }

  Verdict run() {
    if (!traits_.unspecified_values.empty()) return skipped(traits_.unspecified_values);
    if (got_.drew_random_numbers && relation_ != Relation::same_call &&
        (relation_ >= Relation::other_formula || has_odd_layout(got_) ||
         got_.input != expected_.input)) {
      return skipped("random results are compared only on equal layouts and dtypes");
    }
    std::optional<Verdict> doubt;
    for (size_t r = 0; r < compared_results(traits_, got_); ++r) {
      Verdict verdict = compare_result(r);
      if (verdict.is_failed() && verdict.failure->symptom != Symptom::special_value) return verdict;
      if (!verdict.is_held() && (!doubt || verdict.is_failed())) doubt = std::move(verdict);
    }
    return doubt.value_or(held());
  }

 private:
  Verdict compare_result(size_t r) {
    const Array& got = got_.results[r].values;
    const Array& uncast = expected_.results[r].values;
    if (!is_dense(got_.results[r]) || (got.dtype == uncast.dtype && got.same_bytes(uncast)))
      return held();
    const Array expected = got.dtype == uncast.dtype ? uncast : converted(uncast, got.dtype);
    const double epsilon = info(coarser(got.dtype, uncast.dtype)).epsilon;
    std::optional<Failure> special;
    std::string_view doubt;
    for (int64_t i = 0; i < got.count(); ++i) {
      Failure failure{Symptom::values, &got_, &expected_, r, i, got.at(i), expected.at(i)};
      const Gap gap = gap_between(failure.got, failure.expected, epsilon);
      if (gap == Gap::special && !special) special = failure;
      if (gap < Gap::near) continue;
      if (gap == Gap::near && !is_moved_data(failure)) continue;
      const std::string_view reason = excuse(failure);
      if (!reason.empty()) {
        doubt = reason;
      } else if (gap == Gap::near || exceeds_allowance(failure)) {
        return failed(failure);
      }
    }
    // Where elements mix, the order of the terms decides a zero's sign and which non-finite value
    // wins.
    // Resolving a conj or neg bit can change it too, which is no doing of this operator's.
    if (special && traits_.elementwise && doubt.empty() && !has_lazy_operand(got_) &&
        !hazards().pair_may_overflow(coarsest_) && relation_ < Relation::other_formula &&
        general_excuse().empty() && !follows_from_order(*special)) {
      special->symptom = Symptom::special_value;
      return failed(*special);
    }
    return doubt.empty() ? held() : skipped(doubt);
  }

  // The signs in a derivative's product of factors, the sign of a sum whose terms underflow, which
  // of two equal zeros is picked, and whether a term that has overflowed leaves an infinity or NaN.
  bool follows_from_order(const Failure& special) {
    const Complex got = as_complex(special.got);
    if ((is_finite(got) || category(special.got) == Category::complex) &&
        is_aten_backward(trial_.op()))
      return true;
    if (is_finite(got))
      return hazards().operands > 1 &&
             (rounds_to_zero(special) ||
              (relation_ != Relation::same_call && picks_among_zeros(trial_)));
    return relation_ != Relation::same_call && !hazards().non_finite && hazards().operands > 1 &&
           is_nan(got) != is_nan(as_complex(special.expected)) &&
           !opinion().at(special.subject, special.element).at_edge && !has_zero(trial_.input());
  }

  bool rounds_to_zero(const Failure& special) {
    const std::optional<Complex>& precise = opinion().at(special.subject, special.element).precise;
    const Complex got = as_complex(special.got);
    return precise &&
           ((got.real() == 0 && precise->real() != 0) || (got.imag() == 0 && precise->imag() != 0));
  }

  // The same code on the same values, with no other order or path to take.
  bool is_same_computation() const {
    return relation_ == Relation::same_call && trial_.input().threads == 1 &&
           trial_.input().device.starts_with("cpu");
  }

  const Hazards& hazards() {
    return hazards_ ? *hazards_ : hazards_.emplace(trial_.op(), trial_.input());
  }
  const SecondOpinion& opinion() {
    return opinion_ ? *opinion_ : opinion_.emplace(trial_, coarsest_, !is_same_computation());
  }
  size_t copies() { return copies_ ? *copies_ : copies_.emplace(copied_elements(trial_)); }

  // Moved data must match exactly. An elementwise operator may compute the identity by chance.
  bool is_moved_data(const Failure& failure) {
    if (relation_ >= Relation::other_formula || traits_.elementwise ||
        category(failure.expected) < Category::floating)
      return false;
    if (!input_values_) input_values_ = inexact_values(trial_.input());
    const Complex z = as_complex(failure.expected);
    return is_finite(z) && input_values_->contains({z.real(), z.imag()}) &&
           copies() >= kConvincingCopies;
  }

  // Why no difference between the two calls would prove anything.
  std::string_view general_excuse() {
    if (general_excuse_) return *general_excuse_;
    std::string_view& reason = general_excuse_.emplace(traits_.not_unique);
    if (reason.empty() && hazards().duplicate_indices) reason = traits_.duplicate_indices;
    if (reason.empty() && relation_ != Relation::same_call) {
      const bool poison = !trial_.input().poison;
      const Call& repeat = trial_.again(trial_.plain(), poison, poison);
      if (!repeat.returned() ||
          compare(trial_, repeat, trial_.plain(), Relation::same_call).is_failed()) {
        reason = "the plain call does not repeat its own result";
      }
    }
    return reason;
  }

  bool may_cast_to(DType dtype) const {
    const Case& input = trial_.input();
    return requested_dtype(trial_.op(), input) == dtype || relation_ >= Relation::other_formula ||
           std::ranges::any_of(input.tensors,
                               [&](const Tensor& tensor) { return tensor.dtype == dtype; });
  }

  // A small constant factor takes an argument or a term there past the end.
  bool is_at_end_of_range(const Failure& failure) {
    const Complex got = as_complex(failure.got);
    const Complex expected = as_complex(failure.expected);
    if (is_finite(got) == is_finite(expected) || hazards().non_finite) return false;
    const DTypeInfo& range =
        info(real_dtype(coarsest_) == DType::float64 ? DType::float64 : DType::float32);
    if (relation_ == Relation::wider_dtype && hazards().reaches_end_of(range.dtype)) return true;
    const bool has_terms = hazards().operands > 1 || category(failure.got) == Category::complex;
    return has_terms && magnitude(is_finite(got) ? got : expected) > range.highest / 4;
  }

  bool may_overflow(const Failure& failure) {
    if (is_at_end_of_range(failure)) return true;
    // With one or two operands there is no other order of operations to overflow in.
    if (traits_.elementwise && hazards().operands <= 2 && relation_ < Relation::other_formula)
      return false;
    // A function of one real number can be computed wherever its result can be held.
    if (traits_.elementwise && hazards().operands == 1 && relation_ == Relation::wider_dtype &&
        category(failure.got) == Category::floating)
      return false;
    const Complex a = as_complex(failure.got);
    const Complex b = as_complex(failure.expected);
    if (is_finite(a) && is_finite(b) && a != 0.0 && b != 0.0) {
      return hazards().pair_may_overflow(real_dtype(coarsest_) == DType::float64 ? DType::float64
                                                                                 : DType::float32);
    }
    // bfloat16 is coarser than float16, and has the wider range.
    const DType own = real_dtype(got_.results[failure.subject].values.dtype);
    const DType range = own == DType::float16 ? own : coarsest_;
    return traits_.elementwise ? hazards().pair_may_overflow(range)
                               : hazards().product_may_overflow(range);
  }

  // A kernel for images of bytes computes in fixed point, where 1 is the last bit.
  bool rounds_a_fraction(const Failure& failure) {
    const DType dtype = got_.results[failure.subject].values.dtype;
    const Case& input = trial_.input();
    if (info(dtype).category != Category::integer || info(dtype).size != 1 || traits_.elementwise ||
        input.tensors.empty() || input.tensors[0].dtype != dtype ||
        std::abs(as_real(failure.got) - as_real(failure.expected)) > 1)
      return false;
    if (in_floats_ == nullptr) {
      Case floats = with_dtype(with_plain_layouts(input), dtype, DType::float64);
      in_floats_ = breach_of_contract(trial_.op(), floats)
                       ? &trial_.plain()
                       : &trial_.derive(std::move(floats)).plain();
    }
    if (!is_comparable(*in_floats_, got_, failure.subject)) return false;
    const double exact = as_real(in_floats_->results[failure.subject].values.at(failure.element));
    return exact != std::trunc(exact);
  }

  // Why this element's difference proves nothing; empty if it may.
  std::string_view excuse(const Failure& failure) {
    if (!general_excuse().empty()) return general_excuse();
    const DType dtype = got_.results[failure.subject].values.dtype;
    if (hazards().cast_is_undefined(dtype) && may_cast_to(dtype))
      return "a float is out of range for a cast to an integer";
    if (is_same_computation()) return {};
    // A norm of a high order only looks as if it picked the largest element.
    const auto selects = [&] {
      return !traits_.elementwise && is_inexact(dtype) && !hazards().takes_powers && copies() > 0;
    };
    if (is_inexact(coarsest_)) {
      if (hazards().non_finite && !traits_.elementwise && !selects())
        return "an operator that mixes elements has a non-finite input";
      if (hazards().non_finite && is_complex(dtype) && relation_ == Relation::other_formula &&
          traits_.elementwise)
        return "two formulas may differ on a complex number that is not finite";
      // One path may convert an input to the result's dtype first, and another not.
      if (hazards().exceeds(coarsest_) || (may_overflow(failure) && !selects()))
        return "an intermediate value may overflow or underflow";
    }
    if (is_moved_data(failure)) return {};
    if (rounds_a_fraction(failure)) return "a fraction is rounded to a byte, up or down";
    const SecondOpinion::Element& element = opinion().at(failure.subject, failure.element);
    const bool both_finite =
        is_finite(as_complex(failure.got)) && is_finite(as_complex(failure.expected));
    const bool decided_by_last_bit =
        both_finite ? std::isinf(element.allowed) || (!is_inexact(dtype) && element.allowed > 0)
                    : element.at_edge;
    // Beside the edge of the domain, the wide call could not be moved as far as the narrow one
    // rounds.
    const bool unmeasured = relation_ == Relation::wider_dtype && both_finite && element.at_edge;
    if (decided_by_last_bit || unmeasured || is_unstable(failure, element))
      return "the result is ill-conditioned or not unique";
    return {};
  }

  // Within the allowance, but the allowance leaves no digit to check.
  static bool is_unstable(const Failure& failure, const SecondOpinion::Element& element) {
    const Complex expected = as_complex(failure.expected);
    const double distance = std::abs(as_complex(failure.got) - expected);
    return distance <= element.allowed && distance > std::abs(expected) / 4;
  }

  bool exceeds_allowance(Failure& failure) {
    if (category(failure.got) < Category::floating || is_moved_data(failure)) return true;
    const SecondOpinion::Element& element = opinion().at(failure.subject, failure.element);
    const Complex got = as_complex(failure.got);
    const Complex expected = as_complex(failure.expected);
    if (std::abs(got - expected) <= element.allowed ||
        rounds_to_infinity(got, expected, element.allowed))
      return false;
    if (relation_ == Relation::wider_dtype && keeps_half_its_digits(failure)) return false;
    if (!noise_)
      noise_ = is_same_computation() || relation_ == Relation::wider_dtype
                   ? Noise()
                   : rounding_noise(trial_, got_, expected_, coarsest_);
    if (std::abs(got - expected) <=
        element.allowed + noise_->at(failure.subject, failure.element, std::abs(got - expected)))
      return false;
    // A repro compares in the result's dtype, which may round the allowance up to the difference.
    failure.allowed =
        std::fmin(element.allowed, std::abs(got - expected) * (1 - 2 * info(coarsest_).epsilon));
    for (int64_t i = 0; i < got_.results[failure.subject].values.count(); ++i) {
      failure.most_allowed =
          std::max(failure.most_allowed, opinion().at(failure.subject, i).allowed);
    }
    if (element.precise && relation_ == Relation::same_function) {
      // Higher precision may well share the plain call's fault, so this only ever speaks against
      // it.
      failure.reference_is_wrong = std::abs(got - *element.precise) <= element.allowed / 2;
    }
    return true;
  }

  // A narrow kernel rounds intermediates that its inputs and result do not show, and a wide one
  // gives no measure of them. So only the loss of half of the digits is a fault. At a root there
  // are none to lose, and the formula's constants set the scale; but a result of 0 must be right.
  bool keeps_half_its_digits(const Failure& failure) {
    const Complex got = as_complex(failure.got);
    const double expected = std::abs(as_complex(failure.expected));
    const double error = std::abs(got - as_complex(failure.expected));
    const double share = std::sqrt(info(coarsest_).epsilon);
    if (error <= share * expected) return true;
    if (!traits_.elementwise && error <= share * norm_of(failure.subject)) return true;
    return got != 0.0 && error <= share && expected <= share * error;
  }

  double norm_of(size_t result) {
    if (!norm_ || norm_->first != result)
      norm_ = {result, largest_finite(expected_.results[result].values)};
    return norm_->second;
  }

  // One is infinite, and the other as near to the largest finite value as it is allowed to err.
  bool rounds_to_infinity(Complex a, Complex b, double allowed) const {
    if (is_finite(a)) std::swap(a, b);
    return !is_finite(a) && !is_nan(a) && is_finite(b) &&
           magnitude(b) + allowed >= info(coarsest_).highest;
  }

  Trial& trial_;
  const Traits& traits_;
  const Call& got_;
  const Call& expected_;
  Relation relation_;
  DType coarsest_ = DType::boolean;
  std::optional<Hazards> hazards_;
  std::optional<SecondOpinion> opinion_;
  std::optional<size_t> copies_;
  std::optional<ValueSet> input_values_;
  std::optional<Noise> noise_;
  const Call* in_floats_ = nullptr;
  std::optional<std::pair<size_t, double>> norm_;  // of the latest result that needed it
  std::optional<std::string_view> general_excuse_;
};

}  // namespace

Verdict compare(Trial& trial, const Call& got, const Call& expected, Relation relation) {
  if (got.results.size() != expected.results.size())
    return failed({Symptom::shape, &got, &expected});
  bool same_bytes = true;
  bool any_dense = false;
  for (size_t r = 0; r < compared_results(trial.op().traits, got); ++r) {
    const Result& a = got.results[r];
    const Result& b = expected.results[r];
    if (a.kind != b.kind) return skipped("a result is not a dense tensor");
    if (!is_dense(a)) continue;
    any_dense = true;
    if (a.values.shape != b.values.shape) return failed({Symptom::shape, &got, &expected, r});
    const bool same_dtype = a.values.dtype == b.values.dtype;
    if (!same_dtype && relation < Relation::other_formula)
      return failed({Symptom::dtype, &got, &expected, r});
    same_bytes = same_bytes && same_dtype && a.values.same_bytes(b.values);
  }
  if (!any_dense)
    return skipped(got.results.empty() ? "the call gives no result"
                                       : "a result is not a dense tensor");
  return same_bytes ? held() : Comparison(trial, got, expected, relation).run();
}

}  // namespace opfuzz
