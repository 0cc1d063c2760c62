#include "generators/redress.h"

#include <algorithm>

#include "generators/domain.h"
#include "generators/dress.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr uint64_t kCasesPerTwin = 20;

Range range_like(const Tensor& tensor) {
  double low = INFINITY;
  double high = -INFINITY;
  for (int64_t i = 0; i < tensor.pattern_size(); ++i) {
    const double value = as_real(tensor.pattern_at(i));
    if (!std::isfinite(value)) return {};
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (tensor.step != 0) {
    const int64_t rounds = (element_count(tensor.distinct_shape()) - 1) / tensor.pattern_size();
    (tensor.step > 0 ? high : low) += tensor.step * static_cast<double>(rounds);
  }
  if (!is_inexact(tensor.dtype)) return {low, high};
  if (low < 0) return {-1000, 1000};
  return {0, high <= 1 ? 1.0 : 1000.0, low > 0, high < 1};
}

void redress_tensor(Tensor& tensor, Role role, Refill refill, Choices& choices, uint64_t seed) {
  const Style style = draw_style(choices);
  if (refill == Refill::none || tensor.pattern.empty()) {
    tensor = relaid(tensor, draw_case_layout(choices, tensor.shape.size()));
    return;
  }
  const bool is_bound =
      refill == Refill::alike || (role == Role::index && !is_inexact(tensor.dtype));
  const Range range = is_bound ? range_like(tensor) : Range();
  static_cast<View&>(tensor) = draw_view(choices, tensor.dtype, tensor.shape);
  tensor.pattern.clear();
  tensor.step = 0;
  if (is_bound) {
    fill_domain(tensor, {range}, style, seed);
  } else {
    fill_values(tensor, style, tensor.shape.empty() ? 1 : tensor.shape.back(), seed);
  }
}

}  // namespace

void redress(Case& input, const Signature& signature, const Scope& scope, Refill refill,
             std::span<const uint8_t> bytes) {
  Choices choices(bytes);
  for (size_t p = 0; p < signature.size(); ++p) {
    for_each_tensor(input.arguments[p], [&](size_t t) {
      choices.seek(1 + t, Part::dress);
      const uint64_t seed = mix(choices.seed(), t);
      Tensor& tensor = input.tensors[t];
      const auto earlier = std::span(input.tensors).first(t);
      const auto twin = std::ranges::find_if(earlier, [&](const Tensor& other) {
        return other.dtype == tensor.dtype && other.shape == tensor.shape;
      });
      if (refill == Refill::free && twin != earlier.end() && signature[p].role != Role::index &&
          seed % kCasesPerTwin == 0) {
        tensor = *twin;
        tensor.same_as = static_cast<int>(twin - earlier.begin());
        return;
      }
      tensor.same_as = -1;
      redress_tensor(tensor, signature[p].role, refill, choices, seed);
    });
  }
  draw_settings(choices, scope, input);
}

}  // namespace opfuzz
