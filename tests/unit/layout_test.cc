// Shapes, strides, and copies between dense values and strided storage.
#include "generators/layout.h"

#include <set>

#include "generators/edit.h"
#include "ops/operand.h"
#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

Dims strides_of(const Layout& layout, const Dims& shape) {
  return layout.view(DType::float32, shape).strides;
}

// Worked out here from the definition, apart from `gather` and `scatter`.
int64_t place_of(const View& view, int64_t flat) {
  int64_t place = view.offset;
  for (size_t d = view.shape.size(); d-- > 0; flat /= view.shape[d])
    place += flat % view.shape[d] * view.strides[d];
  return place;
}

TEST(Dims, Broadcasting) {
  EXPECT_EQ(broadcast_shapes({2, 1}, {3}), (Dims{2, 3}));
  EXPECT_EQ(broadcast_shapes({1}, {0}), Dims{0});
  EXPECT_EQ(broadcast_shapes({}, {2}), Dims{2});
  EXPECT_FALSE(broadcast_shapes({2}, {3}));
  EXPECT_FALSE(broadcast_shapes({2}, {0}));
}

TEST(Dims, TheElementCountSaturates) {
  EXPECT_EQ(element_count({INT64_MAX, 2}), INT64_MAX);
  EXPECT_EQ(element_count({INT64_MAX, 2, 0}), 0);
}

TEST(Layout, GivesTheStridesThatItDescribes) {
  EXPECT_EQ(strides_of({}, {2, 3, 4}), (Dims{12, 4, 1}));
  EXPECT_EQ(strides_of({.depth = {0, -1}}, {2, 3}), (Dims{1, 2}));
  EXPECT_EQ(strides_of({.depth = {0, 0, -1}}, {2, 3, 4, 5}), (Dims{60, 1, 15, 3}));
  EXPECT_EQ(strides_of({.padding = {2}}, {2, 3}), (Dims{5, 1}));
  EXPECT_EQ(strides_of({.step = 2}, {2, 3}), (Dims{6, 2}));
  EXPECT_EQ(strides_of({.unit_stride = 7}, {2, 1}), (Dims{1, 7}));
}

TEST(Layout, NoTwoDistinctElementsShareAPlace) {
  for_all_cases([](const Case& input) {
    View view = input.tensors[0];
    view.shape = view.distinct_shape();
    for (const View& v : {view, input.destination.layout.view(view.dtype, view.shape)}) {
      std::set<int64_t> places;
      for (int64_t i = 0; i < v.count(); ++i) places.insert(place_of(v, i));
      EXPECT_EQ(std::ssize(places), v.count());
      EXPECT_EQ(places.empty() ? v.offset : *places.rbegin() + 1, v.extent());
    }
  });
}

TEST(Layout, GatherReadsWhatScatterWrote) {
  for_all_cases([](const Case& input) {
    for (const Tensor& tensor : input.tensors) {
      std::vector<std::byte> storage(tensor.extent() * info(tensor.dtype).size + 1);
      scatter(tensor.elements(), tensor, storage.data());
      Array read;
      gather(tensor, storage.data(), read);
      EXPECT_TRUE(read.same_bytes(tensor.elements()));
    }
  });
}

TEST(Layout, ScatterStoresEachElementAtItsPlaceAndNothingElse) {
  for_all_cases([](const Case& input) {
    const Tensor values = ramp(input.tensors[0].shape);
    const View view = input.destination.layout.view(values.dtype, values.shape);
    Array storage = tensor_of({view.extent() + 1}, {0}).elements();
    std::vector<double> expected = reals(storage);
    for (int64_t i = 0; i < view.count(); ++i)
      expected[place_of(view, i)] = static_cast<double>(view.neg ? -(i + 1) : i + 1);
    scatter(values.elements(), view, storage.bytes.data());
    EXPECT_EQ(reals(storage), expected);
  });
}

TEST(Layout, TheConjBitStoresTheConjugate) {
  Array value(DType::complex64, {});
  value.set(0, Complex(1, 2));
  Array storage = value;
  scatter(value, Layout{.conj = true}.view(DType::complex64, {}), storage.bytes.data());
  EXPECT_EQ(as_complex(storage.at(0)), Complex(1, -2));
}

TEST(Layout, PlainLayoutsKeepTheValues) {
  for_all_cases([](const Case& input) {
    const Case plain = with_plain_layouts(input);
    expect_well_formed(plain, wide_signature());
    EXPECT_TRUE(has_plain_layouts(plain));
    for (size_t t = 0; t < input.tensors.size(); ++t)
      EXPECT_TRUE(plain.tensors[t].elements().same_bytes(input.tensors[t].elements()));
  });
}

TEST(Layout, ExpandingRepeatsAlongBroadcastDimensions) {
  EXPECT_EQ(reals(expanded(ramp({2, 1}).elements(), {2, 2, 2})),
            (std::vector<double>{1, 1, 2, 2, 1, 1, 2, 2}));
}

TEST(Operand, TellsAChangedElementFromAStrayWrite) {
  std::pmr::monotonic_buffer_resource arena;
  const Array values = ramp({3}).elements();
  const Image image(Layout{.step = 2}.view(DType::float32, {3}), &values, true, arena);
  const auto damage_by_writing = [&](int64_t place) {
    const Operand operand = Operand::copy_of(image, arena);
    store(DType::float32, 9.0, operand.storage() + 4 * place);
    const Damage damage = operand.inspect();
    return cat(damage.changed_element ? cat("element ", *damage.changed_element) : "",
               damage.stray_place ? cat("stray ", *damage.stray_place) : "");
  };
  EXPECT_EQ(damage_by_writing(2), "element 1");
  EXPECT_EQ(damage_by_writing(1), "stray 1");
  EXPECT_EQ(damage_by_writing(-1), "stray -1");
  EXPECT_EQ(damage_by_writing(5), "stray 5");
}

}  // namespace
}  // namespace opfuzz
