// Mistakes in rules, and writing a rule back.
#include "generators/random.h"
#include "generators/toml_file.h"
#include "tests/unit/support/for_all.h"
#include "tests/unit/support/rule_text.h"

namespace opfuzz {
namespace {

constexpr std::string_view kSchema =
    "Tensor self, Tensor? other, Tensor?[] tensors, int dim, int[2] stride, float eps, bool flag, "
    "Scalar alpha, str mode, Layout layout, ScalarType dtype";

TEST(RuleNotation, MistakesNameTheirCause) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes{
      {{"slef: float"}, "unknown argument \"slef\"; did you mean self?"},
      {{"self: flaot32[n]"}, "did you mean float32?"},
      {{"self: float[n] sortd"}, "did you mean sorted?"},
      {{"self: float[porD(b)]"}, "unknown function"},
      {{"self: float[mx(a, b)]"}, "did you mean max?"},
      {{"self: othr.dtype"}, "did you mean other?"},
      {{"self: float[hidden]", "dim: hiden - 1"}, "did you mean hidden?"},
      {{"self: float[channels]", "where: chanels >= 1"}, "did you mean channels?"},
      {{"dim: mean|none1"}, "unknown name \"mean\""},
      {{"dim: len(self)"}, "did you mean self.shape?"},
      {{"dim: int64[n]"}, "dim is a number, but"},
      {{"self: 1..4"}, "self is a tensor"},
      {{"dtype: float[2]"}, "dtype is a dtype"},
      {{"dim: 0.5"}, "dim needs whole numbers"},
      {{"self: float[eps]"}, "needs whole numbers"},
      {{"flag: 2"}, "flag is true or false"},
      {{"layout: strded"}, "did you mean strided?"},
      {{"mode: two words"}, "single quotes"},
      {{"mode: 'open"}, "is not closed"},
      {{"self: none"}, "self cannot be None"},
      {{"dim: {1; 2}"}, "dim is not a list"},
      {{"dim: 1", "dim: 2"}, "described twice"},
      {{"self: float[stride]"}, "stride is a list where one number is needed"},
      {{"self: float[*dim]"}, "dim is one number where a list is needed"},
      {{"self: float[n"}, "expected \",\" or \"]\""},
      {{"self: float[-1]"}, "a size cannot be -1"},
      {{"self: float[n] $"}, "cannot read"},
      {{"dim: 4..1"}, "is empty"},
      {{"dim: n/0"}, "divides by zero"},
      {{"dim: 99999999999999999999"}, "out of range"},
      {{"where: n % 8 == 0"}, "one name on its left"},
      {{"where: n >= 1 and m >= 1"}, "more than one condition"},
      {{"where: {n <= m; m = n + 1}"}, "n depends on itself, through m"},
      {{"self: other.dtype", "other: self.dtype"}, "depends on itself"},
      {{"self: float[*self.shape]"}, "self.shape depends on itself"},
      {{"other: none", "self: other.dtype"}, "has no dtype"},
      {{"self: float[n_i]"}, "each position"},
      {{"dim: " + std::string(100, '(')}, "nested too deeply"},
      {{"dim: " + std::string(100'000, '-')}, "too long"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(
        is_refused([&] { const RuledOperator op(kSchema, mistake.first); }, "", mistake.second))
        << mistake.second;
  }
}

TEST(RuleNotation, AMistakeSaysWhichTextItIsIn) {
  try {
    const RuledOperator op(kSchema, {"self: float[n]", "where: {n >= 1; n <= 9; n in}"});
    FAIL();
  } catch (const RuleError& error) {
    EXPECT_EQ(error.line, 1U);
    EXPECT_EQ(error.text, 2U);
  }
}

TEST(RuleNotation, ConditionsOnArgumentsThatAnOperatorLacksAreHarmless) {
  const RuledOperator op("Tensor[] self", {"self: float", "where: len(scalars) = len(self)"});
  for (const Case& input : op.cases(20)) EXPECT_FALSE(op.rule->breach(input));
}

TEST(RuleNotation, TomlReadsBack) {
  const RuledOperator op("str where, int[] size, Tensor operators",
                         {R"(arguments.where: 'a"\\'|b)", "where: n >= 1", "size: {n; 2}",
                          "arguments.operators: float'[n]", "where: n < 9"});
  const TomlFile file(op.rule->toml("lib::op"), "rules.toml");
  const toml::node_view table = file.root()["rule"][0];
  EXPECT_EQ(table["operators"].value_or(std::string()), "lib::op");
  EXPECT_EQ(table["arguments"]["where"].value_or(std::string()), R"('a"\\'|b)");
  EXPECT_EQ(table["arguments"]["operators"].value_or(std::string()), "float'[n]");
  EXPECT_EQ(file.texts(*table["size"].node(), ""), (std::vector<std::string>{"n", "2"}));
  EXPECT_EQ(file.texts(*table["where"].node(), ""), (std::vector<std::string>{"n >= 1", "n < 9"}));
}

// Replaces each capital by one of its expansions, and ever more often by the first.
std::string expand(std::string_view text, Random& random, size_t depth = 0) {
  static const std::vector<std::vector<std::string_view>> grammar{
      /* A */ {"n",   "m",           "0",       "2",      "dim",  "flag",
               "_",   "A + A",       "A - A",   "A*A",    "A/A",  "A % A",
               "-A",  "len(B)",      "prod(B)", "min(B)", "B[A]", "(A if flag else A)",
               "k_i", "len(tensors)"},
      /* B */ {"b", "c", "stride", "self.shape", "(B + A)", "max(B, B)", "[C]", "B[A:]", "b[:A]"},
      /* C */ {"n", "A", "C, C", "C, C", "*B", "...", "#A", "*#B"},
      /* D */ {"A", "A..A", "0..<A", "A<..", "..A", "D|D", "0.5..eps"},
      /* E */ {"any[C]", "float", "int[C] in 0..A", "self.real[C] or none", "real[C] distinct"},
      /* F */
      {"n >= 1", "n in D", "m != A", "m = A", "len(B) in D", "len(b) = len(B)", "b <= B", "c = B"}};
  std::string result;
  for (const char c : text) {
    if (c < 'A' || c > 'F') {
      result += c;
      continue;
    }
    const auto& options = grammar[c - 'A'];
    result +=
        expand(random.below(4) < depth ? options[0] : random.pick(options), random, depth + 1);
  }
  return result;
}

TEST(RuleNotation, WhateverCompilesBuildsAndMatchesWithoutThrowing) {
  const Signature signature = signature_of(kSchema);
  const Generator free("test::op", signature, {.max_elements = 200});
  Random random(1);
  int compiled = 0;
  for (int round = 0; round < 400; ++round) {
    std::vector<std::string> lines;
    for (const char* line : {"self: E", "other: E", "tensors: E", "dim: D", "stride: D", "eps: D",
                             "alpha: D", "where: F", "where: F"}) {
      if (random.one_in(3)) lines.push_back(expand(line, random));
    }
    SCOPED_TRACE(join(lines, "\n"));
    std::optional<RuledOperator> op;
    try {
      op.emplace(kSchema, lines);
    } catch (const RuleError&) {
      continue;
    }
    ++compiled;
    for (const Case& input : op->cases(5, {.max_elements = 200})) {
      expect_well_formed(input, signature);
      op->rule->breach(input);
    }
    ChoiceBytes bytes(free.choice_count());
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.next());
    op->rule->breach(free.generate(bytes));
  }
  EXPECT_GT(compiled, 100);
}

}  // namespace
}  // namespace opfuzz
