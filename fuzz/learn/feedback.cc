#include "fuzz/learn/feedback.h"

#include <algorithm>
#include <bit>

#include "fuzz/learn/hints.h"
#include "fuzz/properties/trial.h"
#include "generators/random.h"

namespace opfuzz {
namespace {

constexpr int64_t kCheapElements = 512;

uint64_t niche_of(const Case& input) {
  uint64_t niche = 0;
  for (const Tensor& tensor : input.tensors) {
    niche = mix(niche, static_cast<uint64_t>(tensor.dtype) << 16 | tensor.shape.size() << 8 |
                           std::bit_width(static_cast<uint64_t>(tensor.count())) / 2);
  }
  for (const Argument& argument : input.arguments) {
    const auto* number = argument.get<Number>();
    const auto* text = argument.get<std::string>();
    const uint64_t value = text != nullptr     ? hash_text(*text)
                           : number != nullptr ? std::clamp<int64_t>(as_integer(*number), -1, 2)
                                               : 0;
    niche = mix(niche, value * 8 + argument.items.size());
  }
  return niche;
}

}  // namespace

Feedback Feedback::of(Trial& trial) {
  const Call& plain = trial.plain();
  const int64_t largest = trial.input().largest_tensor();
  if (!plain.returned()) {
    // A refusal is cheap at a larger size, and some operators take no small tensor.
    return {Kind::refused, cause_of(plain.message),
            largest <= 8 * kCheapElements && plain.status != Status::too_large, plain.message};
  }
  const auto is_small = [](const Result& r) { return r.values.count() <= 8 * kCheapElements; };
  const auto is_empty = [](const Result& r) {
    return r.kind == Result::Kind::tensor && r.values.count() == 0;
  };
  return {.kind = Kind::accepted,
          .niche = niche_of(trial.input()),
          .cheap = largest <= kCheapElements && std::ranges::all_of(plain.results, is_small),
          .gave_nothing = !plain.results.empty() && std::ranges::all_of(plain.results, is_empty)};
}

}  // namespace opfuzz
