// Each property holds for a correct operator, and names the symptom of each planted fault.
#include "fuzz/properties/properties.h"

#include "generators/edit.h"
#include "tests/unit/support/fake_operator.h"
#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

const Traits kElementwise{.elementwise = true};

Arrays halve(const Arrays& in, const Call& /*call*/) {
  return {mapped(in[0], [](double x) { return x / 2; })};
}

Arrays add(const Arrays& in, const Call& /*call*/) {
  const std::optional<Dims> shape = broadcast_shapes(in[0].shape, in[1].shape);
  if (!shape || in[0].dtype != in[1].dtype) return {};
  const Array other = expanded(in[1], *shape);
  int64_t i = 0;
  return {mapped(expanded(in[0], *shape), [&](double x) { return x + as_real(other.at(i++)); })};
}

// `halve`, except that `wrong` gives the results of one form.
FakeOperator halve_but(Form form, const std::function<Arrays(const Array&)>& wrong) {
  const auto kernel = [=](const Arrays& in, const Call& call) {
    return is_form(call, form) ? wrong(in[0]) : halve(in, call);
  };
  return {1, kernel, kElementwise};
}

std::string verdict_with(const std::string& property, const Case& input, Form form,
                         const std::function<void(Call&)>& tamper,
                         const Traits& traits = kElementwise) {
  FakeOperator op(1, halve, traits);
  op.tamper = [&](Call& call) {
    if (is_form(call, form)) tamper(call);
  };
  return op.verdict(property, input);
}

Case plain_case() { return case_of({ramp({2, 3})}); }
Case laid_out(const Layout& layout) { return case_of({relaid(ramp({2, 3}), layout)}); }
Case with_refusals(Case input) {
  input.refusals = true;
  return input;
}

TEST(Properties, AnOverdueCaseKeepsItsVerdictsAndSkipsTheRest) {
  const FakeOperator op = halve_but(Form::out, [](const Array& in) { return Arrays{in}; });
  const Case input = plain_case();
  const auto verdict_of = [](const PropertyVerdicts& all, std::string_view name) {
    return all[std::ranges::find(kProperties, name, &Property::name) - kProperties.begin()];
  };
  Workspace workspace;
  Trial trial(op, input, workspace);
  ASSERT_TRUE(check_variants(trial).is_failed());
  workspace.before_call = [](const Call& /*call*/) { throw Overdue(); };

  const PropertyVerdicts verdicts = check_all(trial, parse_properties({"variants", "memory"}));
  EXPECT_TRUE(verdict_of(verdicts, "variants").is_failed());
  EXPECT_EQ(verdict_of(verdicts, "memory").reason, kOverdue);
}

TEST(Properties, NoneFailsOnACorrectOperator) {
  const FakeOperator op(2, add, kElementwise);
  const Generator generator(op.name, op.signature,
                            {.max_elements = 100, .dtypes = {DType::float64}});
  std::map<std::string, int> held;
  for_all_bytes([&](const ChoiceBytes& bytes) {
    const Case input = generator.generate(bytes);
    for (const char* property : {"variants", "broadcast", "layout", "memory", "crash"}) {
      const std::string verdict = op.verdict(property, input);
      EXPECT_FALSE(verdict.starts_with("failed")) << verdict << "\n" << write_case(input);
      held[property] += verdict == "held" ? 1 : 0;
    }
  });
  for (const auto& [property, count] : held) EXPECT_GT(count, 10) << property;
}

TEST(Properties, ARefusedCaseIsRejectedAndNoPass) {
  const FakeOperator op(2, add, kElementwise);
  for (const char* property : {"variants", "broadcast", "layout", "memory", "crash"})
    EXPECT_EQ(op.verdict(property, with_refusals(case_of({ramp({2}), ramp({3})}))), "rejected");
}

TEST(Variants, OtherValues) {
  for (const Form form : {Form::inplace, Form::out}) {
    EXPECT_EQ(
        halve_but(form, [](const Array& x) { return Arrays{x}; }).verdict("variants", plain_case()),
        "failed: values");
  }
}

