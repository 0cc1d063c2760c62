#include "fuzz/learn/mismatch.h"

#include <algorithm>

#include "fuzz/learn/lesson.h"
#include "fuzz/learn/pool.h"
#include "fuzz/properties/hazards.h"
#include "generators/mutate.h"
#include "tests/unit/support/cases.h"

namespace opfuzz {
namespace {

// What a kernel does with two tensors.
using Kernel = Outcome (*)(const Tensor& self, const Tensor& other);

Outcome overruns_if(bool condition) { return condition ? Outcome::overran : Outcome::clean; }

Outcome trusts_the_size(const Tensor& self, const Tensor& other) {
  return overruns_if(other.count() < self.count());
}

Outcome dies_of_the_size(const Tensor& self, const Tensor& other) {
  return other.count() < self.count() ? Outcome::died : Outcome::clean;
}

Outcome checks_the_size(const Tensor& self, const Tensor& other) {
  return other.shape == self.shape ? Outcome::clean : Outcome::refused;
}

Outcome trusts_the_indices(const Tensor& self, const Tensor& other) {
  if (other.dtype != DType::int64) return Outcome::refused;
  return overruns_if(std::ranges::any_of(reals(other.elements()), [&](double index) {
    return index < 0 || index >= static_cast<double>(self.count());
  }));
}

Outcome trusts_the_dtype(const Tensor& self, const Tensor& other) {
  return overruns_if(other.count() * info(other.dtype).size < self.count() * sizeof(float));
}

// It stores whole vectors of 8 into `other`.
Outcome has_a_tail_fault(const Tensor& self, const Tensor& other) {
  return overruns_if((self.count() + 7) / 8 * 8 > other.count());
}

Outcome has_a_tail_fault_behind_a_check(const Tensor& self, const Tensor& other) {
  return other.shape == self.shape ? has_a_tail_fault(self, other) : Outcome::refused;
}

Probe probe_of(Kernel kernel) {
  return [kernel](const Case& input) { return Reply{kernel(input.tensors[0], input.tensors[1])}; };
}

std::string diagnosis(Kernel kernel, const Tensor& self, const Tensor& other) {
  const Signature signature = tensors_signature(2);
  const Probe probe = probe_of(kernel);
  return mismatch_in(Sketch(case_of({self, other})), {signature, probe}).value_or("");
}

std::optional<Case> search(Kernel kernel, const Tensor& self, const Tensor& other) {
  const Signature signature = tensors_signature(2);
  const Probe probe = probe_of(kernel);
  return find_mismatch(Sketch(case_of({self, other})), {signature, probe, true});
}

Tensor indices(const std::vector<double>& values) {
  return tensor_of({std::ssize(values)}, values, DType::int64);
}

TEST(Mismatch, NamesAShortArgument) {
  for (const Kernel kernel : {trusts_the_size, dies_of_the_size}) {
    EXPECT_EQ(diagnosis(kernel, ramp({5}), ramp({4})), "other is too small for self");
    EXPECT_EQ(diagnosis(kernel, ramp({6, 7}), ramp({1})), "other is too small for self");
  }
}

TEST(Mismatch, MayBeBetweenTensorsOfOneShape) {
  const Kernel wants_twice = [](const Tensor& self, const Tensor& other) {
    return overruns_if(other.count() < 2 * self.count());
  };
  EXPECT_EQ(diagnosis(wants_twice, ramp({3, 5}), ramp({3, 5})), "other is too small for self");
}

TEST(Mismatch, NamesAWildIndex) {
  EXPECT_EQ(diagnosis(trusts_the_indices, ramp({4}), indices({0, 9})),
            "other holds a position past the end of self");
}

TEST(Mismatch, IsNotInACaseThatIsCleanOrRefused) {
  EXPECT_EQ(diagnosis(trusts_the_size, ramp({4}), ramp({5})), "");
  EXPECT_EQ(diagnosis(checks_the_size, ramp({5}), ramp({4})), "");
}

TEST(Mismatch, IsNotAFaultInALoopsTail) {
  for (const Kernel kernel : {has_a_tail_fault, has_a_tail_fault_behind_a_check}) {
    for (const Dims& shape : {Dims{1}, Dims{9}, Dims{1, 13}, Dims{3, 5}})
      EXPECT_EQ(diagnosis(kernel, ramp(shape), ramp(shape)), "") << to_text(shape);
  }
}

TEST(Mismatch, IsNotAnOverrunThatNoSizeCures) {
  const Kernel always = [](const Tensor&, const Tensor&) { return Outcome::overran; };
  EXPECT_EQ(diagnosis(always, ramp({5}), ramp({4})), "");
}

TEST(Mismatch, IsNotAFaultThatOneArgumentBringsAboutAlone) {
  const Kernel short_self = [](const Tensor& self, const Tensor&) {
    return overruns_if(self.count() < 4);
  };
  EXPECT_EQ(diagnosis(short_self, ramp({2}), ramp({2})), "");
}

TEST(Mismatch, IsFoundNextToAValidCase) {
  const auto finds = [](Kernel kernel, const Tensor& other) {
    const std::optional<Case> found = search(kernel, ramp({4}), other);
    return found && probe_of(kernel)(*found).is_unsafe();
  };
  EXPECT_TRUE(finds(trusts_the_size, ramp({4})));
  EXPECT_TRUE(finds(trusts_the_dtype, ramp({4})));
  EXPECT_TRUE(finds(trusts_the_indices, indices({0, 3})));
}

TEST(Mismatch, IsNotFoundInAnOperatorThatChecks) {
  for (const Kernel kernel : {checks_the_size, has_a_tail_fault_behind_a_check})
    EXPECT_EQ(search(kernel, ramp({8}), ramp({8})), std::nullopt);
}

// The outcomes of the cases of the rule that a lesson gives.
std::vector<Outcome> outcomes_after_a_lesson(Kernel kernel, const Case& example, bool lacks_check) {
  const Description op{.name = example.op, .signature = tensors_signature(2)};
  const Probe probe = probe_of(kernel);
  Lesson lesson(op, probe, {}, false);
  EXPECT_EQ(lesson.look_for_missing_check(example).has_value(), lacks_check);
  const std::shared_ptr<const Rule> rule = lesson.generalise(example);
  EXPECT_NE(rule, nullptr);
  const Generator generator(op.name, op.signature, {.max_elements = 500}, rule);
  Random random(1);
  std::vector<Outcome> outcomes;
  ChoiceBytes bytes(generator.choice_count());
  while (outcomes.size() < 500) {
    redraw(bytes, random);
    const Case input = generator.generate(bytes);
    if (!is_hollow(input)) outcomes.push_back(probe(input).outcome);
  }
  return outcomes;
}

TEST(Mismatch, IsKeptOutOfTheRuleThatIsLearnedNext) {
  const auto clean = [](Kernel kernel, const Tensor& other) {
    return std::ranges::count(outcomes_after_a_lesson(kernel, case_of({ramp({4}), other}), true),
                              Outcome::clean);
  };
  EXPECT_EQ(clean(trusts_the_size, ramp({4})), 500);
  EXPECT_EQ(clean(trusts_the_size, ramp({7})), 500);
  EXPECT_EQ(clean(trusts_the_indices, indices({0, 3})), 500);
}

TEST(Mismatch, LeavesAFaultOnValidArgumentsInTheRule) {
  const std::vector<Outcome> outcomes = outcomes_after_a_lesson(
      has_a_tail_fault_behind_a_check, case_of({ramp({8}), ramp({8})}), false);
  EXPECT_GT(std::ranges::count(outcomes, Outcome::overran), 100);
}

}  // namespace
}  // namespace opfuzz
