#include "fuzz/properties/gradient/pair.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "fuzz/properties/gradient/excuses.h"
#include "generators/edit.h"
#include "generators/random.h"

namespace opfuzz::gradient {
namespace {

constexpr double kMargin = 8;
constexpr int kNudges = 8;
constexpr int kNeighbours = 2;
// However long a sum is, a gradient that has lost most of its digits is wrong.
constexpr double kMostDrift = 0.25;
constexpr std::string_view kOtherResults = "the results themselves differ";

DType coarsest_in(const Call& plain) {
  DType coarsest = DType::float64;
  const auto note = [&](DType dtype) {
    if (info(dtype).epsilon > info(coarsest).epsilon) coarsest = dtype;
  };
  for (const Tensor& tensor : plain.input->tensors) note(tensor.dtype);
  for (const Result& result : plain.results) note(result.values.dtype);
  return coarsest;
}

// The plain first pass over `wide` with the same seeds.
Question wide_question(const Function& wide, Pass pass) {
  const Mask inputs = pass.inputs;
  pass = untwisted(std::move(pass), inputs);
  const Frame& seeded = pass.mode == Mode::reverse ? wide.outputs() : wide.inputs();
  for (size_t k = 0; k < pass.seeds.size(); ++k) {
    Seed& seed = pass.seeds[k];
    if (seed.kind != Seed::Kind::omitted && seed.values.dtype != seeded[k].dtype)
      seed.values = converted(seed.values, seeded[k].dtype);
  }
  return {wide.plain().variant, true, {.first = std::move(pass), .plain = &wide.plain()}};
}

double largest_distance(const Vector& a, const Vector& b) {
  double most = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    if (std::isfinite(a[k]) != std::isfinite(b[k])) return std::numeric_limits<double>::infinity();
    if (std::isfinite(a[k])) most = std::max(most, std::abs(a[k] - b[k]));
  }
  return most;
}

}  // namespace

Case neighbour_of(Case input, uint64_t seed) {
  Random random(seed);
  const auto jitter = [&](double x) {
    // At least 1%, which even bfloat16 does not round back.
    const double draw = 2 * random.unit() - 1;
    return x + (draw + std::copysign(1, draw)) / 100 * (x != 0 ? std::abs(x) : 1);
  };
  for (Tensor& tensor : input.tensors) {
    if (!is_inexact(tensor.dtype)) continue;
    tensor = spelt_out(tensor);
    for (int64_t i = 0; i < tensor.pattern_size(); ++i) {
      const Complex z = as_complex(tensor.pattern_at(i));
      const double real = jitter(z.real());
      tensor.set_pattern_at(i, Complex(real, is_complex(tensor.dtype) ? jitter(z.imag()) : 0));
    }
  }
  tidy(input);
  return input;
}

Case in_precision(const Case& input, DType real) {
  Case result = input;
  const DType complex = real == DType::float64 ? DType::complex128 : DType::complex64;
  for (const DTypeInfo& type : kDTypes) {
    const DType target = is_complex(type.dtype) ? complex : real;
    if (type.epsilon > info(target).epsilon)
      result = with_dtype(std::move(result), type.dtype, target);
  }
  return result;
}

Pass untwisted(Pass pass, const Mask& wrt) {
  for (size_t k = 0; k < pass.seeds.size(); ++k) {
    Seed& seed = pass.seeds[k];
    if (seed.kind == Seed::Kind::omitted) continue;
    seed.kind = Seed::Kind::given;
    seed.layout.reset();
    if (pass.mode == Mode::forward && !pass.inputs[k])
      std::ranges::fill(seed.values.bytes, std::byte{0});
  }
  pass.inputs = wrt;
  return pass;
}

bool has_same_seeds(const Pass& a, const Pass& b) {
  return std::ranges::equal(a.seeds, b.seeds, [](const Seed& x, const Seed& y) {
    return x.kind == y.kind && x.values.same_bytes(y.values);
  });
}

bool has_only_zeros(const Pass& pass) {
  return std::ranges::all_of(pass.seeds, [](const Seed& seed) {
    return std::ranges::count(seed.values.bytes, std::byte{0}) == std::ssize(seed.values.bytes);
  });
}

class PairJudge::Comparison {
 public:
  enum class Against : uint8_t { own, wide, zeros };

