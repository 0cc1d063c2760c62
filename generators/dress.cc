#include "generators/dress.h"

#include "generators/arguments.h"

namespace opfuzz {
namespace {

// Below the parallel grain size few kernels use threads, and `lanes` samples those.
constexpr int64_t kParallelElements = 32'000;

// A fast path tends to ask that all tensors be channels-last or column-major, which separate draws
// seldom give. So one choice of the case's, the last but one in the dress of block 0, decides it.
bool has_channels_innermost(Choices choices) {
  choices.seek(0, Part::dress);
  for (size_t i = 0; i < kPartSize - 2; ++i) choices.byte();
  return choices.chance(16);
}

// Dimension 1 is innermost, or in a matrix dimension 0.
Layout channels_innermost(size_t rank) {
  Layout layout;
  if (rank < 2) return layout;
  layout.depth.resize(std::max<size_t>(rank - 1, 2), 0);
  layout.depth.back() = -1;
  return layout;
}

void expand_some_dimensions(Choices& choices, View& view) {
  const bool expand = choices.chance(14);
  const unsigned which = choices.byte() | 1U << choices.below(view.shape.size());
  if (!expand) return;
  const Dims shape = view.shape;
  Dims distinct = shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    if ((which >> d & 1) != 0 && shape[d] > 1) distinct[d] = 1;
  }
  view = layout_of(view).view(view.dtype, distinct);
  view.shape = shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (distinct[d] != shape[d]) view.strides[d] = 0;
  }
}

}  // namespace

Layout draw_case_layout(Choices& choices, size_t rank) {
  Layout layout = draw_layout(choices);
  if (has_channels_innermost(choices)) layout = channels_innermost(rank);
  return layout;
}

View draw_view(Choices& choices, DType dtype, const Dims& shape) {
  View view = draw_case_layout(choices, shape.size()).view(dtype, shape);
  expand_some_dimensions(choices, view);
  return view;
}

void draw_settings(Choices& choices, const Scope& scope, Case& result) {
  using Kind = Destination::Kind;
  choices.seek(0, Part::dress);
  enum class Twist : uint8_t { none, refusals, resized, cast, aliased };
  const auto twist = choices.weighted<Twist>({{Twist::none, 256 - 4 * kSampledIn256},
                                              {Twist::refusals, kSampledIn256},
                                              {Twist::resized, kSampledIn256},
                                              {Twist::cast, kSampledIn256},
                                              {Twist::aliased, kSampledIn256}});
  const DType dtype = draw_dtype(choices, scope.dtypes);
  result.refusals = twist == Twist::refusals;
  result.poison = choices.chance(192);
  result.seed = choices.byte();
  const auto threads = static_cast<int>(1 + choices.below(3));
  result.threads = result.largest_tensor() >= kParallelElements ? threads : 1;
  result.destination = {};
  if (twist == Twist::resized) {
    result.destination.kind = Kind::empty;
  } else if (twist == Twist::aliased) {
    result.destination.kind = Kind::input;
  } else if (twist == Twist::cast) {
    result.destination.dtype = dtype;
  } else {
    result.destination.layout =
        draw_case_layout(choices, result.tensors.empty() ? 4 : result.tensors[0].shape.size());
  }
}

}  // namespace opfuzz
