// Rules files: what they do to an operator, and what they say of a mistake.
#include "ops/rules/rules.h"

#include "tests/unit/support/cases.h"

namespace opfuzz {
namespace {

testing::AssertionResult fails_at(int line, std::string_view text, std::string_view words) {
  return is_refused([&] { Rules().read(text, "rules.toml"); }, cat("rules.toml:", line, ": "),
                    words);
}

Description described(const Rules& rules, const std::string& name, Signature signature = {}) {
  Description op{.name = name, .family = base_name(name), .signature = std::move(signature)};
  rules.apply(op);
  return op;
}

TEST(Rules, AnExceptionCoversAFamilyAnOverloadOrAGlob) {
  Rules rules;
  rules.read(R"(
    [[exception]]
    kind = "not_unique"
    reason = "why"
    operators = ["topk", "sort.stable", "mylib::rand*"])",
             "rules.toml");
  for (const char* name : {"aten::topk", "aten::topk_.x", "aten::sort.stable", "mylib::randn"})
    EXPECT_EQ(described(rules, name).traits.not_unique, "why") << name;
  for (const char* name : {"aten::sort", "aten::topk2", "mylib::topk", "aten::randn"})
    EXPECT_EQ(described(rules, name).traits.not_unique, "") << name;
}

TEST(Rules, AReasonOutlivesTheReadingOfMoreRules) {
  constexpr std::string_view kRule = R"(
    exception = [{ kind = "not_unique", reason = "why", operators = "topk" }])";
  Rules rules;
  rules.read(kRule, "first.toml");
  const Description op = described(rules, "aten::topk");
  for (int i = 0; i < 50; ++i)
    rules.read(R"(
    exception = [{ kind = "not_unique", reason = "xxx", operators = "sort" }])",
               "more.toml");
  EXPECT_EQ(op.traits.not_unique, "why");
}

TEST(Rules, ARoleGoesOnlyToAParameterOfItsType) {
  const Description op = described(Rules::shipped(), "mylib::op",
                                   {{.name = "index"}, {.name = "index", .type = Type::integer}});
  EXPECT_EQ(op.signature[0].role, Role::index);
  EXPECT_EQ(op.signature[1].role, Role::none);
}

TEST(Rules, AFamilysOwnWordsComeBeforeTheGeneralOnes) {
  const auto first_word = [](const std::string& name) {
    return described(Rules::shipped(), name, {{.name = "mode", .type = Type::text}})
        .signature[0]
        .words.at(0);
  };
  EXPECT_EQ(first_word("aten::linalg_qr"), "reduced");
  EXPECT_EQ(first_word("aten::pad"), "constant");
}

TEST(Rules, BroadcastingIsLimitedToTheNamedArguments) {
  const Description op = described(Rules::shipped(), "aten::masked_fill.Tensor",
                                   {{.name = "self"}, {.name = "mask"}, {.name = "value"}});
  ASSERT_TRUE(op.traits.broadcasting);
  EXPECT_EQ(op.traits.broadcasting->parameters, (std::vector<size_t>{0, 1}));
}

TEST(Rules, AMistakeIsNamedWithItsLine) {
  EXPECT_TRUE(fails_at(1, "[alaises]", "did you mean aliases?"));
  EXPECT_TRUE(fails_at(2, "[aliases]\nabs = 1", "must be a string"));
  EXPECT_TRUE(fails_at(2, "[roles]\ndimensoin = 'dim'", "did you mean dimension?"));
  EXPECT_TRUE(fails_at(1, "[exception]", "must be a list"));
  EXPECT_TRUE(fails_at(3, "[[exception]]\noperators = 'x'\nkind = 'not_uniqe'", "not_unique?"));
  EXPECT_TRUE(fails_at(1, "[[exception]]\noperators = 'x'\nkind = 'left_out'", "\"reason\""));
  EXPECT_TRUE(fails_at(4, "[[broadcast]]\noperators = 'x'\narguments = 'y'\ncore = -1", "core"));
}

// An empty reason is how a trait says that it does not apply.
TEST(Rules, AnExceptionWithAnEmptyReasonIsRefused) {
  EXPECT_TRUE(
      fails_at(4, "[[exception]]\noperators = 'x'\nkind = 'left_out'\nreason = ''", "reason"));
}

}  // namespace
}  // namespace opfuzz
