#include "generators/dress.h"

#include "generators/arguments.h"

namespace opfuzz {
namespace {

// Below the parallel grain size, more threads change nothing.
constexpr int64_t kParallelElements = 32'000;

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

View draw_view(Choices& choices, DType dtype, const Dims& shape) {
  View view = draw_layout(choices).view(dtype, shape);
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
    result.destination.layout = draw_layout(choices);
  }
}

}  // namespace opfuzz
