#include "fuzz/properties/gradient/culprit.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "fuzz/properties/gradient/excuses.h"
#include "generators/random.h"

namespace opfuzz::gradient {
namespace {

constexpr double kMargin = 16;
// Where a NaN is the only evidence, the function has to be smoother than a difference needs.
constexpr double kRoughestForNan = 1e-5;
constexpr size_t kGroups = 16;
constexpr int kPartitions = 4;
constexpr int kNudges = 4;

// Halves `candidates` down to one, keeping the half in which `gap` is larger. Gaps add up.
template <class Gap>
size_t bisect(std::span<const size_t> candidates, Gap gap) {
  double whole = candidates.size() > 1 ? gap(candidates) : 0;
  while (candidates.size() > 1) {
    const auto half = candidates.first(candidates.size() / 2);
    const double own = gap(half);
    const bool is_there = !std::isfinite(own) || std::abs(own) >= std::abs(whole - own);
    candidates = is_there ? half : candidates.subspan(half.size());
    whole = is_there ? own : whole - own;
  }
  return candidates[0];
}

Vector values_of(const Slopes& slopes) {
  Vector values;
  values.reserve(slopes.size());
  for (const Slope& slope : slopes) values.push_back(slope.value);
  return values;
}

class Culprit {
 public:
  explicit Culprit(Mismatch mismatch) : m_(std::move(mismatch)) {}

  Verdict explain(const Slopes& slopes) {
    if (!Magnitudes(function_.input()).suit(grade_)) return skipped(kExtreme);
    input_ = find_input(usual_step(slopes));
    unit_ = m_.directions.unit(input_);
    const Ladder ladder(around_, m_.directions.along(input_, unit_));
    const std::optional<size_t> output = find_output(ladder.slopes());
    if (!output) return skipped(kNotSmooth);
    output_ = *output;
    slope_ = ladder.slopes()[output_];
    got_ = entry(function_.ask(question()));
    if (!is_wrong(got_)) return skipped(kIllConditioned);
    if (std::isfinite(got_) ? ladder.nearest_approach(output_, got_) < gap() / 32
                            : !may_blame_nan(ladder.slopes()))
      return skipped(kNotSmooth);
    if (std::isfinite(got_) && ladder.may_hide(output_, around_.centre[output_], gap()))
      return skipped(kIllConditioned);
    if (is_lost_in_formula()) return skipped(kIllConditioned);
    if (is_staircase() || !is_differentiable()) return skipped(kNotSmooth);
    if (std::isfinite(got_) && kMargin * noise() > gap()) return skipped(kIllConditioned);
    simplify();
    return blame();
  }

 private:
  bool is_reverse() const { return m_.mode == Mode::reverse; }
  double gap() const { return std::abs(got_ - slope_.value); }

  // The step that suits most of the outputs in question.
  double usual_step(const Slopes& slopes) const {
    std::vector<double> steps;
    for (size_t i = 0; i < slopes.size(); ++i) {
      if (m_.weights[i] != 0) steps.push_back(slopes[i].step);
    }
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, middle);
    return std::min(*middle, slopes_are_exact(slopes) ? grade_.quick_step : 1);
  }
  // Large steps suit a function that is linear along one direction, and not along its parts.
  bool slopes_are_exact(const Slopes& slopes) const {
    for (size_t i = 0; i < slopes.size(); ++i) {
      if (m_.weights[i] != 0 && slopes[i].roughness > grade_.agreement) return false;
    }
    return true;
  }

  Claim ask(const Vector& seed) const {
    return function_.ask(function_.question(m_.mode, m_.wrt, m_.of, seed));
  }

  size_t find_input(double step) const {
    const Vector gradient = is_reverse() ? ask(m_.weights).values : Vector();
    return bisect(m_.directions.free_components(), [&](std::span<const size_t> some) {
      const Vector part = m_.directions.restricted(m_.direction, some);
      const double got =
          is_reverse() ? weighted_sum(part, gradient) : weighted_sum(m_.weights, ask(part).values);
      return got - weighted_sum(m_.weights, values_of(around_.quick_slopes(part, step)));
    });
  }

