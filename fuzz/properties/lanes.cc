// An element or a batch row gives the same result alone as inside a long tensor, and one thread
// gives what several do.
#include <algorithm>
#include <utility>

#include "fuzz/properties/compare.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/derived.h"
#include "fuzz/properties/hazards.h"
#include "fuzz/properties/independence.h"
#include "fuzz/properties/noise.h"
#include "fuzz/properties/plausibility.h"
#include "fuzz/properties/properties.h"
#include "fuzz/properties/threaded.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr std::string_view kMixes = "the operator is not seen to treat rows independently";
constexpr int kFirstProbes = 3;
constexpr int kAllProbes = 48;
// Past two vectors of 64 bytes, and past the usual blocks, with a tail for each.
constexpr auto kLongLengths = std::to_array<int64_t>({19, 67, 131, 67, 131, 35, 131, 259});
// The result and the tensors of a lengthened case stay below this many elements each.
constexpr int64_t kMostElements = 8192;

// `whole`, with only those rows of its results that `alone` has too.
Call excerpt(const Call& whole, const Call& alone, const LanePart& part) {
  Call call = whole;
  const std::vector<int64_t> positions = positions_from(part.start, part.length);
  for (size_t r = 0; r < call.results.size(); ++r) {
    call.results[r].values = part.results[r] == kNoDimension
                                 ? alone.results[r].values
                                 : rows_of(whole.results[r].values, part.results[r], positions);
  }
  return call;
}

bool has_one_element_each(const Call& call, int64_t rows) {
  return call.results[0].values.count() == rows && call.input->largest_tensor() == rows;
}

bool has_same_bytes(const Call& a, const Call& b) {
  return std::equal(a.results.begin(), a.results.end(), b.results.begin(),
                    [](const Result& x, const Result& y) { return x.values.same_bytes(y.values); });
}

// An operator that has been seen to be elementwise, which lets a comparison ask more of it.
class AsElementwise final : public Operator {
 public:
  explicit AsElementwise(const Operator& op) : Operator(Description(op)), op_(op) {
    traits.elementwise = true;
  }

  void perform(Call& call) const override { op_.perform(call); }
  bool has_kernel(const std::string& device) const override { return op_.has_kernel(device); }
  Repro repro(const Failure& failure, const std::string& title,
              const Limits& limits) const override {
    return op_.repro(failure, title, limits);
  }

 private:
  const Operator& op_;
};

Trial& as_elementwise(Trial& trial) {
  auto& op = trial.workspace().notes<std::shared_ptr<AsElementwise>>();
  if (!op) op = std::make_shared<AsElementwise>(trial.op());
  return trial.derive(*op, trial.input());
}

// At a jump the last bit decides. But one real operand has nothing to be rounded with, so where
// float32 and float64 part ways at the same element, with the same two values, the paths differ in
// earnest.
std::optional<Failure> difference_at_jump(Trial& trial, const Call& whole, const Call& alone,
                                          const LanePart& part) {
  const DType own = alone.results[0].values.dtype;
  if (Hazards(trial.op(), *alone.input).operands != 1 || info(own).category != Category::floating)
    return std::nullopt;
  const auto in_dtype = [&](const Call& call, DType dtype) -> const Call* {
    Case other = with_dtype(*call.input, own, dtype);
    if (breach_of_contract(trial.op(), other)) return nullptr;
    const Call& again = trial.derive(std::move(other)).plain();
    return is_comparable(again, call, 0) ? &again : nullptr;
  };
  const Array got = excerpt(whole, alone, part).results[0].values;
  const Array& expected = alone.results[0].values;
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Call* a = in_dtype(whole, dtype);
    const Call* b = in_dtype(alone, dtype);
    if (a == nullptr || b == nullptr ||
        !excerpt(*a, *b, part).results[0].values.same_bytes(converted(got, dtype)) ||
        !b->results[0].values.same_bytes(converted(expected, dtype)))
      return std::nullopt;
  }
  for (int64_t i = 0; i < got.count(); ++i) {
    if (std::abs(as_real(got.at(i)) - as_real(expected.at(i))) > 0)
      return Failure{Symptom::values, &whole, &alone, 0, i, got.at(i), expected.at(i)};
  }
  return std::nullopt;
}

class LaneCheck {
 public:
  LaneCheck(Trial& trial, Rows rows) : trial_(trial), rows_(std::move(rows)) {}

  Verdict run() {
    // With one tensor, there is no other whose shape could then fail to match.
    if (trial_.input().tensors.size() > 1 && !has_independent_tensors()) return skipped(kMixes);
    const Case input = with_plain_layouts(trial_.input());
    const int64_t count = rows_.count();
    const uint64_t seed = input.seed;
    Verdicts all("the case is too small to split, and too large to lengthen");
    for (const int64_t row : {static_cast<int64_t>(seed / 8) % count, count - 1}) {
      if (count == 1) break;
      all.add(with_call_on(rows_.select(input, {&row, 1}), 1,
                           [&](Trial& alone) { return judge(trial_.plain(), alone, row, 1); }));
      if (all.result().is_failed() || mixes_)
        return all.result().is_failed() ? all.result() : skipped(kMixes);
    }
    const int64_t length = kLongLengths[seed % kLongLengths.size()];
    const int64_t largest =
        std::max(input.largest_tensor(), trial_.plain().results[0].values.count());
    if (length < 2 * count || largest / count * length > kMostElements) return all.result();
    // The last copy of the case's rows reaches into the tail, or ends just before it.
    all.add(with_call_on(
        rows_.select(input, positions_from(0, length, count)), length, [&](Trial& whole) {
          Verdicts copies("");
          for (const int64_t start :
               {int64_t{0}, length / count / 2 * count, (length / count - 1) * count})
            copies.add(judge(whole.plain(), trial_, start, count));
          return copies.result();
        }));
    return mixes_ ? skipped(kMixes) : all.result();
  }

