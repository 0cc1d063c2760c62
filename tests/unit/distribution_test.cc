// The inputs that find real faults do come up.
#include <algorithm>
#include <cmath>
#include <limits>

#include "generators/features.h"
#include "generators/generate.h"
#include "generators/mutate.h"
#include "tests/unit/support/cases.h"

namespace opfuzz {
namespace {

constexpr int kCases = 50'000;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

using CaseTest = std::function<bool(const Case&)>;

// How many of the first cases pass `test`, counting no further than `enough`.
int count_cases(const Signature& signature, const CaseTest& test, int enough) {
  const Generator generator("test::op", signature, {});
  ChoiceBytes bytes(generator.choice_count());
  Random random(1);
  Case input;
  int found = 0;
  for (int i = 0; i < kCases && found < enough; ++i) {
    redraw(bytes, random);
    generator.generate(bytes, input);
    found += test(input) ? 1 : 0;
  }
  return found;
}

bool comes_up(const CaseTest& test, const Signature& signature = tensors_signature(2)) {
  return count_cases(signature, test, 3) == 3;
}

// In each tensor argument on its own.
bool tensor_comes_up(const std::function<bool(const Tensor&)>& test) {
  return comes_up([&](const Case& c) { return test(c.tensors[0]); }) &&
         comes_up([&](const Case& c) { return test(c.tensors[1]); });
}

bool value_comes_up(DType dtype, const Number& value) {
  return tensor_comes_up([&](const Tensor& t) {
    for (int64_t i = 0; i < t.pattern_size() && t.dtype == dtype; ++i) {
      if (identical(t.pattern_at(i), value)) return true;
    }
    return false;
  });
}

// A float32 tensor of at least four elements, whose magnitudes all lie within these bounds.
bool band_comes_up(double low, double high) {
  return tensor_comes_up([&](const Tensor& t) {
    if (t.dtype != DType::float32 || t.pattern_size() < 4) return false;
    return std::ranges::all_of(reals(t.elements()), [&](double value) {
      return low <= std::abs(value) && std::abs(value) <= high;
    });
  });
}

bool argument_comes_up(const std::string& name, const std::function<bool(const Argument&)>& test) {
  return comes_up(
      [&](const Case& c) { return test(*std::ranges::find(c.arguments, name, &Argument::name)); },
      wide_signature());
}

bool item_comes_up(const std::string& name, const Item& item) {
  return argument_comes_up(name, [&](const Argument& a) {
    return std::count(a.items.begin(), a.items.end(), item) > 0;
  });
}

bool has_size(const Tensor& t, int64_t size) {
  return std::count(t.shape.begin(), t.shape.end(), size) > 0;
}

TEST(Distribution, RanksFromZeroToSix) {
  for (size_t rank = 0; rank <= 6; ++rank)
    EXPECT_TRUE(tensor_comes_up([&](const Tensor& t) { return t.shape.size() == rank; })) << rank;
}

TEST(Distribution, SizesAroundVectorWidthsAndTheParallelGrain) {
  for (const int64_t edge : {1, 8, 16, 32, 64, 256, 32'768}) {
    for (const int64_t size : {edge - 1, edge, edge + 1})
      EXPECT_TRUE(tensor_comes_up([&](const Tensor& t) { return has_size(t, size); })) << size;
  }
  EXPECT_TRUE(tensor_comes_up([](const Tensor& t) { return t.shape == Dims{1, 1}; }));
  EXPECT_TRUE(comes_up([](const Case& c) { return c.threads > 1; }));
}

TEST(Distribution, LengthsPastWhereANarrowFloatStopsCounting) {
  EXPECT_TRUE(tensor_comes_up(
      [](const Tensor& t) { return t.dtype == DType::bfloat16 && has_size(t, 257); }));
  EXPECT_TRUE(tensor_comes_up(
      [](const Tensor& t) { return t.dtype == DType::float16 && t.count() > 2048; }));
}

TEST(Distribution, MostCasesAreSmall) {
  const auto is_small = [](const Case& c) { return c.largest_tensor() <= 64; };
  EXPECT_GT(count_cases(tensors_signature(2), is_small, kCases), kCases * 2 / 3);
}

TEST(Distribution, BroadcastingInEachDirection) {
  for (const size_t narrow : {0, 1}) {
    const auto pair_comes_up = [&](const Dims& from, const Dims& to) {
      return comes_up([&](const Case& c) {
        return c.tensors[narrow].shape == from && c.tensors[1 - narrow].shape == to;
      });
    };
    SCOPED_TRACE(narrow == 0 ? "self is broadcast" : "other is broadcast");
    EXPECT_TRUE(pair_comes_up({3}, {2, 3}));
    EXPECT_TRUE(pair_comes_up({1, 3}, {2, 3}));
    EXPECT_TRUE(pair_comes_up({2, 1}, {2, 3}));
    EXPECT_TRUE(pair_comes_up({}, {2, 3}));
    EXPECT_TRUE(pair_comes_up({1}, {0}));
  }
  EXPECT_TRUE(comes_up([](const Case& c) {
    return has_feature(c, {"self", Oddity::broadcast}) &&
           has_feature(c, {"other", Oddity::broadcast});
  }));
}

TEST(Distribution, MatrixPartnersAndShapesWithOneSizeOff) {
  for (const Dims& other : {Dims{3, 4}, Dims{2, 4}}) {
    EXPECT_TRUE(comes_up([&](const Case& c) {
      return c.tensors[0].shape == Dims{2, 3} && c.tensors[1].shape == other;
    })) << to_text(other);
  }
}

TEST(Distribution, EveryDtypeAndMixedOnes) {
  for (const DTypeInfo& type : kDTypes)
    EXPECT_TRUE(tensor_comes_up([&](const Tensor& t) { return t.dtype == type.dtype; }))
        << type.name;
  EXPECT_TRUE(comes_up([](const Case& c) { return c.tensors[0].dtype != c.tensors[1].dtype; }));
}

TEST(Distribution, EachKindOfLayoutInInputsAndInOut) {
  const auto strides_are = [](const Dims& shape, const Dims& strides) {
    return tensor_comes_up(
               [&](const Tensor& t) { return t.shape == shape && t.strides == strides; }) &&
           comes_up([&](const Case& c) {
             return c.destination.layout.view(DType::float32, shape).strides == strides;
           });
  };
  EXPECT_TRUE(strides_are({2, 3}, {1, 2})) << "transposed";
  EXPECT_TRUE(strides_are({3}, {2})) << "gapped";
  EXPECT_TRUE(strides_are({2, 2}, {3, 1})) << "rows of a wider matrix";
  EXPECT_TRUE(strides_are({1}, {100})) << "an arbitrary stride on a size-1 dimension";
  EXPECT_TRUE(tensor_comes_up([](const Tensor& t) {
    return t.shape.size() == 4 && !has_size(t, 1) && t.strides[1] == 1 &&
           t.strides[3] == t.shape[1];
  })) << "channels-last";
  EXPECT_TRUE(tensor_comes_up([](const Tensor& t) { return t.offset > 0 && t.is_contiguous(); }));
  EXPECT_TRUE(tensor_comes_up(&Tensor::is_expanded));
  EXPECT_TRUE(tensor_comes_up(&Tensor::conj));
  EXPECT_TRUE(tensor_comes_up(&Tensor::neg));
  EXPECT_TRUE(comes_up([](const Case& c) { return c.tensors[1].same_as == 0; }));
}

TEST(Distribution, EachKindOfDestination) {
  for (const Oddity oddity :
       {Oddity::offset, Oddity::lazy, Oddity::shared, Oddity::resized, Oddity::cast}) {
    const Feature feature{"out", oddity};
    EXPECT_TRUE(comes_up([&](const Case& c) { return has_feature(c, feature); }))
        << to_text(feature);
  }
}

TEST(Distribution, RefusalsAreSampledAtTheStatedRate) {
  EXPECT_NEAR(count_cases(tensors_signature(1), &Case::refusals, kCases) * 256.0 / kCases,
              kSampledIn256, 1);
}

TEST(Distribution, SpecialFloatsAndKinks) {
  for (const double value : {std::nan(""), kInfinity, -kInfinity, 0.0, -0.0, 0x1p-149,
                             info(DType::float32).highest, 1.0, -1.0, 0.5, -2.5})
    EXPECT_TRUE(value_comes_up(DType::float32, value)) << value;
}

TEST(Distribution, IntegerLimits) {
  EXPECT_TRUE(value_comes_up(DType::int64, std::numeric_limits<int64_t>::min()));
  EXPECT_TRUE(value_comes_up(DType::int64, std::numeric_limits<int64_t>::max()));
  EXPECT_TRUE(value_comes_up(DType::int8, int64_t{-128}));
  EXPECT_TRUE(value_comes_up(DType::uint8, int64_t{255}));
  EXPECT_TRUE(value_comes_up(DType::uint64, std::numeric_limits<uint64_t>::max()));
}

TEST(Distribution, BandsOfValues) {
  EXPECT_TRUE(band_comes_up(86, 91)) << "where exp overflows";
  EXPECT_TRUE(band_comes_up(2890, 2900)) << "a large mean with a small spread";
  EXPECT_TRUE(band_comes_up(0, 4)) << "tame";
}

TEST(Distribution, IndicesInRangeWithManyDuplicates) {
  const auto has_them = [](const Case& c) {
    const Tensor& index = c.tensors[1];
    if (index.dtype != DType::int64 || index.count() < 8 || c.tensors[0].shape.empty())
      return false;
    const auto [least, most] = std::ranges::minmax(reals(index.elements()));
    return least == 0 && most == 1 && c.tensors[0].shape[0] == 2;
  };
  EXPECT_TRUE(comes_up(has_them, {{.name = "self"}, {.name = "index", .role = Role::index}}));
}

TEST(Distribution, NoneAndEmptyLists) {
  for (const char* name : {"weight", "indices", "dim", "scales", "dtype"})
    EXPECT_TRUE(item_comes_up(name, None())) << name;
  for (const char* name : {"tensors", "dim", "size", "stride"})
    EXPECT_TRUE(argument_comes_up(name, [](const Argument& a) { return a.items.empty(); })) << name;
}

TEST(Distribution, EachWordAndDefaultsAndWildIntegers) {
  for (const char* word : {"sum", "mean", "max"})
    EXPECT_TRUE(item_comes_up("mode", std::string(word))) << word;
  for (const int64_t count : {int64_t{11}, int64_t{0}, int64_t{-1}, INT64_MAX, INT64_MIN})
    EXPECT_TRUE(item_comes_up("count", Number(count))) << count;
  EXPECT_TRUE(item_comes_up("dim", Number(int64_t{-2})));
  EXPECT_TRUE(item_comes_up("keepdim", Number(true)));
  EXPECT_TRUE(item_comes_up("eps", Number(kInfinity)));
}

TEST(Distribution, ScalarsOfEveryKind) {
  for (const Category kind :
       {Category::boolean, Category::integer, Category::floating, Category::complex}) {
    EXPECT_TRUE(argument_comes_up(
        "alpha", [&](const Argument& a) { return category(*a.get<Number>()) == kind; }));
  }
}

}  // namespace
}  // namespace opfuzz
