// Reading and writing one element.
#include "generators/dtype.h"

#include <bit>

#include "tests/unit/support/cases.h"

namespace opfuzz {
namespace {

double held_as(DType dtype, double value) { return as_real(rounded(dtype, value)); }

TEST(DType, EverySixteenBitFloatSurvivesLoadingAndPrinting) {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
      const auto element = std::bit_cast<std::array<std::byte, 2>>(static_cast<uint16_t>(bits));
      const Number value = load(dtype, element.data());
      ASSERT_TRUE(identical(rounded(dtype, value), value)) << bits;
      ASSERT_TRUE(identical(rounded(dtype, shortest(dtype, value)), value)) << bits;
    }
  }
}

TEST(DType, FloatsRoundToNearestEven) {
  EXPECT_EQ(held_as(DType::float16, 2049), 2048);
  EXPECT_EQ(held_as(DType::float16, 2051), 2052);
  EXPECT_EQ(held_as(DType::bfloat16, 257), 256);
  EXPECT_EQ(held_as(DType::bfloat16, 259), 260);
  EXPECT_EQ(held_as(DType::float16, 0x1p-24), 0x1p-24);
  EXPECT_EQ(held_as(DType::float16, 0x1p-25), 0);
  EXPECT_EQ(held_as(DType::float16, 65519), 65504);
  EXPECT_TRUE(std::isinf(held_as(DType::float16, 65520)));
}

TEST(DType, IntegersWrap) {
  EXPECT_EQ(as_integer(rounded(DType::int8, int64_t{128})), -128);
  EXPECT_EQ(as_integer(rounded(DType::uint8, int64_t{-1})), 255);
  EXPECT_EQ(to_text(rounded(DType::uint64, int64_t{-1})), "18446744073709551615");
}

TEST(DType, AnElementPrintsWithFewDigits) {
  EXPECT_EQ(to_text(shortest(DType::float32, rounded(DType::float32, 0.1))), "0.1");
}

TEST(DType, NamesAndTheirCustomarySynonymsParse) {
  for (const DTypeInfo& type : kDTypes) EXPECT_EQ(parse_dtype(type.name), type.dtype);
  EXPECT_EQ(parse_dtype("half"), DType::float16);
  EXPECT_TRUE(is_refused([] { parse_dtype("bflaot16"); }, "", "did you mean bfloat16?"));
}

}  // namespace
}  // namespace opfuzz
