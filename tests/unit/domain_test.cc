#include "generators/domain.h"

#include <gtest/gtest.h>

namespace opfuzz {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr uint64_t kStyles = static_cast<uint64_t>(Style::constant) + 1;

Tensor filled(DType dtype, const Dims& shape, const Domain& domain, Style style, uint64_t seed) {
  Tensor tensor{plain_view(dtype, shape)};
  fill_domain(tensor, domain, style, seed);
  return tensor;
}

Tensor holding(const Dims& shape, std::initializer_list<double> values) {
  Tensor tensor{plain_view(DType::float32, shape)};
  for (const double value : values) tensor.append(value);
  return tensor;
}

template <class Test>
bool some_element(DType dtype, const Range& range, Test test) {
  for (uint64_t seed = 0; seed < 4 * kStyles; ++seed) {
    const Array values =
        filled(dtype, {40}, {range}, static_cast<Style>(seed % kStyles), seed).elements();
    for (int64_t i = 0; i < values.count(); ++i) {
      if (test(as_real(values.at(i)))) return true;
    }
  }
  return false;
}

TEST(Domain, HoldsWhatItFills) {
  const std::vector<Range> ranges{{},
                                  {0, 1},
                                  {0, 1, true, true},
                                  {0, 5, false, true},
                                  {1, kInfinity},
                                  {-kInfinity, 0, false, true},
                                  {0, 0, false, true},
                                  {7, 3},
                                  {1e-6, 1e-2},
                                  {1000, 1001},
                                  {-1e300, 1e300},
                                  {0, 70000}};
  const std::vector<Dims> shapes{{},     {0},       {1},     {5},      {3, 4},   {4, 3},
                                 {3, 3}, {2, 5, 5}, {40, 5}, {17, 17}, {2, 300}, {2, 0, 3}};
  Random random(1);
  for (uint64_t seed = 0; seed < 30'000; ++seed) {
    const Domain domain{random.pick(ranges),
                        static_cast<Structure>(random.below(structure_words().size()))};
    Tensor tensor{plain_view(random.pick(kDTypes).dtype, random.pick(shapes))};
    if (!tensor.shape.empty() && random.one_in(5))
      tensor.strides[random.below(tensor.shape.size())] = 0;
    fill_domain(tensor, domain, static_cast<Style>(random.below(kStyles)), seed);
    ASSERT_TRUE(is_in_domain(tensor, domain))
        << structure_words()[static_cast<size_t>(domain.structure)] << " "
        << info(tensor.dtype).name << to_text(tensor.shape) << " in " << domain.range.low << ".."
        << domain.range.high;
  }
}

TEST(Domain, ReachesClosedEndsAndNoOpenOne) {
  const Range below_nine{0, 9, false, true};
  EXPECT_TRUE(some_element(DType::int64, below_nine, [](double x) { return x == 0; }));
  EXPECT_TRUE(some_element(DType::int64, below_nine, [](double x) { return x == 8; }));
  EXPECT_FALSE(some_element(DType::int64, below_nine, [](double x) { return x < 0 || x > 8; }));
  const Range above_zero{0, 1, true, false};
  EXPECT_TRUE(some_element(DType::float16, above_zero, [](double x) { return x == 1; }));
  EXPECT_FALSE(some_element(DType::float16, above_zero, [](double x) { return !(x > 0); }));
}

TEST(Domain, KeepsTheSpecialValuesThatItAllows) {
  EXPECT_TRUE(some_element(DType::float32, {}, [](double x) { return std::isnan(x); }));
  EXPECT_TRUE(some_element(DType::float32, {0, kInfinity}, [](double x) { return std::isinf(x); }));
  EXPECT_FALSE(some_element(DType::float32, {0, kInfinity}, [](double x) { return !(x >= 0); }));
}

TEST(Domain, KeepsALongTensorShort) {
  EXPECT_LT(filled(DType::int64, {65537}, {{0, 9}}, Style::tame, 1).pattern_size(), 100);
  const Domain rows{{}, Structure::probabilities};
  EXPECT_LT(filled(DType::float32, {32768, 3}, rows, Style::tame, 1).pattern_size(), 100);
}

TEST(Domain, TellsEachStructureFromItsAbsence) {
  const auto tells = [](Structure structure, const Tensor& good, const Tensor& bad) {
    return is_in_domain(good, {{0, 9}, structure}) && !is_in_domain(bad, {{0, 9}, structure});
  };
  using enum Structure;
  EXPECT_TRUE(tells(none, holding({2}, {0, 9}), holding({2}, {0, 10})));
  EXPECT_TRUE(tells(sorted, holding({3}, {1, 1, 2}), holding({3}, {1, 2, 1})));
  EXPECT_TRUE(tells(offsets, holding({2}, {0, 2}), holding({2}, {1, 2})));
  EXPECT_TRUE(tells(boundaries, holding({2}, {0, 9}), holding({2}, {0, 8})));
  EXPECT_TRUE(tells(distinct, holding({3}, {3, 1, 2}), holding({3}, {1, 2, 1})));
  EXPECT_TRUE(tells(permutation, holding({3}, {2, 0, 1}), holding({3}, {1, 2, 3})));
  EXPECT_TRUE(tells(probabilities, holding({2}, {0.25, 0.75}), holding({2}, {0.5, 0.75})));
  EXPECT_TRUE(tells(log_probabilities, holding({2}, {0, -kInfinity}), holding({2}, {0, 0})));
  EXPECT_TRUE(tells(boxes, holding({5}, {0, 1, 2, 3, 2}), holding({5}, {0, 1, 2, 3, 1})));
  EXPECT_TRUE(tells(symmetric, holding({2, 2}, {1, 2, 2, 1}), holding({2, 2}, {1, 2, 3, 1})));
  EXPECT_TRUE(
      tells(positive_definite, holding({2, 2}, {1, 2, 2, 5}), holding({2, 2}, {1, 2, 2, 1})));
  EXPECT_TRUE(tells(invertible, holding({2, 2}, {1, 2, 3, 4}), holding({2, 2}, {1, 2, 2, 4})));
  EXPECT_TRUE(
      tells(lower_triangular, holding({2, 2}, {1, 0, 3, 4}), holding({2, 2}, {1, 2, 0, 4})));
  EXPECT_TRUE(
      tells(upper_triangular, holding({2, 2}, {1, 2, 0, 4}), holding({2, 2}, {1, 2, 0, 0})));
}

}  // namespace
}  // namespace opfuzz
