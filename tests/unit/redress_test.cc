#include "generators/redress.h"

#include <algorithm>

#include "generators/features.h"
#include "generators/mutate.h"
#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

constexpr auto kRefills = std::to_array({Refill::free, Refill::alike, Refill::none});

ChoiceBytes random_bytes(Random& random) {
  ChoiceBytes bytes(kMaxChoices);
  redraw(bytes, random);
  return bytes;
}

std::vector<Case> redressed(const Case& input, Refill refill, Role role = Role::none) {
  Signature signature = tensors_signature(input.tensors.size());
  signature.back().role = role;
  Random random(1);
  std::vector<Case> cases(400, input);
  for (Case& other : cases) redress(other, signature, {}, refill, random_bytes(random));
  return cases;
}

bool some_have(const std::vector<Case>& cases, const std::string& feature) {
  return std::ranges::any_of(
      cases, [&](const Case& input) { return has_feature(input, parse_feature(feature)); });
}

// Of the last tensor.
void expect_values_within(const std::vector<Case>& cases, double low, double high) {
  for (const Case& input : cases) {
    for (const double value : reals(input.tensors.back().elements()))
      ASSERT_TRUE(value >= low && value <= high) << value << write_case(input);
  }
}

TEST(Redress, KeepsTheStructureOfAnyCase) {
  Random random(1);
  for_all_cases([&](const Case& input) {
    for (const Refill refill : kRefills) {
      Case other = input;
      redress(other, wide_signature(), {}, refill, random_bytes(random));
      expect_well_formed(other, wide_signature());
      EXPECT_TRUE(other.arguments == input.arguments);
      EXPECT_TRUE(std::ranges::equal(other.tensors, input.tensors, {}, &View::shape, &View::shape));
      EXPECT_TRUE(std::ranges::equal(other.tensors, input.tensors, {}, &View::dtype, &View::dtype));
    }
  });
}

TEST(Redress, DrawsNewLayoutsWithEveryRefill) {
  for (const Refill refill : kRefills) {
    const std::vector<Case> cases = redressed(case_of({ramp({3, 4})}), refill);
    EXPECT_TRUE(some_have(cases, "self:noncontiguous"));
    EXPECT_TRUE(some_have(cases, "self:offset"));
    EXPECT_TRUE(some_have(cases, "out:noncontiguous"));
  }
}

TEST(Redress, KeepsEveryElementWithNoRefill) {
  const Tensor original = ramp({3, 4});
  for (const Case& input : redressed(case_of({original}), Refill::none))
    ASSERT_EQ(reals(input.tensors[0].elements()), reals(original.elements()));
}

TEST(Redress, GivesSpecialValuesAndOneTensorTwiceWithAFreeRefill) {
  const std::vector<Case> cases = redressed(case_of({ramp({3, 4}), ramp({3, 4})}), Refill::free);
  EXPECT_TRUE(some_have(cases, "value:nan"));
  EXPECT_TRUE(some_have(cases, "value:infinite"));
  EXPECT_TRUE(some_have(cases, "other:shared"));
}

TEST(Redress, KeepsIndicesInTheirRangeEvenWithAFreeRefill) {
  const Case input = case_of({ramp({6}, DType::int64), tensor_of({6}, {2, 5, 3}, DType::int64)});
  expect_values_within(redressed(input, Refill::free, Role::index), 2, 5);
}

TEST(Redress, KeepsTheDomainWithAnAlikeRefill) {
  const auto alike = [](const Tensor& tensor) {
    return redressed(case_of({tensor}), Refill::alike);
  };
  expect_values_within(alike(ramp({7}, DType::int32)), 1, 7);
  expect_values_within(alike(tensor_of({6}, {0, 0.25, 1})), 0, 1);
  expect_values_within(alike(tensor_of({6}, {0.5, 3})), info(DType::float64).smallest_normal,
                       info(DType::float32).highest);
}

}  // namespace
}  // namespace opfuzz
