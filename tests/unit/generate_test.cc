// What holds for every case that the generators can make.
#include "generators/generate.h"

#include <algorithm>

#include "generators/mutate.h"
#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

Case decode(const ChoiceBytes& bytes, const Scope& scope = {}) {
  return Generator("test::op", wide_signature(), scope).generate(bytes);
}

TEST(Generate, AnyBytesGiveAWellFormedCase) {
  for_all_bytes(
      [](const ChoiceBytes& bytes) { expect_well_formed(decode(bytes), wide_signature()); });
}

TEST(Generate, NoBytesGiveTheSimplestCase) {
  const Signature signature = tensors_signature(2);
  EXPECT_EQ(Generator("test::op", signature, {}).generate({}), case_of({ramp({1}), ramp({1})}));
}

TEST(Generate, MissingBytesReadAsZeros) {
  for_all_bytes([](const ChoiceBytes& bytes) {
    ChoiceBytes padded = bytes;
    padded.resize(kMaxChoices);
    EXPECT_EQ(decode(bytes), decode(padded));
  });
}

TEST(Generate, BytesPastTheChoiceCountChangeNothing) {
  const size_t count = Generator("test::op", wide_signature(), {}).choice_count();
  for_all_bytes([&](const ChoiceBytes& bytes) {
    ChoiceBytes cut = bytes;
    cut.resize(count);
    EXPECT_EQ(decode(bytes), decode(cut));
  });
}

TEST(Generate, ACaseThatIsReusedKeepsNothingOfTheLastOne) {
  const Generator generator("test::op", wide_signature(), {});
  for_all_bytes([&](const ChoiceBytes& bytes) {
    Case reused = generator.generate(ChoiceBytes(bytes.rbegin(), bytes.rend()));
    generator.generate(bytes, reused);
    EXPECT_EQ(reused, generator.generate(bytes));
  });
}

TEST(Generate, NoTensorHasMoreThanMaxElements) {
  for_all_bytes([](const ChoiceBytes& bytes) {
    for (const int64_t most : {1, 2, 7, 64, 1000})
      EXPECT_LE(decode(bytes, {.max_elements = most}).largest_tensor(), most);
  });
}

TEST(Generate, OnlyIndicesAndMasksLeaveTheChosenDtypes) {
  const std::vector<DType> chosen{DType::complex64, DType::float16};
  for_all_bytes([&](const ChoiceBytes& bytes) {
    const Case input = decode(bytes, {.dtypes = chosen});
    std::vector<DType> used{input.destination.dtype.value_or(chosen[0])};
    for (size_t p = 0; p < wide_signature().size(); ++p) {
      const Argument& argument = input.arguments[p];
      if (wide_signature()[p].role == Role::none)
        for_each_tensor(argument, [&](size_t t) { used.push_back(input.tensors[t].dtype); });
      if (argument.name == "dtype" && !argument.is_none())
        used.push_back(parse_dtype(*argument.get<std::string>()));
    }
    for (const DType dtype : used) EXPECT_EQ(std::ranges::count(chosen, dtype), 1);
  });
}

TEST(Generate, ADeviceArgumentAlwaysNamesTheDeviceUnderTest) {
  for_all_bytes([](const ChoiceBytes& bytes) {
    const Case input = decode(bytes, {.device = "cuda"});
    const Argument& device = *std::ranges::find(input.arguments, "device", &Argument::name);
    EXPECT_TRUE((device == Argument{"device", false, {std::string("cuda")}}));
  });
}

TEST(Generate, AnArgumentsBlockDoesNotChangeEarlierArguments) {
  constexpr size_t kBlockOfOther = 2;
  for_all_bytes([](ChoiceBytes bytes) {
    bytes.resize(kMaxChoices);
    const Case before = decode(bytes);
    Random random(bytes[0]);
    redraw(std::span(bytes).subspan(kBlockOfOther * kBlockSize, kBlockSize), random);
    EXPECT_TRUE(decode(bytes).tensors[0] == before.tensors[0]);
  });
}

TEST(Generate, RedressingKeepsShapesDtypesAndOtherArguments) {
  for_all_bytes([](ChoiceBytes bytes) {
    bytes.resize(kMaxChoices);
    const Case before = decode(bytes);
    Random random(bytes[0]);
    redress(bytes, random);
    const Case after = decode(bytes);
    ASSERT_TRUE(after.arguments == before.arguments);
    for (size_t t = 0; t < after.tensors.size(); ++t) {
      EXPECT_EQ(after.tensors[t].shape, before.tensors[t].shape);
      EXPECT_EQ(after.tensors[t].dtype, before.tensors[t].dtype);
    }
  });
}

TEST(Generate, ASignatureMayHaveMoreParametersThanThereAreBlocks) {
  Signature signature;
  for (size_t i = 0; i < kMaxBlocks + 5; ++i) signature.push_back({.name = cat("t", i)});
  const Generator generator("test::op", signature, {.max_elements = 8});
  EXPECT_EQ(generator.choice_count(), kMaxChoices);
  for_all_bytes(
      [&](const ChoiceBytes& bytes) { expect_well_formed(generator.generate(bytes), signature); });
}

}  // namespace
}  // namespace opfuzz