  std::optional<size_t> find_output(const Slopes& column) const {
    std::vector<size_t> candidates;
    for (size_t i = 0; i < column.size(); ++i) {
      if (m_.weights[i] != 0 && column[i].is_smooth()) candidates.push_back(i);
    }
    if (candidates.empty()) return std::nullopt;
    // A NaN may show for every output. The one that depends most on the input explains it best.
    std::ranges::stable_sort(candidates, std::greater(),
                             [&](size_t i) { return std::abs(column[i].value); });
    const Vector direction = m_.directions.along(input_, unit_);
    const Vector expected = values_of(column);
    return bisect(candidates, [&](std::span<const size_t> some) {
      Vector weights(column.size());
      for (const size_t i : some) weights[i] = m_.weights[i];
      return weighted_sum(direction, ask(weights).values) - weighted_sum(weights, expected);
    });
  }

  // For the one entry of the Jacobian.
  Question question() const {
    Vector weights(m_.weights.size());
    weights[output_] = 1;
    return function_.question(m_.mode, m_.wrt, m_.of,
                              is_reverse() ? weights : m_.directions.along(input_, 1));
  }
  // In the units of the slope. An unanswered question is no evidence.
  double entry(const Claim& claim) const {
    if (!claim.answer.is_done()) return slope_.value;
    return is_reverse() ? weighted_sum(m_.directions.along(input_, unit_), claim.values)
                        : claim.values[output_] * unit_;
  }

  double allowed() const {
    // A change that is lost in the rounding of a large intermediate leaves no trace at any step.
    const double epsilon = slope_.is_quantised ? info(DType::float32).epsilon : grade_.epsilon;
    const double size = std::max({1.0, largest(around_.point), largest(around_.centre)});
    return kMargin * slope_.error + grade_.least_fault * std::abs(slope_.value) +
           4 * epsilon * size / grade_.largest_step;
  }
  bool is_wrong(double got) const { return !(std::abs(got - slope_.value) <= allowed()); }

  // A derivative's formula may subtract from 1 what has saturated, such as a tanh. That term then
  // stands still over a short step, while the others move smoothly.
  bool is_lost_in_formula() const {
    return !function_.is_operator() && gap() * slope_.step <= grade_.epsilon;
  }

  bool is_watched(size_t output) const {
    return std::isfinite(got_) ? output == output_
                               : m_.of[function_.outputs().spot_of(output).tensor];
  }

  bool may_blame_nan(const Slopes& slopes) const {
    if (!all_finite(around_.centre) || !Magnitudes(function_.input()).all_finite) return false;
    const double roughest = std::max(kRoughestForNan, grade_.agreement);
    for (size_t i = 0; i < slopes.size(); ++i) {
      if (is_watched(i) && !(slopes[i].roughness <= roughest)) return false;
    }
    return true;
  }

  // A rounded quotient by a tiny divisor has so many jumps within each step that they look like a
  // slope. Its derivative is 0 all the same, and its values are whole wherever it is taken.
  bool is_staircase() const {
    if (got_ != 0) return false;
    return std::ranges::all_of(std::array{std::numbers::pi, -std::numbers::e}, [&](double change) {
      const std::optional<Vector> values = around_.evaluate(
          moved(around_.point, m_.directions.along(input_, unit_), change / slope_.value));
      const double value = values ? (*values)[output_] : NAN;
      return value == std::trunc(value) && value != around_.centre[output_] &&
             std::abs(value) * grade_.epsilon < 1.0 / 64;
    });
  }

  // The median of equal values has no kink along any line, and still no derivative. So the slope
  // along a random direction has to be the sum of the slopes along its parts.
  bool is_differentiable() const {
    const std::vector<size_t> components = m_.directions.free_components();
    const int partitions = components.size() <= kGroups ? 2 : kPartitions;
    for (int k = 0; k < partitions; ++k) {
      Random random(mix(function_.input().seed, k));
      std::vector<std::vector<size_t>> groups(std::min(components.size(), kGroups));
      for (size_t n = 0; n < components.size(); ++n)
        groups[components.size() <= kGroups ? n : random.below(kGroups)].push_back(components[n]);
      if (!adds_up(m_.directions.random(random.next()), groups)) return false;
    }
    return true;
  }