  Comparison(const PairJudge& judge, const Answer& got, const Answer& expected, Against against)
      : judge_(judge), got_(got), expected_(expected), against_(against) {}

  bool agrees() const {
    if (!got_.is_done() || !expected_.is_done() || got_.request.changed_seed) return false;
    const std::optional<Gap> gap = widest_gap(got_, expected_);
    return gap ? gap->size <= rounding(gap->largest) : frame().size() == 0;
  }

  Verdict run() {
    if (got_.outcome() == Outcome::raised) {
      return is_plain() || has_the_wide_results() ? judge_.auditor_.judge_error(input_, got_)
                                                  : skipped(kOtherResults);
    }
    for (const Answer* answer : {&got_, &expected_}) {
      if (!answer->is_done()) return skipped(reason_for(*answer));
    }
    const std::optional<Gap> gap = widest_gap(got_, expected_);
    if (!gap) return skipped("the derivatives have no finite element to compare");
    double allowed = rounding(gap->largest);
    if (gap->size <= allowed) return held();
    if (const std::string_view reason = excuse(*gap); !reason.empty()) return skipped(reason);
    allowed += sensitivity();
    if (!(gap->size > allowed)) return skipped(kIllConditioned);
    if (is_only_spread(*gap, allowed)) return held();
    if (!persists(allowed)) return skipped(kNotSmooth);
    return blame(*gap, allowed);
  }

 private:
  struct Gap {
    size_t component = 0;
    double size = 0;  // infinite for a NaN
    double got = 0;
    double expected = 0;
    double largest = 0;  // of all that is expected
  };

  bool is_reverse() const { return got_.request.first.mode == Mode::reverse; }
  bool is_plain() const { return got_.plain_layouts && got_.variant->index == 0; }
  const Frame& frame() const { return is_reverse() ? wide_.inputs() : wide_.outputs(); }

  // Only what `got` was asked for, with the gradients of a tensor that it had twice added up.
  std::optional<Vector> flattened(const Answer& answer) const {
    const auto& derivatives = answer.request.derivatives;
    if (derivatives.size() != frame().tensors()) return std::nullopt;
    Vector values(frame().size());
    for (size_t k = 0; k < derivatives.size(); ++k) {
      if (derivatives[k] && !frame().put(k, *derivatives[k], values)) return std::nullopt;
    }
    if (!is_reverse()) return values;
    for (size_t t = 0; t < derivatives.size(); ++t) {
      if (!got_.request.merged[t] || !frame()[t].is_used) continue;
      const size_t first = frame()[input_.tensors[t].same_as].begin;
      for (size_t k = frame()[t].begin; k < frame()[t].end; ++k)
        values[first + k - frame()[t].begin] += std::exchange(values[k], 0);
    }
    frame().keep_only(got_.request.first.inputs, values);
    return values;
  }

  std::optional<Gap> widest_gap(const Answer& got, const Answer& expected) const {
    if (!got.is_done() || !expected.is_done()) return std::nullopt;
    const std::optional<Vector> a = flattened(got);
    const std::optional<Vector> b = flattened(expected);
    std::optional<Gap> widest;
    for (size_t k = 0; a && b && k < a->size(); ++k) {
      if (!std::isfinite((*b)[k])) continue;
      const double right = against_ == Against::zeros ? 0 : (*b)[k];
      const double size = std::isnan((*a)[k]) ? INFINITY : std::abs((*a)[k] - right);
      if (!widest || size > widest->size) widest = {k, size, (*a)[k], right};
    }
    if (widest) widest->largest = largest(*b);
    return widest;
  }

  // A formula may subtract from 1, or from a result, what it has rounded.
  double rounding(double largest_expected) const {
    const double size = std::max({1.0, largest_expected, largest(wide_.around().centre)});
    return 2 * kMargin * info(coarsest_).epsilon * size;
  }

