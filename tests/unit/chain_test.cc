#include "ops/chain.h"

#include "generators/edit.h"
#include "ops/rules/rules.h"
#include "tests/unit/support/fake_operator.h"

namespace opfuzz {
namespace {

// Each parameter is "NAME", for a tensor, or "TYPE NAME". A tensor called "!NAME" is written to.
Description described(const std::string& name, const std::vector<std::string>& parameters,
                      std::vector<std::string> results = {""}) {
  const std::map<std::string, Type> types{{"int", Type::integer},
                                          {"bool", Type::boolean},
                                          {"str", Type::text},
                                          {"dtype", Type::dtype},
                                          {"real", Type::floating}};
  Description op{.name = "lib::" + name,
                 .family = base_name("lib::" + name),
                 .variants = {{.name = "lib::" + name}},
                 .result_names = std::move(results)};
  for (const std::string& text : parameters) {
    const size_t space = text.find(' ');
    const std::string type = space == std::string::npos ? "" : text.substr(0, space);
    const auto known = types.find(type.substr(0, type.find_first_of("[?")));
    const bool is_written = text.starts_with('!');
    if (is_written) op.variants[0].written.push_back(op.signature.size());
    op.signature.push_back({.name = text.substr(is_written ? 1 : space + 1),
                            .type = known != types.end() ? known->second : Type::tensor,
                            .optional = type.ends_with('?'),
                            .is_list = type.ends_with("[]")});
    op.variants[0].slots.push_back(
        {.parameter = op.signature.size() - 1, .name = op.signature.back().name});
  }
  return op;
}

// A case of `op` with these tensors in order, and 7 for every number.
Case drawn_case(const Description& op, std::vector<Tensor> tensors) {
  Case input{.op = op.name, .tensors = std::move(tensors)};
  size_t next = 0;
  for (const Parameter& parameter : op.signature) {
    Item item = Number(int64_t{7});
    if (parameter.type == Type::boolean) item = Number(false);
    if (parameter.type == Type::dtype || parameter.type == Type::text) item = "int8";
    if (parameter.type == Type::tensor)
      item = next < input.tensors.size() ? Item(TensorId{next++}) : Item();
    input.arguments.push_back({parameter.name, parameter.is_list, {item}});
  }
  return input;
}

const Argument& argument(const Case& input, const std::string& name) {
  return *std::ranges::find(input.arguments, name, &Argument::name);
}

const Tensor& tensor(const Case& input, const std::string& name, size_t item = 0) {
  return input.tensors.at(std::get<TensorId>(argument(input, name).items.at(item)).index);
}

Dims integers(const Case& input, const std::string& name) {
  Dims values;
  for (const Item& item : argument(input, name).items)
    values.push_back(as_integer(std::get<Number>(item)));
  return values;
}

// lib::pool takes a [2, 4] tensor, and returns [2, 2] values and their indices.
class ChainTest : public testing::Test {
 protected:
  ChainTest() {
    produced.input = &input;
    produced.results = {{.values = array_of({2, 2}, {2, 4, 6, 8}, DType::float64), .returned = 0},
                        {.values = array_of({2, 2}, {1, 3, 1, 3}, DType::int64), .returned = 1}};
  }

  std::vector<std::string> apply(const std::string& text, bool binding = true) {
    Rules rules;
    if (!text.empty())
      rules.read(text, "rules.toml", binding ? Rules::Author::user : Rules::Author::opfuzz);
    std::vector<std::string> names;
    std::ranges::transform(operators, std::back_inserter(names), &Description::name);
    Resolver resolver(names);
    rules.apply(resolver, operators);
    return resolver.finish();
  }

  const Description& add(Description consumer, const std::string& lines = "") {
    const std::string head = cat("[[chain]]\noperators = ", quote(consumer.name), "\n");
    operators.push_back(std::move(consumer));
    apply(lines.empty() ? "" : cat(head, "from = \"lib::pool\"\n", lines));
    return operators.back();
  }

  std::optional<Case> followed(const Description& op, std::vector<Tensor> drawn) {
    Case consumer = drawn_case(op, std::move(drawn));
    const Case before = consumer;
    if (follow(*op.inputs.chains.at(0), produced, consumer)) return consumer;
    EXPECT_EQ(consumer, before);
    return std::nullopt;
  }

  testing::AssertionResult is_mistake(const std::string& lines, const std::string& words) {
    operators.resize(1);
    const Description op = described("use", {"a", "int n", "int[] sizes", "Tensor[] all"});
    return is_refused([&] { add(op, lines); }, "rules.toml:4: ", words);
  }