TEST(Variants, AnotherShape) {
  const auto flattened = [](Call& call) { call.results[0].values.shape = {6}; };
  EXPECT_EQ(verdict_with("variants", plain_case(), Form::out, flattened), "failed: shape");
}

TEST(Variants, AnotherDtype) {
  const auto widened = [](Call& call) {
    call.results[0].values = converted(call.results[0].values, DType::float64);
  };
  EXPECT_EQ(verdict_with("variants", plain_case(), Form::out, widened), "failed: dtype");
}

TEST(Variants, OnlyTheSignOfAZero) {
  const auto absolute = [](const Array& x) {
    return Arrays{mapped(x, [](double value) { return std::abs(value); })};
  };
  EXPECT_EQ(halve_but(Form::out, absolute).verdict("variants", case_of({tensor_of({1}, {-0.0})})),
            "failed: special_value");
}

TEST(Variants, OneRefusesAlone) {
  const auto refuse = [](const Array&) { return Arrays(); };
  EXPECT_EQ(halve_but(Form::out, refuse).verdict("variants", plain_case()), "failed: refuses");
  EXPECT_EQ(halve_but(Form::functional, refuse).verdict("variants", with_refusals(plain_case())),
            "failed: accepts");
}

TEST(Variants, ADestinationThatFittedIsReplaced) {
  const auto moved = [](Call& call) { call.operands.back().moved = true; };
  EXPECT_EQ(verdict_with("variants", plain_case(), Form::out, moved), "failed: moved");
}

TEST(Variants, InPlaceReturnsAnotherTensor) {
  const auto another = [](Call& call) { call.not_returned = 0; };
  EXPECT_EQ(verdict_with("variants", plain_case(), Form::inplace, another), "failed: not_returned");
}

TEST(Variants, OutMustRefuseAnUnsafeCast) {
  Case input = plain_case();
  input.destination.dtype = DType::int64;
  const auto to_floats = [](const Arrays& in, const Call& call) {
    return halve({converted(in[0], DType::float32)}, call);
  };
  FakeOperator op(1, to_floats, kElementwise);
  EXPECT_EQ(op.verdict("variants", input), "held");
  op.refuses_unsafe_casts = false;
  EXPECT_EQ(op.verdict("variants", input), "failed: unsafe_cast");
}

TEST(Variants, OneVariantAloneIsASkip) {
  EXPECT_EQ(FakeOperator(1, halve, {}, {Form::functional}).verdict("variants", plain_case()),
            "skipped: the operator has only one variant");
}

TEST(Broadcast, OtherIsRepeatedEndToEnd) {
  const auto tiling_add = [](const Arrays& in, const Call& call) {
    return add({in[0], array_of(in[0].shape, reals(in[1]), in[1].dtype)}, call);
  };
  // An operator need not be tagged for this to be found.
  for (const Traits& traits : {kElementwise, Traits()}) {
    const FakeOperator op(2, tiling_add, traits);
    EXPECT_EQ(op.verdict("broadcast", case_of({ramp({2, 3}), ramp({3})})), "held");
    EXPECT_EQ(op.verdict("broadcast", case_of({ramp({2, 3}), ramp({2, 1})})), "failed: values");
  }
}

TEST(Broadcast, InPlaceMustRefuseToGrowSelfAndLeaveItAsItWas) {
  const Case input = case_of({ramp({1}), ramp({3})});
  FakeOperator op(2, add, kElementwise);
  EXPECT_EQ(op.verdict("broadcast", input), "held");
  op.tamper = [](Call& call) { call.status = Status::returned; };
  EXPECT_EQ(op.verdict("broadcast", input), "failed: grows");
  op.tamper = [](Call& call) {
    if (!call.returned()) store(DType::float32, 9.0, call.operands[0].storage());
  };
  EXPECT_EQ(op.verdict("broadcast", input), "failed: changed_by_refusal");
}

