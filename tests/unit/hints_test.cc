#include "fuzz/learn/hints.h"

#include <algorithm>

#include "tests/unit/support/for_all.h"
#include "tests/unit/support/rule_text.h"

namespace opfuzz {
namespace {

Hints hints_in(std::string_view message) {
  return read_hints(message, signature_of("Tensor self, Tensor weight, int groups"));
}

template <class T>
bool has(const std::vector<T>& items, const std::type_identity_t<T>& item) {
  return std::ranges::count(items, item) > 0;
}

TEST(Hints, ReadNumbersInDigitsAndInWords) {
  const Hints hints =
      hints_in("expected a 3D tensor or a matrix, with dim in [-4, 7] and p < 0.25");
  for (const int64_t integer : {3, 2, -4, 7}) EXPECT_TRUE(has(hints.integers, integer)) << integer;
  EXPECT_TRUE(has(hints.reals, 0.25));
  EXPECT_FALSE(has(hints.integers, 25));
}

TEST(Hints, TakeNoNumberFromANameNorOneThatCouldBeNoSize) {
  EXPECT_TRUE(hints_in("conv2d overflows int64 at 9223372036854775807").integers.empty());
}

TEST(Hints, ReadShapesInEitherKindOfBrackets) {
  const Hints hints = hints_in("shape [2, 3] does not match (4, 5, 6), [n, 7] or []");
  EXPECT_TRUE(hints.shapes == (std::vector<Dims>{{2, 3}, {4, 5, 6}}));
}

TEST(Hints, ReadDtypesHoweverTheyAreSpelt) {
  for (const char* word : {"Long", "at::kLong", "torch.LongTensor", "torch.int64", "int64_t"})
    EXPECT_EQ(hints_in(cat("expected ", word)).dtypes, std::vector{DType::int64}) << word;
  EXPECT_EQ(hints_in("only fp16, BFloat16 and Byte").dtypes,
            (std::vector{DType::float16, DType::bfloat16, DType::uint8}));
  EXPECT_TRUE(hints_in("the interval is halfway along").dtypes.empty());
}

TEST(Hints, PreferQuotedWords) {
  EXPECT_EQ(hints_in("mode must be 'total', \"mean\" or `sqrtn`").words,
            (std::vector<std::string>{"total", "mean", "sqrtn"}));
  EXPECT_TRUE(has(hints_in("mode must be total or mean").words, "total"));
}

TEST(Hints, FindTheParametersThatAreNamed) {
  EXPECT_EQ(hints_in("weight.size(0) must divide by groups").parameters,
            (std::vector<size_t>{1, 2}));
  EXPECT_EQ(hints_in("Input is weightless").parameters, std::vector<size_t>{0});
  EXPECT_TRUE(read_hints("input is wrong", {}).parameters.empty());
}

TEST(Hints, TellAMessageAboutARank) {
  EXPECT_TRUE(hints_in("weight must be 2D").is_about_rank);
  EXPECT_FALSE(hints_in("weight must be positive").is_about_rank);
}

TEST(Hints, ComeFromAnyBytes) {
  for_all_bytes([](const ChoiceBytes& bytes) {
    const std::string message(bytes.begin(), bytes.end());
    for (const size_t parameter : hints_in(message).parameters) EXPECT_LT(parameter, 3U);
    EXPECT_NE(cause_of(message), 0U);
  });
}

TEST(Cause, IsTheSameWhateverOneCheckQuotes) {
  EXPECT_EQ(cause_of("shape [2, 3] is not [4]"), cause_of("shape [] is not [15, 1, 0]"));
  EXPECT_EQ(cause_of("not implemented for 'Half'"), cause_of("not implemented for 'Long'"));
  EXPECT_EQ(cause_of("unknown mode, but got sum"), cause_of("unknown mode, but got mean"));
  EXPECT_EQ(cause_of("bad rank\nframe one"), cause_of("bad rank\nframe two"));
}

TEST(Cause, TellsChecksApart) {
  EXPECT_NE(cause_of("key must be 2D"), cause_of("query must be 2D"));
  EXPECT_NE(cause_of("mat1 must be a matrix"), cause_of("mat2 must be a matrix"));
  EXPECT_NE(cause_of("key exceeds query"), cause_of("query exceeds key"));
}

}  // namespace
}  // namespace opfuzz
