// Cases that are built from a rule keep to it, and to nothing narrower.
#include <algorithm>
#include <set>

#include "tests/unit/support/for_all.h"
#include "tests/unit/support/rule_text.h"

namespace opfuzz {
namespace {

using Lines = std::vector<std::string>;
using Wholes = std::set<int64_t>;

int64_t whole(const Case& input, size_t argument) {
  return as_integer(*input.arguments[argument].get<Number>());
}

Dims wholes(const Case& input, size_t argument) {
  Dims values;
  for (const Item& item : input.arguments[argument].items)
    values.push_back(as_integer(std::get<Number>(item)));
  return values;
}

template <class Read>
auto seen(const std::vector<Case>& cases, Read read) {
  std::set<decltype(read(cases[0]))> values;
  for (const Case& input : cases) values.insert(read(input));
  return values;
}

Wholes values_of(const std::string& description) {
  return seen(RuledOperator("int x", {"x: " + description}).cases(1000),
              [](const Case& input) { return whole(input, 0); });
}

const std::vector<std::pair<std::string, Lines>>& examples() {
  static const std::vector<std::pair<std::string, Lines>> all{
      {"Tensor self, Tensor other, int dim", {}},
      {"Tensor self, Tensor? other, int dim",
       {"self: any'[...]", "other: float32|float64'[*b, 2*n, n + m - 1] in 0..<n or none",
        "dim: 0..<len(self.shape)", "where: len(b) in 0..2"}},
      {"Tensor self, Tensor other, Tensor index",
       {"self: real[n]", "other: self.dtype[n, n*m, 3, _] sorted contiguous",
        "index: int64[k] in -n..<n", "where: {k <= n; n in 2..64}"}},
      {"Tensor input, Tensor weight, Tensor? bias, int[2] stride, int[2] padding, int groups",
       {"input: inexact|int[*batch, groups*cin, *size]",
        "weight: input.dtype[groups*cout, cin, *kernel]", "bias: input.real[groups*cout] or none",
        "stride: 1..3", "padding: 0..kernel/2", "groups: 1..3",
        "where: {len(batch) in 0..1; len(kernel) = len(stride); kernel in 1..4}",
        "where: size >= max(kernel - 2*padding, 1)"}},
      {"Tensor self, Tensor other, Tensor values, bool left",
       {"self: float[*#batch, n, n] invertible",
        "other: float[*#batch, n if left else k, k if left else n]", "values: any[#n, *#batch]"}},
      {"Tensor self, Tensor index",
       {"self: any[*before, n, *after]", "index: int64[*fewer, k] distinct in 0..<n",
        "where: fewer in max(before - 1, 0)..before"}},
      {"Tensor[] self, Tensor[] other, Scalar[] scalars, Tensor steps",
       {"self: float[m_i, *shape_i]", "other: float[*self.shape, _] in 0..m_i", "scalars: -4..4.0",
        "steps: int[len(self)]", "where: len(scalars) = len(self)"}},
      {"Tensor self, Tensor?[] indices, int[] size, int[] dims, Tensor[] unused",
       {"self: any[n, m]", "indices: {none; int64[k] in -m..<m; bool[n] or none}",
        "size: {n; 1..3|8; *rest}", "dims: [first, (first + gap) % 3]", "unused: []",
        "where: {first in -3..<3; gap in 1..2}"}},
      {"Tensor self, Tensor weight, int[] stride, Tensor[] tensors",
       {"weight: self.dtype[*self.shape[1:], self.shape[0]/2 + 1]",
        "where: {len(stride) = 2; len(tensors) in 5..6}"}},
      {"Tensor self, int a, int b, float p, Scalar s, str mode, ScalarType? dtype, Generator? g",
       {"self: float[heads*dim, 8*_, n - 100]", "a: 2*n", "b: ..0", "p: 0<..1", "s: 0.5|1|true",
        "mode: sum|'two words'|''", "dtype: float32|float64 or none", "g: none",
        "where: {dim in 16|32; heads != 2; b > -9}"}},
  };
  return all;
}

TEST(RuleBuild, CasesAreWellFormedAndKeepToTheRule) {
  for (const auto& [schema, lines] : examples()) {
    const RuledOperator op(schema, lines);
    for (const Case& input : op.cases(500)) {
      expect_well_formed(input, op.signature);
      ASSERT_EQ(op.rule->breach(input).value_or(""), "") << write_case(input);
      ASSERT_LE(input.largest_tensor(), Scope().max_elements) << write_case(input);
    }
  }
}

TEST(RuleBuild, AnyBytesDecode) {
  for (const auto& [schema, lines] : examples()) {
    const RuledOperator op(schema, lines);
    const Generator generator("test::op", op.signature, {}, op.rule);
    EXPECT_EQ(generator.choice_count(), Generator("test::op", op.signature, {}).choice_count());
    for (unsigned byte = 0; byte < 256; ++byte) {
      const Case input = generator.generate(ChoiceBytes(byte * 3, static_cast<uint8_t>(byte)));
      expect_well_formed(input, op.signature);
      ASSERT_EQ(op.rule->breach(input).value_or(""), "") << write_case(input);
    }
  }
}

TEST(RuleBuild, NoBytesGiveTheSimplestCase) {
  const Case input =
      RuledOperator("Tensor x, Tensor? w, float eps",
                    {"x: float[*batch, hidden]", "w: float[hidden] or none", "eps: 0..1"})
          .cases(1)[0];
  ASSERT_EQ(input.tensors.size(), 1U);
  EXPECT_EQ(input.tensors[0], ramp({1, 1}));
}

TEST(RuleBuild, ConvolutionsFit) {
  const auto& [schema, lines] = examples()[3];
  for (const Case& input : RuledOperator(schema, lines).cases(500)) {
    const Dims& image = input.tensors[0].shape;
    const Dims& weight = input.tensors[1].shape;
    const Dims padding = wholes(input, 4);
    ASSERT_EQ(weight.size(), 4U);
    ASSERT_EQ(padding.size(), 2U);
    EXPECT_EQ(input.tensors[1].dtype, input.tensors[0].dtype);
    EXPECT_EQ(image[image.size() - 3], weight[1] * whole(input, 5));
    for (size_t d = 0; d < 2; ++d)
      EXPECT_GE(image[image.size() - 2 + d] + 2 * padding[d], weight[2 + d]);
  }
}

TEST(RuleBuild, SizesAreMostlySmallButReachTheEdges) {
  const auto cases = RuledOperator("Tensor x", {"x: float[*batch, n]"}).cases(6000);
  const auto last = [](const Case& input) { return input.tensors[0].shape.back(); };
  const Wholes sizes = seen(cases, last);
  for (const int64_t size : {0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65})
    EXPECT_TRUE(sizes.contains(size)) << size;
  EXPECT_GT(*sizes.rbegin(), 30'000);
  EXPECT_GT(std::ranges::count_if(cases, [](const Case& c) { return c.largest_tensor() < 200; }),
            4800);
  EXPECT_EQ(seen(cases, [](const Case& c) { return std::ssize(c.tensors[0].shape) - 1; }),
            (std::set<ptrdiff_t>{0, 1, 2, 3, 4, 5}));
}

TEST(RuleBuild, RangesGiveTheirEnds) {
  EXPECT_EQ(values_of("-2..1"), (Wholes{-2, -1, 0, 1}));
  EXPECT_EQ(values_of("0<..<3|8|10..11"), (Wholes{1, 2, 8, 10, 11}));
  const Wholes wide = values_of("-128..4096");
  EXPECT_EQ(*wide.begin(), -128);
  EXPECT_EQ(*wide.rbegin(), 4096);
  const Wholes sizes =
      seen(RuledOperator("Tensor x", {"x: any[n]", "where: n in 20..999"}).cases(500),
           [](const Case& input) { return input.tensors[0].shape[0]; });
  EXPECT_EQ(*sizes.begin(), 20);
  EXPECT_EQ(*sizes.rbegin(), 999);
  const auto reals = seen(RuledOperator("float p", {"p: 0<..0.5"}).cases(500),
                          [](const Case& c) { return as_real(*c.arguments[0].get<Number>()); });
  EXPECT_GT(*reals.begin(), 0);
  EXPECT_EQ(*reals.rbegin(), 0.5);
}

TEST(RuleBuild, ExpressionsFollowPython) {
  const std::vector<std::pair<std::string, int64_t>> expected{
      {"1 + 2*3 - 4", 3},
      {"-7/2", -4},
      {"-7 % 3", 2},
      {"sum([1, 2, 3]*2 + [1, 1, 1])", 15},
      {"prod([2, *[3, 4][1:]])", 8},
      {"[5, 6, 7][-1] + len([1, 2, 3][:-1])", 9},
      {"min(4, 2, 3) + max([1, 9])", 11},
      {"1 if 2 > 3 or not 1 <= 1 else 2", 2},
      {"1 if false and 1/(1 - 1) == 0 else 5", 5},
      {"9223372036854775807*9223372036854775807", INT64_MAX}};
  for (const auto& [text, value] : expected) EXPECT_EQ(values_of(text), Wholes{value}) << text;
}

TEST(RuleBuild, TensorsComeInAllLayoutsAndValues) {
  const auto cases =
      RuledOperator("Tensor a, Tensor b, Tensor c",
                    {"a: float[n, m]", "b: float[n, m]", "c: float[n, m] in 0..1 contiguous"})
          .cases(1000);
  const auto some = [&](auto holds) {
    return std::ranges::any_of(cases, [&](const Case& input) { return holds(input.tensors[1]); });
  };
  EXPECT_TRUE(some([](const Tensor& t) { return t.strides[0] == 1 && t.strides[1] > 1; }));
  EXPECT_TRUE(some([](const Tensor& t) { return t.is_expanded(); }));
  EXPECT_TRUE(some([](const Tensor& t) { return t.offset > 0; }));
  EXPECT_TRUE(some([](const Tensor& t) { return t.same_as == 0; }));
  EXPECT_TRUE(some([](const Tensor& t) { return t.count() == 0; }));
  EXPECT_TRUE(
      some([](const Tensor& t) { return t.count() > 0 && is_nan(as_real(t.pattern_at(0))); }));
  EXPECT_EQ(seen(cases, [](const Case& input) { return input.tensors[0].dtype; }).size(), 4U);
  for (const Case& input : cases) {
    ASSERT_TRUE(input.tensors[2].is_contiguous());
    for (const double value : reals(input.tensors[2].elements()))
      ASSERT_TRUE(value >= 0 && value <= 1);
  }
}

TEST(RuleBuild, EqualWordsAreOneDTypeAndAPrimeIsAnother) {
  const auto cases =
      RuledOperator("Tensor a, Tensor b, Tensor c", {"a: float", "b: float", "c: float'"})
          .cases(100);
  const auto agree = [&](size_t t) {
    return seen(cases, [&](const Case& c) { return c.tensors[0].dtype == c.tensors[t].dtype; });
  };
  EXPECT_EQ(agree(1), std::set{true});
  EXPECT_EQ(agree(2).size(), 2U);
}

TEST(RuleBuild, BroadcastSizesAreDroppedOrOne) {
  const RuledOperator op("Tensor x", {"x: any[*#full]", "where: full = [2, 3]"});
  EXPECT_EQ(seen(op.cases(500), [](const Case& input) { return to_text(input.tensors[0].shape); }),
            (std::set<std::string>{"[2, 3]", "[1, 3]", "[2, 1]", "[1, 1]", "[3]", "[1]", "[]"}));
}

TEST(RuleBuild, TheScopeIsRespected) {
  const RuledOperator op("Tensor x, Tensor index",
                         {"x: real[*batch, 4, n, k]", "index: int64[n]", "where: k in 2..500"});
  const Scope scope{.max_elements = 30, .dtypes = {DType::float16, DType::complex64}};
  for (const Case& input : op.cases(1000, scope)) {
    ASSERT_LE(input.largest_tensor(), 30);
    ASSERT_EQ(input.tensors[0].dtype, DType::float16);
    ASSERT_EQ(input.tensors[1].dtype, DType::int64);
    ASSERT_FALSE(op.rule->breach(input));
  }
}

TEST(RuleBuild, OnlySizesThatLeaveARangeEmptyAreRaised) {
  const auto cases = RuledOperator("Tensor x, int i", {"x: any[n, m]", "i: 0..<n"}).cases(1000);
  EXPECT_EQ(*seen(cases, [](const Case& input) { return input.tensors[0].shape[0]; }).begin(), 1);
  EXPECT_EQ(*seen(cases, [](const Case& input) { return input.tensors[0].shape[1]; }).begin(), 0);
}

TEST(RuleBuild, ARuleThatNothingMeetsStillGivesCases) {
  const RuledOperator op(
      "Tensor x, Tensor y, int i",
      {"x: any[n - n - 1, 3/(n - n)]", "y: any[99999999999, 99999999999]", "i: n + 1..n"});
  for (const Case& input : op.cases(20)) {
    expect_well_formed(input, op.signature);
    EXPECT_TRUE(op.rule->breach(input));
  }
}

TEST(RuleBuild, UnnamedArgumentsRelateToTheBuiltOnes) {
  const auto cases =
      RuledOperator("Tensor self, Tensor other", {"other: int16[11, 13]"}).cases(200);
  EXPECT_GT(std::ranges::count_if(cases,
                                  [](const Case& input) {
                                    return input.tensors[0].dtype == DType::int16 &&
                                           input.tensors[0].shape == Dims{11, 13};
                                  }),
            100);
}

TEST(RuleBuild, PositionalNamesDifferAlongAListAndAgreeAcrossLists) {
  bool differ = false;
  for (const Case& input :
       RuledOperator("Tensor[] a, Tensor[] b", {"a: float[n_i, k]", "b: float[k, n_i]"})
           .cases(200)) {
    const size_t length = input.arguments[0].items.size();
    ASSERT_EQ(input.arguments[1].items.size(), length);
    for (size_t i = 0; i < length; ++i) {
      EXPECT_EQ(input.tensors[i].shape[0], input.tensors[length + i].shape[1]);
      EXPECT_EQ(input.tensors[i].shape[1], input.tensors[0].shape[1]);
      differ |= input.tensors[i].shape != input.tensors[0].shape;
    }
  }
  EXPECT_TRUE(differ);
}

}  // namespace
}  // namespace opfuzz