  std::string_view excuse(const Gap& gap) const {
    const Magnitudes magnitudes(input_);
    if (!magnitudes.all_finite || !all_finite(wide_.around().centre)) return kNotFinite;
    if (!magnitudes.suit(coarsest_) || !magnitudes.suit(Grade::of(DType::float64))) return kExtreme;
    // The range of float16 is too small for the intermediates of most formulas.
    const auto is_half = [](const Tensor& t) { return real_dtype(t.dtype) == DType::float16; };
    const bool may_overflow = real_dtype(coarsest_) == DType::float16 ||
                              std::ranges::any_of(input_.tensors, is_half) ||
                              gap.largest * gap.largest > info(coarsest_).highest;
    if (may_overflow && !std::isfinite(gap.got)) return kExtreme;
    return has_the_wide_results() ? "" : kOtherResults;
  }

  // The copies in an expanded tensor are one element, whose gradient may be spread over them in
  // any way.
  bool is_only_spread(const Gap& gap, double allowed) const {
    const size_t t = frame().spot_of(gap.component).tensor;
    if (!is_reverse() || got_.plain_layouts || !input_.tensors[t].is_expanded()) return false;
    const Vector excess = moved(*flattened(got_), *flattened(expected_), -1);
    const Tensor& tensor = input_.tensors[t];
    std::map<std::pair<int64_t, bool>, double> sums;
    for (size_t k = frame()[t].begin; k < frame()[t].end; ++k) {
      const Spot spot = frame().spot_of(k);
      const Dims index = unravel(spot.element, tensor.shape);
      sums[{std::inner_product(index.begin(), index.end(), tensor.strides.begin(), int64_t{0}),
            spot.imaginary}] += excess[k];
    }
    const auto copies = static_cast<double>(tensor.count()) /
                        static_cast<double>(element_count(tensor.distinct_shape()));
    return std::ranges::all_of(
        sums, [&](const auto& sum) { return std::abs(sum.second) <= allowed * copies; });
  }

  // A result that is wrong, or drawn otherwise, or lost to underflow, has another derivative.
  bool has_the_wide_results() const {
    Trial& trial = wide_.caller().trial();
    const Call like{.variant = got_.variant, .plain_layouts = got_.plain_layouts};
    const Call& call = is_plain() ? trial.plain() : trial.again(like, input_.poison, input_.poison);
    const Vector& centre = wide_.around().centre;
    Vector own(centre.size());
    if (!call.returned() || call.results.size() != wide_.outputs().tensors()) return false;
    for (size_t r = 0; r < call.results.size(); ++r) {
      if (!wide_.outputs().put(r, call.results[r].values, own)) return false;
    }
    const double closeness = std::sqrt(info(coarsest_).epsilon) / 2;
    for (size_t i = 0; i < own.size(); ++i) {
      const bool is_lost = centre[i] != 0 && std::abs(centre[i]) < info(coarsest_).smallest_normal;
      if (is_lost || !(std::abs(own[i] - centre[i]) <= closeness * largest_centre_)) return false;
    }
    return true;
  }

  Vector wide_derivative(const Vector& point, const Question& question) const {
    const Claim claim = wide_.ask_at(point, question);
    return claim.answer.is_done() ? claim.values : Vector(claim.values.size(), NAN);
  }

  // What rounding the inputs, the intermediates and the sums can do to the derivative, measured in
  // the widest precision. A tie or a kink nearby makes it large.
  double sensitivity() const {
    const Neighbourhood& around = wide_.around();
    const double epsilon = info(coarsest_).epsilon;
    const Question question = wide_question(wide_, got_.request.first);
    const Vector centre = wide_derivative(around.point, question);
    Random random(1);
    double change = 0;
    double noise = 0;
    for (int k = 0; k < kNudges; ++k) {
      Vector direction = around.point;
      // An operator that mixes elements is at best stable against errors of the size of the
      // largest.
      const bool is_normwise = k % 2 == 1 && !wide_.caller().op().traits.elementwise;
      const double most = largest(direction);
      for (double& x : direction)
        x = random.sign() * (1 + random.unit()) * (is_normwise ? most : x != 0 ? std::abs(x) : 1);
      const auto at = [&](double step) {
        return wide_derivative(moved(around.point, direction, step), question);
      };
      change = std::max(
          {change, largest_distance(at(epsilon), centre), largest_distance(at(-epsilon), centre)});
      if (k >= 4 || around.grade->epsilon >= epsilon) continue;
      // Over so short a step the second difference is all rounding, which grows with epsilon.
      const double step = std::pow(around.grade->epsilon, 0.6);
      noise = std::max(noise,
                       largest_distance(moved(at(step), at(-step), 1), moved(centre, centre, 1)));
    }
    return kMargin * (change + noise * epsilon / around.grade->epsilon) + drift(question);
  }

