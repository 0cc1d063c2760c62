#include "generators/shapes.h"

#include <algorithm>

namespace opfuzz {
namespace {

constexpr size_t kUsualRank = 6;
constexpr size_t kNoDimension = SIZE_MAX;
// Small is fast: only a deliberately long dimension takes a tensor past this.
constexpr int64_t kUsualElements = 400;

// Both sides of vector widths and block sizes.
constexpr auto kLongSizes =
    std::to_array<int64_t>({7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 255, 256, 257});
// Past where float16 stops counting, and both sides of the parallel grain size. The last, past
// where float32 does, comes up only if the limit on elements allows it.
constexpr auto kVeryLongSizes =
    std::to_array<int64_t>({1025, 2049, 4097, 32767, 32768, 32769, 65537, (1 << 24) + 2});
// For two dimensions at once: a tile of 16, 32 or 64 and a part of the next.
constexpr auto kTiledSizes = std::to_array<int64_t>({17, 33, 33, 65, 65});

size_t draw_rank(Choices& choices) {
  return choices.weighted<size_t>({{1, 48}, {2, 68}, {3, 50}, {4, 48}, {5, 24}, {0, 12}, {6, 6}});
}

// Halves the largest sizes until the shape fits, sparing the dimension `kept` while it can.
void fit(Dims& shape, int64_t limit, size_t kept = kNoDimension) {
  while (element_count(shape) > limit) {
    size_t largest = kept;
    for (size_t d = 0; d < shape.size(); ++d) {
      if (d != kept && shape[d] > 1 && (largest == kept || shape[d] > shape[largest])) largest = d;
    }
    shape[largest] = largest == kept ? limit : (shape[largest] + 1) / 2;
  }
}

// Drops leading dimensions and sets others to 1, among all but the last `core`.
void unbroadcast(Choices& choices, Dims& shape, size_t core) {
  const size_t batch = shape.size() - core;
  const size_t dropped = choices.chance(110) ? choices.below(batch + 1) : 0;
  for (size_t d = dropped; d < batch; ++d) {
    if (choices.chance(100)) shape[d] = 1;
  }
  shape.erase(shape.begin(), shape.begin() + static_cast<ptrdiff_t>(dropped));
}

Dims matrix_partner(Choices& choices, Dims shape) {
  const int64_t columns = draw_size(choices);
  if (shape.empty()) return {columns};
  const int64_t inner = shape.back();
  if (shape.size() == 1) return {inner, columns};
  shape[shape.size() - 2] = inner;
  shape.back() = columns;
  if (choices.chance(90)) unbroadcast(choices, shape, 2);
  return shape;
}

// Each size is one of `model`'s, or a new small one.
Dims recombined(Choices& choices, const Dims& model) {
  Dims shape(choices.chance(128) ? draw_rank(choices) : model.size());
  for (int64_t& size : shape) {
    constexpr auto kFresh = std::to_array<int64_t>({1, 2, 3, 1, 2, 4});
    const size_t choice = choices.below(2 * kFresh.size());
    const bool borrowed = choice >= kFresh.size() && !model.empty();
    size =
        borrowed ? model[(choice - kFresh.size()) % model.size()] : kFresh[choice % kFresh.size()];
  }
  return shape;
}

enum class Relation : uint8_t {
  same,
  broadcast,
  vector,
  matrix_partner,
  one_size_changed,
  one_dimension_less,
  zero_dim,
  recombined,
};

Relation draw_relation(Choices& choices, bool first) {
  using enum Relation;
  // `self` is broadcast on purpose: in-place calls must then refuse.
  if (first)
    return choices.weighted<Relation>(
        {{same, 200}, {broadcast, 34}, {vector, 6}, {one_size_changed, 6}, {recombined, 10}});
  return choices.weighted<Relation>({{same, 92},
                                     {broadcast, 42},
                                     {vector, 28},
                                     {matrix_partner, 26},
                                     {one_size_changed, 16},
                                     {one_dimension_less, 10},
                                     {zero_dim, 10},
                                     {recombined, 32}});
}

}  // namespace

int64_t draw_size(Choices& choices) {
  return choices.weighted<int64_t>(
      {{1, 50}, {2, 76}, {3, 62}, {4, 30}, {5, 16}, {6, 10}, {8, 6}, {0, 6}});
}

int64_t draw_long_size(Choices& choices, bool very_long, int64_t max_elements) {
  const size_t very_long_sizes =
      kVeryLongSizes.size() - (max_elements < kVeryLongSizes.back() ? 1 : 0);
  return very_long ? kVeryLongSizes[choices.below(very_long_sizes)] : choices.pick(kLongSizes);
}

int64_t long_sum_size(DType dtype) {
  return real_dtype(dtype) == DType::float16 ? 4097 : dtype == DType::bfloat16 ? 1025 : 0;
}

Dims draw_base_shape(Choices& choices, DType dtype, int64_t max_elements) {
  const size_t rank = draw_rank(choices);
  Dims shape(kUsualRank);
  for (int64_t& size : shape) size = draw_size(choices);
  shape.resize(rank);
  const bool square = choices.chance(48) && rank >= 2;
  const int64_t long_sum = long_sum_size(dtype);
  const unsigned sums = long_sum > 0 && long_sum <= max_elements ? kLongSumsIn256 : 0;
  enum class Length : uint8_t { usual, one_long, tiled, summed, very_long };
  const auto length = choices.weighted<Length>({{Length::usual, 215 - sums},
                                                {Length::one_long, 37},
                                                {Length::tiled, 3},
                                                {Length::summed, sums},
                                                {Length::very_long, 1}});
  size_t stretched = choices.below(rank);
  const int64_t drawn = draw_long_size(choices, length == Length::very_long, max_elements);
  const size_t tile = choices.below(kTiledSizes.size() * kTiledSizes.size());
  const size_t added_rank = rank == kUsualRank ? choices.below(3) : 0;
  int64_t limit = kUsualElements;
  if (length == Length::tiled && rank >= 2) {
    const size_t other = (stretched + 1) % rank;
    for (int64_t& size : shape) size = std::min<int64_t>(size, 1);
    shape[stretched] = kTiledSizes[tile / kTiledSizes.size()];
    shape[other] = kTiledSizes[tile % kTiledSizes.size()];
    limit = shape[stretched] * shape[other];
  } else {
    if (length != Length::usual && rank > 0) {
      shape[stretched] = length == Length::summed ? long_sum : drawn;
      limit = std::max(limit, shape[stretched] * 3);
    }
    if (square) shape[rank - 2] = shape[rank - 1] = std::min<int64_t>(shape[rank - 1], 17);
  }
  stretched = length != Length::usual && rank > 0 ? stretched : kNoDimension;
  fit(shape, std::min(limit, max_elements), stretched);
  // Ranks 7 and 8, past the room that a kernel may have set aside for sizes and strides.
  for (size_t i = 0; i < added_rank; ++i)
    shape.insert(shape.begin(), 2 * element_count(shape) <= std::min(limit, max_elements) ? 2 : 1);
  return shape;
}

Dims draw_related_shape(Choices& choices, const Dims& base, std::span<const Tensor> earlier,
                        int64_t max_elements) {
  const Relation relation = draw_relation(choices, earlier.empty());
  // The base serves half of the time, and the latest tensors before the first.
  const size_t source = choices.below(2 * earlier.size());
  Dims shape = source < earlier.size() || earlier.empty()
                   ? base
                   : earlier[2 * earlier.size() - 1 - source].shape;
  switch (relation) {
    case Relation::same: break;
    case Relation::broadcast: unbroadcast(choices, shape, 0); break;
    case Relation::vector: {
      const bool fresh = choices.chance(50) || shape.empty();
      shape = {fresh ? draw_size(choices) : choices.pick(shape)};
      break;
    }
    case Relation::matrix_partner: shape = matrix_partner(choices, shape); break;
    case Relation::one_size_changed: {
      const size_t d = choices.below(shape.size());
      if (!shape.empty()) shape[d] = draw_size(choices);
      break;
    }
    case Relation::one_dimension_less:
      if (!shape.empty())
        shape.erase(shape.begin() + static_cast<ptrdiff_t>(choices.below(shape.size())));
      break;
    case Relation::zero_dim: shape.clear(); break;
    case Relation::recombined: shape = recombined(choices, shape); break;
  }
  fit(shape, std::min(max_elements, std::max(kUsualElements, 4 * element_count(base))));
  return shape;
}

}  // namespace opfuzz
