#include "fuzz/properties/last_bit.h"

#include <algorithm>

#include "fuzz/properties/contract.h"
#include "fuzz/properties/derived.h"
#include "fuzz/properties/hazards.h"
#include "generators/edit.h"
#include "generators/random.h"

namespace opfuzz {
namespace {

constexpr int kNudges = 8;

// The failing element as `call` gives it; nothing if its result has another shape than `centre`'s.
std::optional<Complex> element_in(const Call& call, const Call& centre, const Failure& failure) {
  if (!is_comparable(call, centre, failure.subject)) return std::nullopt;
  return as_complex(call.results[failure.subject].values.at(failure.element));
}

// Whether `call` gives the failing element a magnitude past `limit`.
bool exceeds(const Call& call, const Failure& failure, double limit) {
  const std::optional<Complex> element = element_in(call, *failure.reference, failure);
  return element && std::abs(*element) > limit;
}

// Whether it gives one that is further than `limit` from the right answer.
bool departs(const Call& call, const Failure& failure, double limit) {
  const std::optional<Complex> element = element_in(call, *failure.reference, failure);
  return element && std::abs(*element - as_complex(failure.expected)) > limit;
}

// The narrow case, with each element an ulp or two up or down.
Case nudged_case(const Trial& trial, double epsilon, Random& random) {
  return with_changed_elements(with_plain_layouts(trial.input()), [&](Component part) {
    return part.value * (1 + 2 * epsilon * random.sign());
  });
}

// Whether `other` moves the failing element at least half as far as it is off.
bool moves_as_far(const Failure& failure, const Call& other, const Call& centre) {
  if (!is_comparable(other, centre, failure.subject)) return false;
  const auto element = [&](const Call& call) {
    return as_complex(call.results[failure.subject].values.at(failure.element));
  };
  return 2 * std::abs(element(other) - element(centre)) >=
         std::abs(as_complex(failure.got) - as_complex(failure.expected));
}

// A quotient by a scalar is rounded, even where the dtype holds that scalar exactly.
bool scalars_explain(Trial& trial, const Failure& failure, double epsilon) {
  const Call& wide = *failure.reference;
  return std::ranges::any_of(std::array{1 + epsilon, 1 - epsilon}, [&](double factor) {
    Case other = *wide.input;
    for_each_number(other, [&](Number& number) {
      if (category(number) == Category::floating) number = as_real(number) * factor;
    });
    return other != *wide.input &&
           moves_as_far(failure, Aside(trial, std::move(other)).call(), wide);
  });
}

// `change` takes each part of an inexact element, and each floating Scalar.
template <class Change>
Case with_changed_operands(const Operator& op, Case input, Change change) {
  for (size_t p = 0; p < op.signature.size(); ++p) {
    for (Item& item : input.arguments[p].items) {
      auto* number = std::get_if<Number>(&item);
      if (number != nullptr && op.signature[p].type == Type::scalar &&
          category(*number) == Category::floating)
        *number = change(as_real(*number));
    }
  }
  return with_changed_elements(std::move(input),
                               [&](Component part) { return change(part.value); });
}

// A formula that adds a constant to a small input keeps that only to an ulp of 1. It may not lose
// all of it.
bool constants_explain(Trial& trial, const Failure& failure, double epsilon) {
  const Call& wide = *failure.reference;
  if (!trial.op().traits.elementwise || as_complex(failure.got) == 0.0) return false;
  return std::ranges::any_of(std::array{-4 * epsilon, 4 * epsilon}, [&](double step) {
    Aside moved(trial, with_changed_operands(trial.op(), *wide.input,
                                             [&](double value) { return value + step; }));
    return moves_as_far(failure, moved.call(), wide);
  });
}

// A right answer such as 0 can be the difference or the product of terms that the narrow dtype
// cannot hold. An ulp away, the answer itself is then about as large.
bool is_beside_overflow(Trial& trial, const Failure& failure, DType narrow) {
  if (Hazards(trial.op(), trial.input()).operands < 2) return false;
  const double epsilon = info(narrow).epsilon;
  const Call& wide = *failure.reference;
  Random random(8);
  for (int k = 0; k < kNudges; ++k) {
    Aside moved(trial, with_changed_operands(trial.op(), *wide.input, [&](double value) {
                  return value + random.sign() * epsilon * (value != 0 ? value : 1);
                }));
    if (exceeds(moved.call(), failure, std::sqrt(epsilon) * info(narrow).highest)) return true;
  }
  return false;
}

// A factor of 0 hides another one, which the narrow dtype cannot hold.
bool is_zero_times_overflow(Trial& trial, const Failure& failure, DType narrow) {
  if (as_complex(failure.expected) != 0.0 || !trial.op().traits.elementwise ||
      Hazards(trial.op(), trial.input()).operands < 2)
    return false;
  const Call& wide = *failure.reference;
  Aside moved(trial, with_changed_elements(*wide.input, [](Component part) {
                return part.value != 0 || part.is_imaginary ? part.value : 1;
              }));
  return exceeds(moved.call(), failure, info(narrow).highest);
}

// Noise far below the narrow dtype's rounding moves the right answer as far, as it does where a
// singular value of 0 is inverted. Moving each input by its own ulp keeps the zeros, and the rank.
bool is_at_a_pole(Trial& trial, const Failure& failure, double epsilon) {
  if (trial.op().traits.elementwise) return false;
  const Call& wide = *failure.reference;
  Random random(10);
  for (int k = 0; k < kNudges; ++k) {
    const double noise = std::ldexp(epsilon * epsilon, -k);
    Case other = with_changed_elements(*wide.input, [&](Component part) {
      return part.value + (2 * random.unit() - 1) * noise * part.largest;
    });
    if (breach_of_contract(trial.op(), other)) continue;
    Aside moved(trial, std::move(other));
    // Which elements jump is chance too, as where noise picks a pivot.
    Failure anywhere = failure;
    for (anywhere.element = 0; anywhere.element < wide.results[failure.subject].values.count();
         ++anywhere.element) {
      if (moves_as_far(anywhere, moved.call(), wide)) return true;
    }
  }
  return false;
}

// The right answer jumps between 0 and the narrow dtype's least number, as a quotient of norms does
// that a tiny epsilon keeps from 0 / 0.
bool jumps_beside_zero(Trial& trial, const Failure& failure, DType narrow) {
  if (!is_nan(as_complex(failure.got)) || trial.op().traits.elementwise) return false;
  const Call& wide = *failure.reference;
  const Complex right = as_complex(failure.expected);
  Aside moved(trial, with_changed_elements(*wide.input, [&](Component part) {
                return part.value != 0 ? part.value : info(narrow).smallest_normal;
              }));
  return departs(moved.call(), failure, std::max(std::abs(right), 1.0) / 2);
}

// Where an ulp of the argument spans whole periods, the right answer has no digit to be kept.
bool oscillates_within_an_ulp(Trial& trial, const Failure& failure, double epsilon) {
  const Call& wide = *failure.reference;
  const Complex right = as_complex(failure.expected);
  for (int k = 1; k <= kNudges && trial.op().traits.elementwise; ++k) {
    Aside moved(trial, with_changed_elements(*wide.input, [&](Component part) {
                  return std::abs(part.value) * epsilon > 1 ? part.value * (1 + epsilon / k)
                                                            : part.value;
                }));
    if (departs(moved.call(), failure, std::abs(right) / 2)) return true;
  }
  return false;
}

// Narrow arithmetic makes ties and zero pivots that wide arithmetic does not, and the other results
// follow those.
bool ties_explain(Trial& trial, const Call& wide, double epsilon) {
  const Call& plain = trial.plain();
  const auto differs = [&](const Call& other, size_t r) {
    const Array& own = plain.results[r].values;
    return !is_inexact(own.dtype) && is_comparable(other, plain, r) &&
           !other.results[r].values.same_bytes(own);
  };
  Random random(7);
  for (size_t r = 0; r < plain.results.size(); ++r) {
    for (int k = 0; k < kNudges && differs(wide, r); ++k) {
      Aside nudged(trial, nudged_case(trial, epsilon, random));
      if (differs(nudged.call(), r)) return true;
    }
  }
  return false;
}

// The right answer does not depend on an input at all, as in a normalised group of one. Then moving
// it shows no conditioning, and the error is the rounding of its own terms, which cancel.
bool an_input_cancels_out(Trial& trial, const Failure& failure) {
  const Call& wide = *failure.reference;
  const Case narrow = with_plain_layouts(trial.input());
  const auto stays_right = [&](const Case& input, size_t tensor, double factor) {
    Case other = with_changed_elements(
        input, [&](Component part) { return part.value * (part.tensor == tensor ? factor : 1); });
    if (breach_of_contract(trial.op(), other)) return false;
    Aside scaled(trial, std::move(other));
    const std::optional<Complex> element = element_in(scaled.call(), wide, failure);
    return element && is_finite(*element) && !moves_as_far(failure, scaled.call(), wide);
  };
  // With one operand, nothing magnifies that rounding.
  if (trial.op().traits.elementwise || narrow.tensors.size() < 2) return false;
  for (size_t t = 0; t < narrow.tensors.size(); ++t) {
    if (is_inexact(narrow.tensors[t].dtype) && stays_right(*wide.input, t, 0) &&
        stays_right(*wide.input, t, -2) && stays_right(narrow, t, 0))
      return true;
  }
  return false;
}

// Of an order p below 1, a norm of n terms is up to n^(1/p) times the largest, and is rounded so.
bool low_norms_explain(const Trial& trial, const Failure& failure, double epsilon) {
  const Case& input = trial.input();
  double largest = 0;
  for (const Tensor& tensor : input.tensors)
    largest = std::max(largest, largest_finite(tensor.distinct_elements()));
  return std::ranges::any_of(input.arguments, [&](const Argument& argument) {
    const double order = norm_order(argument).value_or(1);
    return order > 0 && order < 1 &&
           std::abs(as_complex(failure.got) - as_complex(failure.expected)) <=
               kLeastAllowed * epsilon * largest * std::pow(input.largest_tensor(), 1 / order);
  });
}

// The degree of a polynomial, which ATen calls `n`, counts the steps of a recurrence. Their errors
// add up to n^2 ulps, and a step on the way may overflow where the last one does not.
bool steps_explain(Trial& trial, const Failure& failure, DType narrow) {
  const Signature& signature = trial.op().signature;
  const size_t p = std::ranges::find(signature, "n", &Parameter::name) - signature.begin();
  if (p == signature.size() || !trial.op().traits.elementwise) return false;
  Case earlier = *failure.reference->input;
  double steps = 0;
  if (const auto* number = earlier.arguments[p].get<Number>()) {
    steps = std::abs(as_complex(*number));
    earlier.arguments[p].items[0] = Number(as_integer(*number) / 2 * 2);
  }
  for_each_tensor(earlier.arguments[p], [&](size_t t) {
    Array values = earlier.tensors[t].elements();
    steps = largest_finite(values);
    for (int64_t i = 0; i < values.count(); ++i) values.set(i, as_integer(values.at(i)) / 2 * 2);
    earlier.tensors[t] = literal_tensor(values);
  });
  const Complex right = as_complex(failure.expected);
  if (is_finite(as_complex(failure.got))) {
    return std::abs(as_complex(failure.got) - right) <=
               steps * steps * info(narrow).epsilon * std::max(1.0, std::abs(right)) &&
           info(narrow).epsilon <= info(DType::float32).epsilon;
  }
  Aside step(trial, std::move(earlier));
  return exceeds(step.call(), failure, info(narrow).highest);
}

// A factor's sign is free, and an exact zero on the way picks another than its neighbours do.
bool is_free_sign(Trial& trial, const Failure& failure, double epsilon) {
  const Complex right = as_complex(failure.expected);
  if (trial.op().traits.elementwise ||
      std::abs(as_complex(failure.got) + right) > std::sqrt(epsilon) * std::abs(right))
    return false;
  Random random(9);
  for (int k = 0; k < kNudges; ++k) {
    Aside nudged(trial, nudged_case(trial, epsilon, random));
    if (moves_as_far(failure, nudged.call(), trial.plain())) return true;
  }
  return false;
}

}  // namespace

bool is_decided_by_last_bit(Trial& trial, const Failure& failure, DType narrow) {
  const double epsilon = info(narrow).epsilon;
  if (steps_explain(trial, failure, narrow)) return true;
  if (!is_finite(as_complex(failure.got)))
    return is_beside_overflow(trial, failure, narrow) ||
           is_zero_times_overflow(trial, failure, narrow) ||
           oscillates_within_an_ulp(trial, failure, epsilon) ||
           jumps_beside_zero(trial, failure, narrow);
  // The function has no value there, but it may have one at the rounded arguments.
  if (is_nan(as_complex(failure.expected))) return !Hazards(trial.op(), trial.input()).non_finite;
  return scalars_explain(trial, failure, epsilon) || constants_explain(trial, failure, epsilon) ||
         ties_explain(trial, *failure.reference, epsilon) || an_input_cancels_out(trial, failure) ||
         low_norms_explain(trial, failure, epsilon) || is_free_sign(trial, failure, epsilon) ||
         is_at_a_pole(trial, failure, epsilon);
}

}  // namespace opfuzz
