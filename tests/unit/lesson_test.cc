// A learned rule has to be narrow enough to be accepted, and no narrower than the operator.
#include "fuzz/learn/lesson.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "generators/features.h"
#include "generators/mutate.h"
#include "tests/unit/support/rule_text.h"

namespace opfuzz {
namespace {

// A case as a kernel sees it, by the positions of its arguments.
struct Arguments {
  const Case& input;

  bool has(size_t p) const { return !input.arguments[p].is_none(); }
  size_t length(size_t p) const { return input.arguments[p].items.size(); }
  template <class T>
  const T& item(size_t p, size_t i = 0) const {
    return std::get<T>(input.arguments[p].items[i]);
  }
  const Tensor& tensor(size_t p, size_t i = 0) const {
    return input.tensors[item<TensorId>(p, i).index];
  }
  const Dims& shape(size_t p) const { return tensor(p).shape; }
  size_t rank(size_t p) const { return shape(p).size(); }
  DType dtype(size_t p) const { return tensor(p).dtype; }
  int64_t integer(size_t p, size_t i = 0) const { return as_integer(item<Number>(p, i)); }
  double real(size_t p) const { return as_real(item<Number>(p)); }
  std::vector<double> values(size_t p) const { return reals(tensor(p).elements()); }
  bool is_within(size_t p, double low, double high) const {
    return std::ranges::all_of(values(p), [=](double x) { return x >= low && x <= high; });
  }
};

using Condition = std::function<bool(Arguments)>;

// A fake operator after a lesson. Its checks are made in order, and each has its own message.
class Learned {
 public:
  // `example` is a rule that leaves nothing open but values and layouts.
  Learned(std::string_view schema, const std::vector<std::string>& example,
          const std::vector<Condition>& checks, const std::vector<std::string>& words = {}) {
    const RuledOperator pinned(schema, example);
    const Description op{.name = "test::op", .signature = pinned.signature};
    const Probe probe = [&](const Case& input) {
      for (uint32_t i = 0; i < checks.size(); ++i) {
        if (!checks[i]({input})) return Reply{Outcome::refused, i + 1};
      }
      return Reply{Outcome::clean};
    };
    const std::shared_ptr<const Rule> rule =
        Lesson(op, probe, words, false).generalise(pinned.cases(1)[0]);
    if (!rule) {
      ADD_FAILURE() << "no rule was learned";
      return;
    }
    text_ = rule->toml(op.name);
    const Generator generator(op.name, op.signature, {.max_elements = 2000}, rule);
    ChoiceBytes bytes(generator.choice_count());
    Random random(2);
    for (size_t i = 0; i < kCases; ++i) {
      redraw(bytes, random);
      Case input = generator.generate(bytes);
      if (probe(input).is_clean()) accepted_.push_back(std::move(input));
    }
    EXPECT_GT(accepted_.size(), kCases * 9 / 10) << text_;
  }

  testing::AssertionResult reaches(const Condition& condition) const {
    const auto holds = [&](const Case& input) { return condition({input}); };
    return testing::AssertionResult(std::ranges::any_of(accepted_, holds)) << text_;
  }

  void expect_features(const std::vector<std::string>& features) const {
    for (const std::string& text : features) {
      const Feature feature = parse_feature(text);
      EXPECT_TRUE(reaches([&](Arguments a) { return has_feature(a.input, feature); })) << text;
    }
  }

  // Each of `wanted` is what `view` gives for some accepted case.
  template <class T, class View>
  void expect_each(std::initializer_list<T> wanted, View view) const {
    for (const T& one : wanted) {
      EXPECT_TRUE(reaches([&](Arguments a) { return static_cast<T>(view(a)) == one; }))
          << testing::PrintToString(one);
    }
  }

 private:
  static constexpr size_t kCases = 2000;