 private:
  template <class Judge>
  Verdict with_call_on(Case other, int64_t rows, Judge judge_it) {
    if (!may_derive(trial_, other)) return skipped("the rules allow no other number of rows");
    Trial& derived = trial_.derive(std::move(other));
    if (!derived.plain().returned()) return skipped("another number of rows is refused");
    mixes_ = mixes_ || !rows_.fits(derived.plain(), rows);
    return mixes_ ? skipped(kMixes) : judge_it(derived);
  }

  bool has_independent_tensors() {
    if (!has_independent_tensors_)
      has_independent_tensors_ = is_declared() || keep_independent_tensors(trial_, rows_);
    return *has_independent_tensors_;
  }

  bool is_declared() const { return trial_.op().traits.elementwise; }

  // Most operators that mix rows show it at once, which spares them the comparison.
  bool seems_independent() {
    if (!std::exchange(probed_, true) && !is_declared())
      mixes_ = !has_independent_tensors() || !rows_are_interchangeable(trial_, rows_, kFirstProbes);
    return !mixes_;
  }

  bool is_independent(const Call& whole, const Failure& failure, const LanePart& part) {
    const Dims& shape = failure.reference->results[failure.subject].values.shape;
    const int64_t row = part.start + unravel(failure.element, shape)[part.results[failure.subject]];
    mixes_ = !is_declared() && (!rows_are_interchangeable(trial_, rows_, kAllProbes) ||
                                integers_may_explain(trial_, rows_, whole, row) ||
                                floats_may_explain(trial_, rows_) ||
                                one_neighbour_explains(trial_, rows_, whole, row));
    return !mixes_;
  }

  Verdict judge(const Call& whole, Trial& alone, int64_t start, int64_t length) {
    const LanePart part = rows_.part(start, length);
    const Call inside = excerpt(whole, alone.plain(), part);
    if (has_same_bytes(inside, alone.plain())) return held();
    if (!seems_independent()) return skipped(kMixes);
    const bool is_one_to_one = has_one_element_each(alone.plain(), length);
    Verdict verdict = compare(is_one_to_one ? as_elementwise(alone) : alone, inside, alone.plain(),
                              Relation::same_function);
    if (is_one_to_one && !verdict.is_held() && !verdict.is_failed()) {
      if (const auto jump = difference_at_jump(trial_, whole, alone.plain(), part))
        verdict = failed(*jump);
    }
    if (!verdict.is_failed()) return verdict;
    Failure& failure = *verdict.failure;
    // A product of one row and one column only looks elementwise: it may start its sum from 0.
    // So does the factorisation of one row.
    if (failure.symptom == Symptom::special_value && !is_declared() &&
        (trial_.input().tensors.size() > 1 || whole.results.size() > 1))
      return skipped("the order of the terms may decide a zero's sign or a non-finite value");
    const bool may_mix_tensors = !is_declared() && whole.input->tensors.size() > 1;
    // It spreads through a product with zeros, which hide from the probes that elements mix.
    if (may_mix_tensors && is_nan(as_complex(failure.got)) &&
        Hazards(trial_.op(), *whole.input).non_finite)
      return skipped("an operator that may mix elements has a non-finite input");
    // With two values only, one element can stand in for another, and the probes do not see it.
    const auto is_boolean = [](const Tensor& tensor) { return tensor.dtype == DType::boolean; };
    if (may_mix_tensors && std::ranges::all_of(whole.input->tensors, is_boolean))
      return skipped(kMixes);
    if (!is_independent(whole, failure, part)) return skipped(kMixes);
    if (is_rounding_noise(failure, whole, part))
      return skipped("one path rounds a large intermediate");
    failure.call = &whole;
    failure.evidence = part;
    if (failure.symptom != Symptom::special_value) failure.symptom = Symptom::lane;
    return verdict;
  }

  bool is_rounding_noise(const Failure& failure, const Call& whole, const LanePart& part) {
    const DType dtype = whole.results[failure.subject].values.dtype;
    const Noise noise = rounding_noise(
        trial_, *failure.reference, whole, dtype, [&](size_t r, const Array& values) {
          return part.results[r] == kNoDimension || values.shape != whole.results[r].values.shape
                     ? Array()
                     : rows_of(values, part.results[r], positions_from(part.start, part.length));
        });
    const double seen = std::abs(as_complex(failure.got) - as_complex(failure.expected));
    return seen > 0 && seen <= failure.allowed + noise.at(failure.subject, failure.element, seen);
  }

  Trial& trial_;
  Rows rows_;
  std::optional<bool> has_independent_tensors_;
  bool probed_ = false;
  bool mixes_ = false;
};

}  // namespace

std::string_view lanes_obstacle(const Operator& op) {
  if (!op.traits.unspecified_values.empty()) return op.traits.unspecified_values;
  if (!op.traits.layout_is_meaning.empty()) return op.traits.layout_is_meaning;
  return std::ranges::count(op.signature, Type::tensor, &Parameter::type) > 0
             ? ""
             : "the operator takes no tensor";
}

Verdict check_lanes(Trial& trial) {
  if (trial.plain().drew_random_numbers) return skipped("the result is random");
  Verdicts all("no dimension of the result is one of an input");
  if (const std::optional<Verdict> verdict = agrees_on_threads(trial)) all.add(*verdict);
  if (std::optional<Rows> rows = Rows::guess(trial))
    all.add(LaneCheck(trial, std::move(*rows)).run());
  return all.result();
}

}  // namespace opfuzz
