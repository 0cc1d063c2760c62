// How a case breaks a rule.
#include "tests/unit/support/rule_text.h"

namespace opfuzz {
namespace {

// Of tensors called self and other, and then of `extra`, which `schema` declares.
std::string breach(const std::vector<std::string>& lines, std::vector<Tensor> tensors,
                   const std::string& schema = "", const std::vector<Argument>& extra = {}) {
  const RuledOperator op(
      cat(tensors.size() == 1 ? "Tensor self, " : "Tensor self, Tensor other, ", schema), lines);
  Case input = case_of(std::move(tensors));
  input.arguments.insert(input.arguments.end(), extra.begin(), extra.end());
  return op.rule->breach(input).value_or("");
}

Argument list_of(const std::string& name, const Dims& values) {
  Argument argument{name, true, {}};
  for (const int64_t value : values) argument.items.emplace_back(Number(value));
  return argument;
}

TEST(RuleBreach, EqualNamesAreEqualSizes) {
  const std::vector<std::string> rule{"self: float[*batch, hidden]", "other: float[hidden]"};
  EXPECT_EQ(breach(rule, {ramp({5, 2, 4}), ramp({4})}), "");
  EXPECT_EQ(breach(rule, {ramp({2, 4}), ramp({3})}), "other has size 3 where hidden is 4");
  EXPECT_EQ(breach(rule, {ramp({}), ramp({3})}),
            "self has shape [], but the rule says [*batch, hidden]");
  EXPECT_EQ(breach({"self: any[_, 4]"}, {ramp({2, 3})}), "self has size 3 instead of 4");
}

TEST(RuleBreach, ArithmeticIsSolved) {
  EXPECT_EQ(breach({"self: any[2*n, n + 1]"}, {ramp({6, 4})}), "");
  EXPECT_EQ(breach({"self: any[2*n, n + 1]"}, {ramp({6, 3})}), "self has size 3 where n + 1 is 4");
  EXPECT_EQ(breach({"self: any[8*_]"}, {ramp({12})}), "self has size 12, which 8*_ cannot be");
  EXPECT_EQ(breach({"self: any[n + 1]"}, {ramp({0})}), "self has size 0, which n + 1 cannot be");
  EXPECT_EQ(breach({"self: any[n*m, n, m]"}, {ramp({0, 0, 7})}), "");
  EXPECT_NE(breach({"self: any[n*m, n, m]"}, {ramp({5, 2, 3})}), "");
  EXPECT_NE(breach({"self: any[n, n - 1]"}, {ramp({0, 0})}), "");
}

TEST(RuleBreach, HiddenNamesAreSearchedFor) {
  const std::vector<std::string> product{"self: any[a*b]", "where: {a >= 2; b >= 2}"};
  EXPECT_EQ(breach(product, {ramp({35})}), "");
  EXPECT_TRUE(breach(product, {ramp({37})}).starts_with("no value of a fits"));
  EXPECT_EQ(breach({"self: any[a + b, a*b]"}, {ramp({7, 12})}), "");
  EXPECT_NE(breach({"self: any[a + b, a*b]"}, {ramp({7, 11})}), "");
  EXPECT_NE(breach({"self: any[heads*dim]", "where: dim in 16|32"}, {ramp({24})}), "");
  EXPECT_EQ(breach({"self: any[a/b]"}, {ramp({3})}), "");
}

TEST(RuleBreach, VariadicsSplitWhereverTheyCan) {
  const std::vector<std::string> rule{"self: any[*before, 3, *after]", "other: any[*after]"};
  EXPECT_EQ(breach(rule, {ramp({3, 2, 3, 5}), ramp({5})}), "");
  EXPECT_NE(breach(rule, {ramp({3, 2, 4, 5}), ramp({5})}), "");
  EXPECT_EQ(breach({"self: any[..., 3, ...]"}, {ramp({2, 3, 5, 4})}), "");
  EXPECT_NE(breach({"self: any[..., 3, ...]"}, {ramp({2, 5, 4})}), "");
  EXPECT_EQ(breach({"self: any[*b, n]", "where: len(b) in 0..1"}, {ramp({2, 2, 2})}),
            "len(b) is 2, but the rule says len(b) in 0..1");
}

TEST(RuleBreach, BroadcastSizesMustAgree) {
  const std::vector<std::string> one{"self: any[*shape]", "other: any[*#shape]"};
  EXPECT_EQ(breach(one, {ramp({4, 2, 3}), ramp({1, 3})}), "");
  EXPECT_NE(breach(one, {ramp({1, 3}), ramp({2, 3})}), "");
  EXPECT_NE(breach(one, {ramp({3}), ramp({1, 3})}), "");
  const std::vector<std::string> both{"self: any[*#shape]", "other: any[*#shape]"};
  EXPECT_EQ(breach(both, {ramp({2, 1}), ramp({5, 1, 3})}), "");
  EXPECT_EQ(breach(both, {ramp({2}), ramp({3})}),
            "other's #shape is [3], which does not broadcast with [2]");
  EXPECT_NE(breach({"self: any[#n]", "where: n <= 4"}, {ramp({5})}), "");
}

TEST(RuleBreach, DTypesAreTied) {
  const Tensor half = ramp({1}, DType::float16);
  EXPECT_EQ(breach({"self: float", "other: float"}, {ramp({1}), half}),
            "other is float16 where self is float32");
  EXPECT_EQ(breach({"self: float", "other: float'"}, {ramp({1}), half}), "");
  EXPECT_EQ(breach({"self: int|bool"}, {half}), "self is float16 instead of int|bool");
  EXPECT_EQ(breach({"other: self.real"}, {ramp({1}, DType::complex64), ramp({1})}), "");
  EXPECT_NE(breach({"other: self.real"}, {ramp({1}, DType::complex64), half}), "");
}

TEST(RuleBreach, ValuesAndLayoutsAreChecked) {
  const std::vector<std::string> rule{"self: any[n]", "other: any[_] sorted in 0..<n"};
  EXPECT_EQ(breach(rule, {ramp({4}), ramp({3})}), "");
  EXPECT_EQ(breach(rule, {ramp({3}), ramp({3})}), "the values of other are not sorted in 0..<n");
  EXPECT_NE(breach(rule, {ramp({4}), tensor_of({2}, {2, 1})}), "");
  EXPECT_EQ(breach(rule, {ramp({0}), ramp({0})}), "");
  EXPECT_NE(breach(rule, {ramp({0}), tensor_of({1}, {0})}), "");
  Tensor gapped = ramp({3});
  gapped.strides = {2};
  EXPECT_EQ(breach({"self: any contiguous"}, {gapped}), "self is not contiguous");
}

TEST(RuleBreach, NumbersAreChecked) {
  const auto with = [](const std::string& line, int64_t k) {
    return breach({"self: any[n]", line}, {ramp({4})}, "int k", {integer_argument("k", k)});
  };
  EXPECT_EQ(with("k: -n..<n", -4), "");
  EXPECT_EQ(with("k: -n..<n", 4), "k is 4, but the rule says -n..<n");
  EXPECT_EQ(with("k: n - 1", 4), "k is 4 where n - 1 is 3");
  EXPECT_EQ(with("k: 1", 4), "k is 4 instead of 1");
  EXPECT_NE(with("k: 1|2|4", 3), "");
  EXPECT_NE(with("where: k <= n", INT64_MAX), "");
  EXPECT_NE(with("where: k != n", 4), "");
  EXPECT_NE(with("where: n = 8/k", 0), "");
}

TEST(RuleBreach, ListsAreChecked) {
  const auto with = [](const std::string& line, const Dims& size) {
    return breach({"self: any[n, *b]", line}, {ramp({4, 2})}, "int[2] size",
                  {list_of("size", size)});
  };
  EXPECT_EQ(with("size: [*b, n]", {2, 4}), "");
  EXPECT_EQ(with("size: [*b, n]", {2, 5}), "size has 5 where n is 4");
  EXPECT_EQ(with("size: 1..3", {1, 1, 1}), "len(size) is 3 instead of 2");
  EXPECT_NE(with("size: 1..3", {1, 4}), "");
  EXPECT_EQ(with("size: {1..3; n}", {3, 4}), "");
  EXPECT_EQ(with("size: {1..3; n}", {0, 4}), "size[0] is 0, but the rule says 1..3");
  EXPECT_NE(with("size: []", {1}), "");
  EXPECT_EQ(with("where: len(size) = 1", {-7}), "");
}

TEST(RuleBreach, WordsAndNoneAreChecked) {
  const auto with = [](const std::string& line, const Item& mode) {
    return breach({line}, {ramp({1})}, "str? mode", {{"mode", false, {mode}}});
  };
  EXPECT_EQ(with("mode: sum|'it\\'s'", "it's"), "");
  EXPECT_EQ(with("mode: sum|mean", "max"), R"(mode is "max" instead of "sum" or "mean")");
  EXPECT_EQ(with("mode: sum", None()), "mode is None");
  EXPECT_EQ(with("mode: sum or none", None()), "");
  EXPECT_EQ(with("mode: none", "none"), "mode is not None");
  EXPECT_EQ(with("mode: 'none'", "none"), "");
}

}  // namespace
}  // namespace opfuzz