  std::string text_;
  std::vector<Case> accepted_;
};

Condition has_rank(size_t p, size_t rank) {
  return [=](Arguments a) { return a.rank(p) == rank; };
}

Condition has_dtype(size_t p, std::set<DType> dtypes) {
  return [p, dtypes = std::move(dtypes)](Arguments a) { return dtypes.contains(a.dtype(p)); };
}

TEST(Lesson, LeavesAnOperatorWithNoChecksFree) {
  const Learned learned("Tensor self", {"self: float32[2, 3]"}, {});
  learned.expect_each({0, 1, 2, 3, 4}, [](Arguments a) { return a.rank(0); });
  learned.expect_each({DType::boolean, DType::int8, DType::bfloat16, DType::complex128},
                      [](Arguments a) { return a.dtype(0); });
  learned.expect_features({"self:noncontiguous", "self:offset", "self:lazy", "self:empty",
                           "value:nan", "value:infinite", "value:extreme"});
}

TEST(Lesson, FindsEveryRankThatIsAccepted) {
  const Learned learned("Tensor self", {"self: float32[2, 2, 2]"},
                        {[](Arguments a) { return a.rank(0) >= 2 && a.rank(0) <= 4; }});
  learned.expect_each({2, 3, 4}, [](Arguments a) { return a.rank(0); });
}

TEST(Lesson, TellsSharedSizesFromThoseThatAreEqualByChance) {
  const Learned learned(
      "Tensor self, Tensor other", {"self: float32[2, 2]", "other: float32[2, 2]"},
      {has_rank(0, 2), has_rank(1, 2), [](Arguments a) { return a.shape(0)[1] == a.shape(1)[0]; }});
  EXPECT_TRUE(learned.reaches([](Arguments a) {
    return std::set{a.shape(0)[0], a.shape(0)[1], a.shape(1)[1]}.size() == 3;
  }));
  learned.expect_each({0, 1, 3, 4}, [](Arguments a) { return a.shape(0)[1]; });
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.shape(0)[1] > 30; }));
  learned.expect_features({"self:noncontiguous", "other:noncontiguous", "other:offset",
                           "self:empty", "other:empty", "value:nan"});
}

TEST(Lesson, LetsATiedSizeBeOneWhereTheOperatorBroadcasts) {
  const Learned learned("Tensor self, Tensor other",
                        {"self: float32[2, 3]", "other: float32[2, 3]"},
                        {[](Arguments a) { return broadcasts_to(a.shape(1), a.shape(0)); }});
  EXPECT_TRUE(learned.reaches([](Arguments a) {
    return a.rank(1) == 2 && a.shape(1)[0] > 1 && a.shape(1)[1] == 1 && a.shape(0).back() > 1;
  }));
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.rank(1) < a.rank(0); }));
}

TEST(Lesson, FindsABatchBeforeASizeThatIsTwiceAnother) {
  const Condition is_halved = [](Arguments a) {
    Dims doubled = a.shape(0);
    doubled.back() *= 2;
    return doubled == a.shape(1);
  };
  const Learned learned("Tensor result, Tensor input",
                        {"result: float32[3, 2]", "input: float32[3, 4]"},
                        {[](Arguments a) { return a.rank(0) > 0; }, is_halved});
  learned.expect_each({1, 2, 3, 4}, [](Arguments a) { return a.rank(0); });
  learned.expect_each({0, 1, 3, 4}, [](Arguments a) { return a.shape(0).back(); });
}

TEST(Lesson, FindsASizeThatIsHalfAnother) {
  const Learned learned(
      "Tensor x, Tensor cos", {"x: float32[2, 2, 2]", "cos: float32[2, 1]"},
      {has_rank(0, 3), has_rank(1, 2), [](Arguments a) { return a.shape(1)[0] == a.shape(0)[0]; },
       [](Arguments a) { return 2 * a.shape(1)[1] == a.shape(0)[2]; }});
  learned.expect_each({2, 4, 6, 8}, [](Arguments a) { return a.shape(0)[2]; });
  learned.expect_each({1, 3, 4}, [](Arguments a) { return a.shape(0)[1]; });
}

TEST(Lesson, FindsASizeThatIsAProductOfArguments) {
  const Condition is_product = [](Arguments a) {
    return static_cast<double>(a.shape(0)[1]) == a.real(1) * a.real(2);
  };
  const Learned learned(
      "Tensor hidden, int heads, int width", {"hidden: float32[2, 4]", "heads: 2", "width: 2"},
      {has_rank(0, 2), [](Arguments a) { return a.integer(1) > 0 && a.integer(2) > 0; },
       is_product});
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.integer(1) == 3 && a.integer(2) == 4; }));
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.integer(1) == 1 && a.integer(2) > 8; }));
}

