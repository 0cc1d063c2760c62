#include "fuzz/properties/independence.h"

#include <algorithm>

#include "fuzz/properties/plausibility.h"
#include "generators/edit.h"
#include "generators/random.h"

namespace opfuzz {
namespace {

constexpr int64_t kPeriod = 61;
constexpr int kProbesForEachNumber = 6;

// Values that hide nothing, as zeros, ties and NaN would. Integers may be positions, so they stay
// within the range that they had, with 0 and 1.
void fill_generically(Tensor& tensor, double scale, Random& random) {
  int64_t lowest = 0;
  int64_t highest = 1;
  for (int64_t i = 0; i < tensor.pattern_size() && !is_inexact(tensor.dtype); ++i) {
    const int64_t value = std::clamp<int64_t>(as_integer(tensor.pattern_at(i)), -99, 99);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  tensor.pattern.clear();
  tensor.step = 0;
  const auto real = [&] {
    return std::abs(scale) * (0.125 + 0.75 * random.unit()) * (scale < 0 ? random.sign() : 1);
  };
  for (int64_t i = 0; i < std::min(tensor.count(), kPeriod); ++i) {
    const double first = real();
    tensor.append(!is_inexact(tensor.dtype)
                      ? Number(lowest + static_cast<int64_t>(random.below(highest - lowest + 1)))
                  : is_complex(tensor.dtype) ? Number(Complex(first, real()))
                                             : Number(first));
  }
}

// A negative scale gives both signs. Integer tensors that have no rows stay as they are.
Case with_generic_values(Case input, const Rows& rows, double scale, Random& random) {
  for (size_t t = 0; t < input.tensors.size(); ++t) {
    if (is_inexact(input.tensors[t].dtype) || rows.dimension_in(t) != kNoDimension)
      fill_generically(input.tensors[t], scale, random);
  }
  return input;
}

const Call* call_if_allowed(Trial& trial, Case input) {
  if (!may_derive(trial, input)) return nullptr;
  const Call& call = trial.derive(std::move(input)).plain();
  return call.returned() ? &call : nullptr;
}

// Whether the result's row `at` stays as it is when `tensor` holds only copies of its row `source`
// in all other rows.
bool ignores_other_rows(Trial& trial, const Rows& rows, const Call& centre, size_t tensor,
                        int64_t at, int64_t source) {
  const Tensor& own = centre.input->tensors[tensor];
  const int dimension = rows.dimension_in(tensor);
  std::vector<int64_t> positions(own.shape[dimension], source);
  positions[at] = at;
  Case other = with_plain_layouts(*centre.input);
  other.tensors[tensor] = literal_tensor(rows_of(own.elements(), dimension, positions));
  const Call* call = call_if_allowed(trial, std::move(other));
  return call != nullptr && rows.fits(*call, std::ssize(positions)) &&
         rows.nearly_agree(*call, at, centre, at);
}

enum class Evidence : uint8_t { none, for_it, against_it };

// `three` has three rows, of which `pair` names two.
Evidence move_rows(Trial& trial, const Rows& rows, Case three, std::array<int64_t, 2> pair) {
  const Call* two = call_if_allowed(trial, rows.select(three, pair));
  const Call* all = two != nullptr ? call_if_allowed(trial, std::move(three)) : nullptr;
  if (all == nullptr) return Evidence::none;
  if (!rows.fits(*all, 3) || !rows.fits(*two, 2) || !rows.nearly_agree(*all, pair[0], *two, 0) ||
      !rows.nearly_agree(*all, pair[1], *two, 1))
    return Evidence::against_it;
  // A result that is the same for all rows, as NaN or 0 often is, shows nothing.
  return rows.nearly_agree(*two, 0, *two, 1) ? Evidence::none : Evidence::for_it;
}

Evidence probe(Trial& trial, const Rows& rows, const Case& input, int probes) {
  // Large values pass thresholds that only a long sum would. 0 stands for the case's own.
  constexpr auto kScales = std::to_array({1.0, 0.0, -4.0, 1.0, -100.0, 0.0});
  constexpr auto kPairs =
      std::to_array<std::array<int64_t, 2>>({{1, 0}, {2, 0}, {1, 2}, {2, 1}, {0, 2}});
  Random random(6);
  Evidence all = Evidence::none;
  for (int k = 0; k < probes; ++k) {
    std::array<int64_t, 3> positions{};
    for (int64_t& position : positions) position = static_cast<int64_t>(random.below(rows.count()));
    Case three = rows.select(input, positions);
    if (const double scale = kScales[k % kScales.size()]; scale != 0)
      three = with_generic_values(std::move(three), rows, scale, random);
    all = std::max(all, move_rows(trial, rows, std::move(three), kPairs[k % kPairs.size()]));
    if (all == Evidence::against_it) break;
  }
  return all;
}

// The case with the integers of one parameter set to `value`, if it has any that may be positions.
std::optional<Case> with_integers(const Trial& trial, const Rows& rows, size_t parameter,
                                  int64_t value) {
  const Parameter& declared = trial.op().signature[parameter];
  Case input = with_plain_layouts(trial.input());
  bool any = false;
  for (Item& item : input.arguments[parameter].items) {
    if (declared.type != Type::integer || declared.role == Role::dimension ||
        !std::holds_alternative<Number>(item))
      continue;
    item = Number(value);
    any = true;
  }
  for_each_tensor(input.arguments[parameter], [&](size_t t) {
    Tensor& tensor = input.tensors[t];
    if (info(tensor.dtype).category != Category::integer ||
        (t == 0 && rows.dimension_in(t) != kNoDimension))
      return;
    tensor.step = 0;
    for (int64_t i = 0; i < tensor.pattern_size(); ++i) tensor.set_pattern_at(i, value);
    any = true;
  });
  return any ? std::optional(std::move(input)) : std::nullopt;
}

}  // namespace

bool keep_independent_tensors(Trial& trial, Rows& rows) {
  Random random(5);
  const Call* centre = call_if_allowed(
      trial, with_generic_values(with_plain_layouts(trial.input()), rows, 1, random));
  if (centre == nullptr || !rows.fits(*centre, rows.count())) centre = &trial.plain();
  const int64_t last = rows.count() - 1;
  bool any = false;
  for (size_t t = 0; t < trial.input().tensors.size(); ++t) {
    if (rows.dimension_in(t) == kNoDimension) continue;
    if (ignores_other_rows(trial, rows, *centre, t, 0, 0) &&
        ignores_other_rows(trial, rows, *centre, t, last, last)) {
      any = true;
    } else {
      rows.keep_whole(t);
    }
  }
  return any;
}

bool rows_are_interchangeable(Trial& trial, const Rows& rows, int probes) {
  return probe(trial, rows, with_plain_layouts(trial.input()), probes) == Evidence::for_it;
}

bool integers_may_explain(Trial& trial, const Rows& rows, const Call& whole, int64_t at) {
  // A list of dimensions may say how often each is shifted, by a share of its length.
  bool has_integers = std::ranges::any_of(trial.op().signature, [](const Parameter& parameter) {
    return parameter.is_list && parameter.role == Role::dimension;
  });
  for (size_t p = 0; p < trial.op().signature.size(); ++p) {
    // Only ATen is trusted to refuse a size or an index that is negative or 0.
    for (const int64_t value : {1, 2, 0, -1}) {
      const std::optional<Case> near = with_integers(trial, rows, p, value);
      if (!near || (value <= 0 && trial.op().traits.third_party)) break;
      has_integers = true;
      if (probe(trial, rows, *near, kProbesForEachNumber) == Evidence::against_it) return true;
    }
  }
  for (size_t t = 0; has_integers && t < whole.input->tensors.size(); ++t) {
    if (rows.dimension_in(t) == kNoDimension) continue;
    for (const int64_t source : {at, int64_t{0}, int64_t{1}}) {
      if (!ignores_other_rows(trial, rows, whole, t, at, source)) return true;
    }
  }
  return false;
}

bool floats_may_explain(Trial& trial, const Rows& rows) {
  Case input = with_plain_layouts(trial.input());
  bool any = false;
  for (size_t p = 0; p < input.arguments.size(); ++p) {
    for (Item& item : input.arguments[p].items) {
      if (trial.op().signature[p].type != Type::floating || !std::holds_alternative<Number>(item))
        continue;
      item = Number(2.0);
      any = true;
    }
  }
  return any && probe(trial, rows, input, kProbesForEachNumber) == Evidence::against_it;
}

bool one_neighbour_explains(Trial& trial, const Rows& rows, const Call& whole, int64_t at) {
  const Case input = with_plain_layouts(*whole.input);
  const auto beside = [&](int64_t other) {
    const Call* call = call_if_allowed(trial, rows.select(input, std::array{at, other}));
    return call != nullptr && rows.fits(*call, 2) ? call : nullptr;
  };
  const Call* twice = beside(at);
  for (int64_t other = 0; twice != nullptr && other < std::min(rows.count(), kPeriod); ++other) {
    const Call* pair = beside(other);
    if (pair != nullptr && !rows.nearly_agree(*pair, 0, *twice, 0)) return true;
  }
  return false;
}

}  // namespace opfuzz
