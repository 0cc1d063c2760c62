#include "tests/unit/support/for_all.h"

#include <cstdlib>
#include <utility>

#include <gtest/gtest-spi.h>
#include <rapidcheck.h>

namespace opfuzz {
namespace {

ChoiceBytes any_bytes() {
  // RapidCheck starts with small values, and a choice is meant to be uniform.
  const auto length = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, kMaxChoices));
  return *rc::gen::container<ChoiceBytes>(
      length, rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint8_t>()));
}

void expect_whole(const Tensor& tensor) {
  ASSERT_EQ(tensor.strides.size(), tensor.shape.size());
  EXPECT_FALSE(tensor.may_overlap());
  EXPECT_EQ(tensor.pattern.empty(), tensor.count() == 0);
  EXPECT_LE(tensor.pattern_size(), element_count(tensor.distinct_shape()));
  EXPECT_TRUE(!tensor.conj || is_complex(tensor.dtype));
  EXPECT_TRUE(!tensor.neg || is_inexact(tensor.dtype));
}

}  // namespace

void for_all_bytes(const std::function<void(const ChoiceBytes&)>& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([&] {
    const ChoiceBytes bytes = any_bytes();
    testing::TestPartResultArray failures;
    {
      const testing::ScopedFakeTestPartResultReporter collect(&failures);
      property(bytes);
    }
    if (failures.size() > 0) RC_FAIL(testing::PrintToString(failures.GetTestPartResult(0)));
  }));
}

void for_all_cases(const std::function<void(const Case&)>& property, int64_t max_elements) {
  const Generator generator("test::op", wide_signature(), {.max_elements = max_elements});
  for_all_bytes([&](const ChoiceBytes& bytes) {
    const Case input = generator.generate(bytes);
    SCOPED_TRACE(write_case(input));
    property(input);
  });
}

void expect_well_formed(const Case& input, const Signature& signature) {
  ASSERT_EQ(input.arguments.size(), signature.size());
  size_t named = 0;
  for (size_t p = 0; p < signature.size(); ++p) {
    EXPECT_EQ(input.arguments[p].name, signature[p].name);
    EXPECT_EQ(type_error(signature[p], input.arguments[p]).value_or(""), "");
    for_each_tensor(input.arguments[p], [&](size_t t) { EXPECT_EQ(t, named++); });
  }
  ASSERT_EQ(named, input.tensors.size());
  for (size_t t = 0; t < named; ++t) {
    Tensor tensor = input.tensors[t];
    expect_whole(tensor);
    const int first = std::exchange(tensor.same_as, -1);
    if (first < 0) continue;
    ASSERT_LT(static_cast<size_t>(first), t);
    EXPECT_TRUE(tensor == input.tensors[first]);
  }
}

}  // namespace opfuzz