TEST(Lesson, FindsTheLeastNumberThatASizeIsAMultipleOf) {
  const Learned learned("Tensor codes", {"codes: float32[2, 16]"},
                        {has_rank(0, 2), [](Arguments a) { return a.shape(0)[1] % 8 == 0; }});
  learned.expect_each({0, 8, 16, 24, 32}, [](Arguments a) { return a.shape(0)[1]; });
}

TEST(Lesson, FindsASizeThatIsOneMoreThanAnother) {
  const Learned learned("Tensor edges, Tensor bins", {"edges: float32[3]", "bins: float32[2]"},
                        {has_rank(0, 1), has_rank(1, 1),
                         [](Arguments a) { return a.shape(0)[0] == a.shape(1)[0] + 1; }});
  learned.expect_each({0, 1, 3, 4}, [](Arguments a) { return a.shape(1)[0]; });
}

TEST(Lesson, FindsAnArgumentThatIsAtMostASize) {
  const Learned learned("Tensor self, int k", {"self: float32[3]", "k: 2"},
                        {has_rank(0, 1), [](Arguments a) { return a.integer(1) >= 1; },
                         [](Arguments a) { return a.integer(1) <= a.shape(0)[0]; }});
  learned.expect_each({0, 1, 3}, [](Arguments a) { return a.shape(0)[0] - a.integer(1); });
  learned.expect_each({1, 2, 4}, [](Arguments a) { return a.integer(1); });
}

TEST(Lesson, TiesDtypesOnlyWhereTheOperatorDoes) {
  const Learned learned("Tensor self, Tensor other, Tensor mask",
                        {"self: float32[2]", "other: float32[2]", "mask: float32[2]"},
                        {has_dtype(0, {DType::float32, DType::bfloat16, DType::int16}),
                         [](Arguments a) { return a.dtype(1) == a.dtype(0); },
                         has_dtype(2, {DType::float32, DType::boolean})});
  learned.expect_each({DType::float32, DType::bfloat16, DType::int16},
                      [](Arguments a) { return a.dtype(0); });
  EXPECT_TRUE(learned.reaches(
      [](Arguments a) { return a.dtype(0) == DType::bfloat16 && a.dtype(2) == DType::boolean; }));
}

TEST(Lesson, FindsTheSizeThatBoundsIndices) {
  const auto last_row = [](Arguments a) { return static_cast<double>(a.shape(0)[0] - 1); };
  const Learned learned("Tensor table, Tensor ids",
                        {"table: float32[3, 3]", "ids: int64[3] in 0..2"},
                        {has_rank(0, 2), has_dtype(1, {DType::int64, DType::int32}),
                         [&](Arguments a) { return a.is_within(1, 0, last_row(a)); }});
  EXPECT_TRUE(learned.reaches([&](Arguments a) {
    return last_row(a) > 8 && std::ranges::count(a.values(1), last_row(a)) > 0;
  }));
  learned.expect_each({DType::int64, DType::int32}, [](Arguments a) { return a.dtype(1); });
  learned.expect_each({0, 1, 2}, [](Arguments a) { return a.rank(1); });
  learned.expect_features({"ids:noncontiguous", "ids:empty", "value:nan"});
}

TEST(Lesson, FindsOffsetsThatEndOnASize) {
  const Condition spans_the_rows = [](Arguments a) {
    const std::vector<double> offsets = a.values(1);
    return !offsets.empty() && offsets[0] == 0 && std::ranges::is_sorted(offsets) &&
           offsets.back() == static_cast<double>(a.shape(0)[0]);
  };
  const Learned learned(
      "Tensor rows, Tensor offsets", {"rows: float32[3]", "offsets: int32[3] boundaries in 0..3"},
      {has_rank(0, 1), has_rank(1, 1), has_dtype(1, {DType::int32}), spans_the_rows});
  learned.expect_each({1, 2, 4}, [](Arguments a) { return a.shape(0)[0]; });
  learned.expect_each({2, 3, 4}, [](Arguments a) { return a.shape(1)[0]; });
}

