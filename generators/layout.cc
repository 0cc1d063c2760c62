#include "generators/layout.h"

#include <algorithm>
#include <numeric>

#include "generators/random.h"

namespace opfuzz {
namespace {

constexpr size_t kDrawnRank = 6;

int64_t entry(const Dims& list, size_t from_last) {
  return from_last < list.size() ? list[from_last] : 0;
}

// 0 to rank - 1, by rising key, with ties in order.
template <class Key>
SmallVector<size_t, 6> sorted_positions(size_t rank, Key key) {
  SmallVector<size_t, 6> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return std::pair(key(a), a) < std::pair(key(b), b); });
  return order;
}

Dims draw_depth(Choices& choices) {
  enum class Order : uint8_t { transposed, channels_last, channels_last_3d, reversed, any };
  const auto order = choices.weighted<Order>({{Order::transposed, 5},
                                              {Order::channels_last, 3},
                                              {Order::channels_last_3d, 2},
                                              {Order::reversed, 2},
                                              {Order::any, 6}});
  Random random(choices.seed());
  switch (order) {
    case Order::transposed: return {0, -1};
    case Order::channels_last: return {0, 0, -1};
    case Order::channels_last_3d: return {0, 0, 0, -1};
    case Order::reversed: return {0, -1, -2, -3, -4, -5};
    case Order::any: break;
  }
  Dims depth(kDrawnRank);
  for (int64_t& value : depth) value = static_cast<int64_t>(random.below(16));
  return depth;
}

}  // namespace

View Layout::view(DType dtype, const Dims& shape) const {
  const size_t rank = shape.size();
  View result{.dtype = dtype,
              .shape = shape,
              .strides = Dims(rank),
              .offset = offset,
              .conj = conj && is_complex(dtype),
              .neg = neg && is_inexact(dtype)};
  int64_t stride = step;
  for (const size_t from_last : sorted_positions(rank, [&](size_t i) { return entry(depth, i); })) {
    const size_t d = rank - 1 - from_last;
    result.strides[d] = shape[d] == 1 && unit_stride >= 0 ? unit_stride : stride;
    const int64_t span = std::max<int64_t>(shape[d], 1) + entry(padding, from_last);
    if (__builtin_mul_overflow(stride, span, &stride)) stride = INT64_MAX;
  }
  return result;
}

Layout layout_of(const View& view) {
  const size_t rank = view.shape.size();
  Layout layout{.depth = Dims(rank, 0),
                .padding = Dims(rank, 0),
                .offset = view.offset,
                .conj = view.conj,
                .neg = view.neg};
  const auto stride = [&](size_t from_last) { return view.strides[rank - 1 - from_last]; };
  const auto size = [&](size_t from_last) { return view.shape[rank - 1 - from_last]; };
  const auto order =
      sorted_positions(rank, [&](size_t i) { return std::pair(stride(i), size(i) > 1); });
  std::optional<size_t> inner;
  int64_t depth = 0;
  for (const size_t position : order) {
    layout.depth[position] = depth++;
    if (stride(position) == 0) continue;
    if (!inner) {
      layout.step = stride(position);
    } else {
      const int64_t room = stride(position) / stride(*inner);
      layout.padding[*inner] = std::max<int64_t>(room - std::max<int64_t>(size(*inner), 1), 0);
    }
    inner = position;
  }
  return layout;
}

Layout draw_layout(Choices& choices) {
  // Each oddity mostly comes alone, since a kernel's fast path tends to test for one.
  enum Mix : uint8_t { kPermuted = 1, kGapped = 2, kSliced = 4, kOffset = 8, kUnit = 16 };
  const auto mix =
      choices.weighted<unsigned>({{0, 120},
                                  {kGapped, 22},
                                  {kPermuted, 44},
                                  {kSliced, 14},
                                  {kOffset, 10},
                                  {kUnit, 10},
                                  {kSliced | kOffset, 6},
                                  {kPermuted | kGapped, 10},
                                  {kPermuted | kSliced, 8},
                                  {kPermuted | kUnit, 6},
                                  {kPermuted | kGapped | kSliced | kOffset | kUnit, 6}});
  Layout layout;
  layout.conj = choices.chance(32);
  layout.neg = choices.chance(6);
  const Dims depth = draw_depth(choices);
  const auto amount = static_cast<int64_t>(choices.below(3));
  const size_t sliced = choices.below(4);
  const auto unit_stride = choices.pick(std::to_array<int64_t>({1, 2, 0, 3, 7, 100}));
  if ((mix & kPermuted) != 0) layout.depth = depth;
  if ((mix & kGapped) != 0) layout.step = 2 + amount / 2;
  if ((mix & kOffset) != 0) layout.offset = 1 + amount;
  if ((mix & kUnit) != 0) layout.unit_stride = unit_stride;
  if ((mix & kSliced) != 0) {
    layout.padding.resize(sliced + 1, 0);
    layout.padding.back() = 1 + amount;
  }
  return layout;
}

}  // namespace opfuzz