  bool adds_up(const Vector& direction, const std::vector<std::vector<size_t>>& groups) const {
    const Slopes whole = Ladder(around_, direction).slopes();
    const Slope& own = whole[output_];
    if (std::isfinite(got_) ? !own.is_smooth() || kMargin / 2 * own.error > gap()
                            : !may_blame_nan(whole))
      return false;
    const double step =
        own.roughness <= grade_.agreement ? std::min(own.step, grade_.quick_step) : own.step;
    Vector sums(whole.size());
    Vector slack(whole.size());
    for (const std::vector<size_t>& group : groups) {
      const Slopes part = around_.quick_slopes(m_.directions.restricted(direction, group), step);
      for (size_t i = 0; i < part.size(); ++i) {
        sums[i] += part[i].value;
        slack[i] +=
            4 * (part[i].error + whole[i].error) + grade_.least_fault * std::abs(part[i].value);
      }
    }
    for (size_t i = 0; i < whole.size(); ++i) {
      // A part may have the third-order term that the whole happens to lack.
      const double allowed = slack[i] + step * step * std::max(1.0, largest(around_.centre));
      if (is_watched(i) &&
          !(std::isfinite(allowed) && std::abs(sums[i] - whole[i].value) <= allowed))
        return false;
    }
    return true;
  }

  // How much the claim varies by rounding. The point itself is left out: a formula may have a
  // special case for it.
  double noise() const {
    std::array<double, kNudges> entries{};
    for (int k = 0; k < kNudges; ++k) {
      const double step = grade_.epsilon * std::ldexp(64.0, grade_.headroom / 2);
      entries[k] =
          entry(function_.ask_at(moved(around_.point, m_.directions.random(k), step), question()));
      if (!std::isfinite(entries[k])) return std::numeric_limits<double>::infinity();
    }
    return std::ranges::max(entries) - std::ranges::min(entries);
  }

  // The repro reads better with one input and one output, where the fault needs no others.
  void simplify() {
    const auto try_alone = [&](Mask& mask, size_t tensor) {
      const Mask all = std::exchange(mask, Mask(mask.size(), false));
      mask[tensor] = true;
      const double got = entry(function_.ask(question()));
      if (!identical(got, got_)) mask = all;
    };
    try_alone(m_.wrt, function_.inputs().spot_of(input_).tensor);
    try_alone(m_.of, function_.outputs().spot_of(output_).tensor);
  }

  Flaw flaw(const Spot& input, const Spot& output) const {
    Case refilled = function_.input();
    refilled.poison = !refilled.poison;
    if (!is_wrong(entry(function_.ask(refilled, question())))) return Flaw::stale;
    if (!std::isfinite(got_)) return Flaw::not_finite;
    const Claim claim = function_.ask(question());
    const auto& derivatives = claim.answer.request.derivatives;
    return claim.answer.is_done() && !derivatives[is_reverse() ? input.tensor : output.tensor]
               ? Flaw::missing
               : Flaw::wrong;
  }

  Verdict blame() const {
    const Spot input = function_.inputs().spot_of(input_);
    const Spot output = function_.outputs().spot_of(output_);
    GradientEvidence evidence{.flaw = flaw(input, output),
                              .input = input,
                              .output = output,
                              .step = slope_.step * unit_,
                              .input_name = function_.input_name(input.tensor),
                              .output_name = function_.output_name(output.tensor),
                              .input_shape = function_.inputs()[input.tensor].shape,
                              .output_shape = function_.outputs()[output.tensor].shape};
    if (const auto mirror = m_.directions.mirror(input_))
      evidence.mirror = function_.inputs().spot_of(*mirror);
    const Call& call = function_.caller().keep(function_.input(), question(), evidence);
    return failed({.symptom = symptom_of(*call.differentiation),
                   .call = &call,
                   .got = got_ / unit_,
                   .expected = slope_.value / unit_,
                   .allowed = std::fmax(allowed(), std::isinf(got_) ? 0 : gap() / 16) / unit_,
                   .evidence = evidence});
  }

  Mismatch m_;
  const Function& function_ = m_.function;
  const Neighbourhood& around_ = function_.around();
  const Grade& grade_ = *around_.grade;
  size_t input_ = 0;
  size_t output_ = 0;
  double unit_ = 1;  // of `input_`; the slope and the claim are for a step of that
  Slope slope_;
  double got_ = 0;
};

}  // namespace

Verdict explain(Mismatch mismatch, const Slopes& slopes) {
  return Culprit(std::move(mismatch)).explain(slopes);
}

}  // namespace opfuzz::gradient