TEST(Lesson, FindsListsThatAreEquallyLong) {
  const Condition are_alike = [](Arguments a) {
    return std::ranges::count(a.input.tensors, a.shape(0), &View::shape) ==
           std::ssize(a.input.tensors);
  };
  const Learned learned(
      "Tensor[] experts, float[] gates",
      {"experts: float32[3]", "gates: 0.5", "where: len(experts) = 2", "where: len(gates) = 2"},
      {[](Arguments a) { return a.length(0) >= 2; },
       [](Arguments a) { return a.length(1) == a.length(0); }, are_alike});
  learned.expect_each({2, 3, 4}, [](Arguments a) { return a.length(0); });
  learned.expect_features({"value:nan"});
}

TEST(Lesson, KeepsTheLengthOfAListThatHasOnlyOne) {
  const Learned learned("Tensor self, int[] margins", {"self: float32[2]", "margins: [1, 1, 1]"},
                        {[](Arguments a) { return a.length(1) == 3; }});
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.integer(1, 0) != a.integer(1, 2); }));
}

TEST(Lesson, FindsEveryWordThatIsAccepted) {
  const std::set<std::string> modes{"total", "mean", "two words"};
  const Learned learned("Tensor self, str mode", {"self: float32[2]", "mode: mean"},
                        {[&](Arguments a) { return modes.contains(a.item<std::string>(1)); }},
                        {"must", "be", "total", "or", "two words"});
  learned.expect_each<std::string>({"total", "mean", "two words"},
                                   [](Arguments a) { return a.item<std::string>(1); });
}

TEST(Lesson, BoundsOnlyTheValuesThatAreChecked) {
  const Learned learned(
      "Tensor self, Tensor chances, float p",
      {"self: float32[2]", "chances: float32[2] in 0.25..0.5", "p: 0.5"},
      {has_dtype(1, {DType::float32}), [](Arguments a) { return a.is_within(1, 0, 1); },
       [](Arguments a) { return a.real(2) > 0 && a.real(2) <= 1; }});
  for (const double end : {0.0, 1.0})
    EXPECT_TRUE(learned.reaches([=](Arguments a) { return std::ranges::count(a.values(1), end); }));
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.real(2) == 1; }));
  EXPECT_TRUE(learned.reaches([](Arguments a) { return a.real(2) < 0.1; }));
  learned.expect_features({"value:nan", "value:infinite", "chances:noncontiguous"});
}

TEST(Lesson, FindsRowsThatSumToOne) {
  const Condition sums_to_one = [](Arguments a) {
    const std::vector<double> values = a.values(0);
    return std::abs(std::accumulate(values.begin(), values.end(), 0.0) - 1) < 1e-3;
  };
  const Learned learned("Tensor probs", {"probs: float32[2] probabilities"},
                        {has_rank(0, 1), has_dtype(0, {DType::float32}),
                         [](Arguments a) { return a.is_within(0, 0, 1); }, sums_to_one});
  learned.expect_each({1, 3, 4}, [](Arguments a) { return a.shape(0)[0]; });
}

TEST(Lesson, TriesAnOptionalTensorThatTheExampleLacks) {
  const Learned learned(
      "Tensor input, Tensor? bias", {"input: float32[2, 3]", "bias: none"},
      {has_rank(0, 2), [](Arguments a) { return !a.has(1) || a.shape(1) == Dims{a.shape(0)[1]}; }});
  learned.expect_each({false, true}, [](Arguments a) { return a.has(1); });
}

TEST(Lesson, GivesNoRuleForAnExampleThatIsRefused) {
  const Description op{.name = "test::op", .signature = tensors_signature(1)};
  const Probe refuses = [](const Case&) { return Reply{Outcome::refused, 1}; };
  EXPECT_EQ(Lesson(op, refuses, {}, false).generalise(case_of({ramp({2})})), nullptr);
}

TEST(Lesson, AsksTheSameQuestionsGivenTheSameReplies) {
  const auto questions = [] {
    const Description op{.name = "test::op", .signature = tensors_signature(2)};
    std::vector<std::string> asked;
    const Probe probe = [&](const Case& input) {
      asked.push_back(write_case(input));
      return input.tensors[0].shape == input.tensors[1].shape ? Reply{Outcome::clean}
                                                              : Reply{Outcome::refused, 1};
    };
    Lesson(op, probe, {}, false).generalise(case_of({ramp({2, 3}), ramp({2, 3})}));
    return asked;
  };
  EXPECT_TRUE(questions() == questions());
}

}  // namespace
}  // namespace opfuzz
