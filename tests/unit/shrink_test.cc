// The shrinker never loses the failure, and ends at the case that a person would write.
#include "generators/shrink.h"

#include <algorithm>

#include "generators/edit.h"
#include "generators/mutate.h"
#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

Case with_literals(Case input) {
  for (Tensor& tensor : input.tensors) tensor = spelt_out(tensor);
  return input;
}

// Many unrelated failing cases all shrink to `expected`.
void expect_shrinks_to(const Case& expected, const Shrinker::Predicate& fails,
                       const Signature& signature = tensors_signature(1)) {
  constexpr int kStarts = 10;
  const Generator generator("test::op", signature, {.max_elements = 2000});
  ChoiceBytes bytes(generator.choice_count());
  Random random(1);
  int starts = 0;
  for (int tries = 0; tries < 100'000 && starts < kStarts; ++tries) {
    redraw(bytes, random);
    const Case start = generator.generate(bytes);
    if (!fails(start)) continue;
    ++starts;
    Shrinker shrinker(start, signature, fails);
    shrinker.shrink_choices(generator, bytes);
    shrinker.shrink_case();
    EXPECT_EQ(with_literals(shrinker.best()), with_literals(expected))
        << "from " << write_case(start);
  }
  EXPECT_EQ(starts, kStarts);
}

// A failure with no structure: it keeps about one in three of the shrinker's candidates.
bool fails_by_chance(const Case& candidate) { return hash_text(write_case(candidate)) % 3 == 0; }

bool has_element(const Case& input, const std::function<bool(double)>& test) {
  return std::ranges::any_of(reals(input.tensors[0].elements()), test);
}

TEST(Shrink, TriesOnlyWellFormedCasesAndEndsAtASimplerOneThatFails) {
  for_all_cases(
      [](const Case& start) {
        const auto fails = [&](const Case& candidate) {
          expect_well_formed(candidate, wide_signature());
          return candidate == start || fails_by_chance(candidate);
        };
        Shrinker shrinker(start, wide_signature(), fails, /*max_tries=*/60);
        shrinker.shrink_case();
        EXPECT_TRUE(fails(shrinker.best()));
        EXPECT_TRUE(complexity(shrinker.best(), wide_signature()) <=
                    complexity(start, wide_signature()));
      },
      40);
}

// A shrinker whose process has crashed is resumed by giving it the same answers again.
TEST(Shrink, AsksTheSameQuestionsGivenTheSameAnswers) {
  const Signature signature = tensors_signature(2);
  const Generator generator("test::op", signature, {.max_elements = 40});
  for_all_bytes([&](const ChoiceBytes& bytes) {
    const auto questions = [&] {
      std::vector<Case> asked;
      Shrinker shrinker(generator.generate(bytes), signature, [&](const Case& candidate) {
        expect_well_formed(candidate, signature);
        return fails_by_chance(asked.emplace_back(candidate));
      });
      shrinker.shrink_case();
      return asked;
    };
    EXPECT_EQ(questions(), questions());
  });
}

TEST(Shrink, StopsAfterItsTries) {
  const Signature signature = tensors_signature(1);
  int tries = 0;
  const auto fails = [&](const Case&) { return ++tries < 0; };
  Shrinker shrinker(case_of({ramp({9, 9, 9})}), signature, fails, /*max_tries=*/5);
  shrinker.shrink_case();
  EXPECT_EQ(tries, 5);
  EXPECT_EQ(shrinker.best(), case_of({ramp({9, 9, 9})}));
}

TEST(ShrinksTo, OneZeroWhereEverythingFails) {
  expect_shrinks_to(case_of({tensor_of({1}, {0})}), [](const Case&) { return true; });
}

TEST(ShrinksTo, OneNan) {
  expect_shrinks_to(case_of({tensor_of({1}, {NAN})}), [](const Case& c) {
    return has_element(c, [](double x) { return std::isnan(x); });
  });
}

TEST(ShrinksTo, MinusOneForANegativeElement) {
  expect_shrinks_to(case_of({tensor_of({1}, {-1})}),
                    [](const Case& c) { return has_element(c, [](double x) { return x < 0; }); });
}

TEST(ShrinksTo, TheFirstLengthPastAVectorWidth) {
  expect_shrinks_to(case_of({tensor_of({17}, {0})}), [](const Case& c) {
    return !c.tensors[0].shape.empty() && c.tensors[0].shape.back() > 16;
  });
}

TEST(ShrinksTo, AnEmptyVector) {
  expect_shrinks_to(case_of({ramp({0})}), [](const Case& c) { return c.tensors[0].count() == 0; });
}

TEST(ShrinksTo, TheOneDtypeThatFails) {
  expect_shrinks_to(case_of({tensor_of({1}, {0}, DType::bfloat16)}),
                    [](const Case& c) { return c.tensors[0].dtype == DType::bfloat16; });
}

TEST(ShrinksTo, EveryOtherElementForAnOutThatIsNotContiguous) {
  Case expected = case_of({tensor_of({2}, {0})});
  expected.destination.layout.step = 2;
  expect_shrinks_to(expected, [](const Case& c) {
    return !c.destination.layout.view(DType::float32, c.tensors[0].shape).is_contiguous();
  });
}

TEST(ShrinksTo, ATransposedTwoByTwo) {
  const Tensor transposed = relaid(tensor_of({2, 2}, {0}), {.depth = {0, -1}});
  expect_shrinks_to(case_of({transposed}), [](const Case& c) {
    const Tensor& t = c.tensors[0];
    return !t.is_contiguous() && !t.is_expanded() && t.extent() - t.offset == t.count();
  });
}

TEST(ShrinksTo, MatricesWhoseInnerSizesShrankTogether) {
  const auto fails = [](const Case& c) {
    const Dims& a = c.tensors[0].shape;
    const Dims& b = c.tensors[1].shape;
    return a.size() == 2 && b.size() == 2 && a[1] == b[0] && a[1] >= 3;
  };
  expect_shrinks_to(case_of({tensor_of({1, 3}, {0}), tensor_of({3, 1}, {0})}), fails,
                    tensors_signature(2));
}

TEST(ShrinksTo, TheLeastIntegerThatFailsAndDefaultsElsewhere) {
  const Signature signature{
      {.name = "n", .type = Type::integer},
      {.name = "k", .type = Type::integer, .default_value = integer_argument("k", 11)}};
  Case expected = case_of({});
  expected.arguments = {integer_argument("n", 6), integer_argument("k", 11)};
  expect_shrinks_to(
      expected, [](const Case& c) { return as_integer(*c.arguments[0].get<Number>()) > 5; },
      signature);
}

}  // namespace
}  // namespace opfuzz