TEST(LayoutProperty, AKernelThatIgnoresPartOfAView) {
  const auto verdict_ignoring = [](const Layout& layout) {
    const auto kernel = [](Arrays in, const Call& call) {
      gather(plain_view(in[0].dtype, in[0].shape), call.operands[0].storage(), in[0]);
      return halve(in, call);
    };
    return FakeOperator(1, kernel, kElementwise).verdict("layout", laid_out(layout));
  };
  EXPECT_EQ(verdict_ignoring({}), "skipped: all layouts are plain");
  EXPECT_EQ(verdict_ignoring({.depth = {0, -1}}), "failed: values");
  EXPECT_EQ(verdict_ignoring({.step = 2}), "failed: values");
  EXPECT_EQ(verdict_ignoring({.offset = 1}), "failed: values");
  EXPECT_EQ(verdict_ignoring({.neg = true}), "failed: values");
}

TEST(LayoutProperty, AVariantThatIsWrongOnEveryLayoutIsNotItsFinding) {
  const FakeOperator op = halve_but(Form::out, [](const Array& x) { return Arrays{x}; });
  Case input = plain_case();
  input.destination.layout.step = 2;
  EXPECT_EQ(op.verdict("layout", input), "skipped: a variant differs on plain layouts too");
  EXPECT_EQ(op.verdict("variants", input), "failed: values");
}

TEST(Memory, AWriteToAGuardOrAGap) {
  for (const int64_t place : {-1, 1, 11}) {
    const auto stray = [&](Call& call) {
      store(DType::float32, 9.0, call.operands[0].storage() + 4 * place);
    };
    EXPECT_EQ(verdict_with("memory", laid_out({.step = 2}), Form::inplace, stray),
              "failed: stray_write")
        << place;
  }
}

TEST(Memory, AChangedInputUnlessARuleAllowsIt) {
  const auto change = [](Call& call) { store(DType::float32, 9.0, call.operands[0].storage()); };
  EXPECT_EQ(verdict_with("memory", plain_case(), Form::functional, change),
            "failed: input_changed");
  EXPECT_EQ(verdict_with("memory", plain_case(), Form::functional, change, {.may_mutate = "rule"}),
            "held");
}

TEST(Memory, AViewOfAnInputUnlessTheSchemaDeclaresIt) {
  FakeOperator op(1, halve, {}, {Form::functional});
  op.tamper = [](Call& call) { call.results[0].shares_storage_with = 0; };
  EXPECT_EQ(op.verdict("memory", plain_case()), "failed: aliases_input");
  op.signature[0].viewed = true;
  EXPECT_EQ(op.verdict("memory", plain_case()), "held");
}

TEST(Memory, AVersionCounterThatDoesNotMove) {
  const auto unnoticed = [](Call& call) { call.operands[0].version_moved = false; };
  EXPECT_EQ(verdict_with("memory", plain_case(), Form::inplace, unnoticed), "failed: version");
}

TEST(Memory, AResultThatHoldsWhatAGapHeld) {
  const auto read_gap = [](Call& call) {
    call.results[0].values.set(0, load(DType::float32, call.operands[0].storage() + 4));
  };
  EXPECT_EQ(verdict_with("memory", laid_out({.step = 2}), Form::functional, read_gap),
            "failed: stale");
}

TEST(Memory, AResultThatChangesFromCallToCall) {
  double calls = 0;
  const auto counter = [&](Call& call) { call.results[0].values.set(0, ++calls); };
  EXPECT_EQ(verdict_with("memory", plain_case(), Form::functional, counter),
            "failed: unrepeatable");
}

// Signals and hangs end a worker, so the tests in tests/cli cover those.
TEST(Crash, AnInternalAssertionInAnyVariant) {
  const auto assertion = [](Call& call) {
    call.status = Status::refused;
    call.internal_assertion = true;
  };
  for (const Form form : {Form::functional, Form::inplace, Form::out})
    EXPECT_EQ(verdict_with("crash", plain_case(), form, assertion), "failed: assertion");
}

TEST(Crash, AHugeAllocationUnlessTheCaseAsksForIt) {
  const auto allocate = [](Call& call) {
    call.status = Status::too_large;
    call.bytes_asked = uint64_t{1} << 36;
  };
  EXPECT_EQ(verdict_with("crash", plain_case(), Form::functional, allocate), "failed: runaway");
  EXPECT_EQ(verdict_with("crash", case_of({tensor_of({1}, {1e10})}), Form::functional, allocate),
            "rejected");
}

}  // namespace
}  // namespace opfuzz