  std::vector<Description> operators{described("pool", {"input", "int window"}, {"", ""})};
  Case input = drawn_case(operators[0], {ramp({2, 4}, DType::float64)});
  Call produced;
  const Tensor small = ramp({3});
};

TEST_F(ChainTest, ABackwardOperatorNeedsNoTable) {
  input.arguments[1] = integer_argument("window", 2);
  const Description& op =
      add(described("_pool_backward", {"grad_output", "self", "argmax", "int window",
                                       "int[] input_sizes", "dtype input_dtype", "int other"}));
  EXPECT_FALSE(op.inputs.binding);
  EXPECT_EQ(op.inputs.chains.at(0)->producer, "lib::pool");
  const Case got = followed(op, {small, small, small}).value();
  EXPECT_EQ(tensor(got, "grad_output").shape, (Dims{2, 2}));
  EXPECT_EQ(tensor(got, "grad_output").dtype, DType::float64);
  EXPECT_EQ(reals(tensor(got, "grad_output").elements()), (std::vector<double>{1, 2, 3, 4}));
  EXPECT_EQ(tensor(got, "self"), input.tensors[0]);
  EXPECT_EQ(tensor(got, "argmax"), literal_tensor(produced.results[1].values));
  EXPECT_EQ(integers(got, "window"), Dims{2});
  EXPECT_EQ(integers(got, "input_sizes"), (Dims{2, 4}));
  EXPECT_EQ(*argument(got, "input_dtype").get<std::string>(), "float64");
  EXPECT_EQ(integers(got, "other"), Dims{7});
  EXPECT_EQ(got.tensors.size(), 3);
}

TEST_F(ChainTest, NamesMakeNoChainThatLeavesATensorUnexplained) {
  EXPECT_TRUE(add(described("pool_backward", {"grad", "a", "b", "c"})).inputs.chains.empty());
  EXPECT_TRUE(add(described("other_backward", {"grad", "input"})).inputs.chains.empty());
}

TEST_F(ChainTest, AnOperatorThatOnlyWritesGivesWhatItWrote) {
  operators[0] = described("pool", {"!out", "input"}, {});
  input = drawn_case(operators[0], {ramp({2}), ramp({5})});
  produced.results = {{.values = array_of({2}, {8, 9}, DType::float32), .operand = 0}};
  const Description& op = add(described("pool_backward", {"!grad_input", "grad_out", "out"}, {}));
  const Case got = followed(op, {small, small, small}).value();
  EXPECT_EQ(tensor(got, "grad_input").shape, Dims{5});
  EXPECT_EQ(tensor(got, "grad_out").shape, Dims{2});
  EXPECT_EQ(reals(tensor(got, "out").elements()), (std::vector<double>{8, 9}));
}

TEST_F(ChainTest, FourIntegersStandForTheShapeOfAnImage) {
  input.tensors[0] = ramp({2, 3, 4, 5});
  const Description& op = add(described(
      "pool_backward", {"grad", "int batch_size", "int channels", "int height", "int width"}));
  const Case got = followed(op, {small}).value();
  EXPECT_EQ(integers(got, "channels"), Dims{3});
  EXPECT_EQ(integers(got, "width"), Dims{5});
}

TEST_F(ChainTest, ATableSaysWhatNamesDoNot) {
  const Description& op =
      add(described("unpool", {"input", "rhs", "Tensor[] both", "int[] size", "int window",
                               "bool left", "str mode", "real eps", "Tensor? bias"}),
          R"(input = "result"
         rhs = "int32[*input.shape[-1:], _, 2]"
         both = ["results[1]", "like input"]
         size = "[1, input.shape[0], *result.shape]"
         window = "drawn"
         left = true
         mode = "sum"
         eps = 1e-3
         bias = "none")");
  EXPECT_TRUE(op.inputs.binding);
  input.arguments[1] = integer_argument("window", 2);
  const Case got = followed(op, {small, ramp({5, 6}), small, small}).value();
  EXPECT_EQ(reals(tensor(got, "input").elements()), (std::vector<double>{2, 4, 6, 8}));
  EXPECT_EQ(tensor(got, "rhs").shape, (Dims{4, 5, 2}));
  EXPECT_EQ(tensor(got, "rhs").dtype, DType::int32);
  EXPECT_EQ(tensor(got, "both", 0).dtype, DType::int64);
  EXPECT_EQ(tensor(got, "both", 1).shape, (Dims{2, 4}));
  EXPECT_EQ(integers(got, "size"), (Dims{1, 2, 2, 2}));
  EXPECT_EQ(integers(got, "window"), Dims{7});
  EXPECT_EQ(integers(got, "left"), Dims{1});
  EXPECT_EQ(*argument(got, "mode").get<std::string>(), "sum");
  EXPECT_EQ(as_real(*argument(got, "eps").get<Number>()), 1e-3);
  EXPECT_TRUE(argument(got, "bias").is_none());
  EXPECT_EQ(read_case(write_case(got), "case.toml").input, got);
}

TEST_F(ChainTest, ResultsKeepTheirValuesInTheOddLayoutsThatTheyBorrow) {
  const Description& op = add(described("pool_backward", {"grad", "indices"}));
  int odd = 0;
  for (int64_t step = 2; step < 22; ++step) {
    const Tensor model = relaid(small, {.step = step});
    const Case got = followed(op, {model, model}).value();
    EXPECT_EQ(got, followed(op, {model, model}));
    EXPECT_TRUE(tensor(got, "indices").elements().same_bytes(produced.results[1].values));
    odd += tensor(got, "indices").is_plain() ? 0 : 1;
  }
  EXPECT_GE(odd, 10);
}

TEST_F(ChainTest, AFreshTensorVariesEvenWhereTheDrawnOneIsEmpty) {
  produced.results[0].values = array_of({9}, std::vector<double>(9), DType::float32);
  const Case got = followed(add(described("pool_backward", {"grad"})), {ramp({0})}).value();
  const std::vector<double> values = reals(tensor(got, "grad").elements());
  EXPECT_LT(std::ranges::count(values, values.at(0)), 5);
}

TEST_F(ChainTest, IntegersHaveNoGradient) {
  const Description& op = add(described("pool_backward", {"grad"}));
  produced.results[0].values = array_of({2}, {1, 2}, DType::int32);
  EXPECT_FALSE(followed(op, {small}));
}

TEST_F(ChainTest, AnOptionalGradientStaysAbsent) {
  const Description& op = add(described("pool_backward", {"input", "Tensor? grad"}));
  EXPECT_TRUE(argument(followed(op, {small}).value(), "grad").is_none());
}

TEST_F(ChainTest, WhatACaseCannotHoldIsNotFollowed) {
  const Description& op = add(described("use", {"a"}), "a = \"results[1]\"");
  Case consumer = drawn_case(op, {small});
  EXPECT_FALSE(follow(*op.inputs.chains.at(0), produced, consumer, 3));
  for (const auto kind : {Result::Kind::opaque, Result::Kind::absent}) {
    produced.results[1].kind = kind;
    EXPECT_FALSE(followed(op, {small}));
  }
  produced.results[1].kind = Result::Kind::tensor;
  EXPECT_TRUE(followed(op, {small}));
  produced.status = Status::refused;
  EXPECT_FALSE(followed(op, {small}));
}

TEST_F(ChainTest, ShapesThatTheLinesDoNotFitAreNotFollowed) {
  const Description& op = add(described("use", {"a"}), R"(a = "input.dtype[input.shape[-2]]"
                                                          when = "input.shape[-1] = 4")");
  EXPECT_TRUE(followed(op, {small}));
  for (const Dims& shape : {Dims{}, Dims{4}, Dims{2, 3}}) {
    input.tensors[0] = ramp(shape);
    EXPECT_FALSE(followed(op, {small}));
  }
}

TEST_F(ChainTest, AUsersChainReplacesShippedOnesAndNotTheOtherWayRound) {
  const std::string table = "[[chain]]\noperators = 'lib::pool_backward'\nfrom = 'lib::pool'\n";
  EXPECT_EQ(add(described("pool_backward", {"grad"})).inputs.chains.size(), 1);
  apply(table + "grad = 'result'");
  apply(table + "grad = 'input'", false);
  ASSERT_EQ(operators[1].inputs.chains.size(), 1);
  EXPECT_EQ(operators[1].inputs.chains[0]->links.at(0).source.kind, ChainSource::Kind::result);
}

TEST_F(ChainTest, NamesAddNoChainToAUsersRules) {
  Description op = described("pool_backward", {"grad"});
  op.inputs.binding = true;
  EXPECT_TRUE(add(op).inputs.chains.empty());
}

TEST_F(ChainTest, MistakesGetTheirLineAndASuggestion) {
  EXPECT_TRUE(is_mistake("a = 'inptu'", "did you mean input?"));
  EXPECT_TRUE(is_mistake("size = 'input.shape'", "did you mean sizes?"));
  EXPECT_TRUE(is_mistake("a = 'results[2]'", "has no result 2"));
  EXPECT_TRUE(is_mistake("a = 'window'", "a is a tensor, but \"window\" is an integer"));
  EXPECT_TRUE(is_mistake("n = 'input.shape'", "is a list of integers"));
  EXPECT_TRUE(is_mistake("n = 'input[0]'", ".shape"));
  EXPECT_TRUE(is_mistake("n = [1]", "not a list"));
  EXPECT_TRUE(is_mistake("a = 'none'", "cannot be none"));
  EXPECT_TRUE(is_mistake("a = 'input.dtype[input.shape]'", "needs *"));
  EXPECT_TRUE(is_mistake("a = 'input.dtype[2, 3'", "at the end"));
  EXPECT_TRUE(is_mistake("sizes = 'input.size'", "expected shape or dtype"));
  EXPECT_TRUE(is_mistake("all = ['window']", "an item of all is a tensor"));
  EXPECT_TRUE(is_mistake("when = 'window'", "expected \"=\""));
  EXPECT_TRUE(is_mistake("'a|a' = 'input'", "twice"));
  EXPECT_TRUE(is_mistake(cat("sizes = '", std::string(100'000, '['), "'"), "too long"));
}

TEST_F(ChainTest, AMissingOperatorStopsOnlyAUsersTable) {
  const std::string table = "[[chain]]\noperators = 'lib::pool'\nfrom = 'lib::poll'";
  EXPECT_TRUE(is_refused([&] { apply(table); }, "rules.toml:3: ", "did you mean lib::pool?"));
  EXPECT_EQ(apply(table, false).size(), 1);
  EXPECT_TRUE(is_refused([&] { apply("[[chain]]\noperators = 'a'"); }, "rules.toml:1: ", "from"));
}

}  // namespace
}  // namespace opfuzz