  double drift(Question question) const {
    for (Seed& seed : question.request.first.seeds) {
      for (int64_t i = 0; i < seed.values.count(); ++i)
        seed.values.set(i, std::abs(as_complex(seed.values.at(i))));
    }
    const auto terms = static_cast<double>(std::max(wide_.inputs().size(), wide_.outputs().size()));
    const double epsilon = info(coarsest_).epsilon;
    // A sum over pairs of elements has more terms than that, and still keeps half of its digits.
    const double over_pairs = wide_.caller().op().traits.elementwise
                                  ? 0
                                  : std::min(terms * terms * epsilon, std::sqrt(epsilon));
    return std::min(std::max(terms * epsilon, over_pairs), kMostDrift) *
           largest(wide_derivative(wide_.around().point, question));
  }

  Case expected_case(const Case& input) const {
    return against_ == Against::wide ? in_precision(input, real_dtype(wide_.coarsest())) : input;
  }

  // A fault of a dtype, a layout or a variant does not hang on the last bits of the values.
  bool persists(double allowed) const {
    for (int k = 0; k < kNeighbours; ++k) {
      const Case near = neighbour_of(input_, k);
      const std::optional<Gap> gap =
          widest_gap(wide_.caller().ask(near, unanswered(got_)),
                     wide_.caller().ask(expected_case(near), unanswered(expected_)));
      if (!gap || gap->size <= std::max(allowed, rounding(gap->largest))) return false;
    }
    return true;
  }

  Verdict blame(const Gap& gap, double allowed) const {
    const Spot spot = frame().spot_of(gap.component);
    GradientEvidence evidence{.flaw = against_ == Against::wide ? Flaw::narrow : Flaw::differs};
    (is_reverse() ? evidence.input : evidence.output) = spot;
    (is_reverse() ? evidence.input_shape : evidence.output_shape) = frame()[spot.tensor].shape;
    if (is_reverse()) {
      evidence.input_name = wide_.input_name(spot.tensor);
    } else {
      evidence.output_name = wide_.output_name(spot.tensor);
    }
    Caller& caller = wide_.caller();
    const Call& call = caller.keep(input_, got_, evidence);
    const Call* reference = against_ == Against::zeros
                                ? nullptr
                                : &caller.keep(expected_case(input_), expected_, evidence);
    return failed({.symptom = symptom_of(got_.request),
                   .call = &call,
                   .reference = reference,
                   .got = gap.got,
                   .expected = gap.expected,
                   .allowed = allowed,
                   .evidence = evidence});
  }

  const PairJudge& judge_;
  const Answer& got_;
  const Answer& expected_;
  Against against_;
  const Case& input_ = judge_.input_;
  const Function& wide_ = judge_.wide_;
  DType coarsest_ = coarsest_in(wide_.caller().trial().plain());
  double largest_centre_ = largest(wide_.around().centre);
};

bool PairJudge::agrees(const Answer& got, const Audit& audit) const {
  using Against = Comparison::Against;
  const Pass& pass = got.request.first;
  if (has_only_zeros(pass)) return Comparison(*this, got, audit.answer, Against::zeros).agrees();
  Question usual = wide_question(wide_, untwisted(pass, audit.wrt));
  if (has_same_seeds(usual.request.first, audit.answer.request.first))
    return Comparison(*this, got, audit.answer, Against::wide).agrees();
  const Answer expected = wide_.caller().ask(wide_.input(), std::move(usual));
  return Comparison(*this, got, expected, Against::wide).agrees();
}

Verdict PairJudge::compare(const Answer& got, const Answer& expected) const {
  return Comparison(*this, got, expected, Comparison::Against::own).run();
}

Verdict PairJudge::compare_with_wide(const Answer& got) const {
  const Answer expected =
      wide_.caller().ask(wide_.input(), wide_question(wide_, got.request.first));
  return Comparison(*this, got, expected, Comparison::Against::wide).run();
}

Verdict PairJudge::compare_with_zeros(const Answer& got, const Answer& base) const {
  return Comparison(*this, got, base, Comparison::Against::zeros).run();
}

}  // namespace opfuzz::gradient
