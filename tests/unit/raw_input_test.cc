// libFuzzer inputs, whose first bytes choose the operator.
#include "fuzz/engine/raw_input.h"

#include <deque>

#include "tests/unit/support/fake_operator.h"
#include "tests/unit/support/for_all.h"

namespace opfuzz {
namespace {

class RawInput : public testing::Test {
 protected:
  RawInput() {
    for (int i = 0; i < 20; ++i) {
      FakeOperator& op = owned_.emplace_back(2, Kernel());
      op.name = cat("test::op", i);
      operators.push_back(&op);
    }
  }

  std::vector<const Operator*> operators;

 private:
  std::deque<FakeOperator> owned_;
};

TEST_F(RawInput, GivesBackItsOperatorAndItsCase) {
  for_all_bytes([&](const ChoiceBytes& choices) {
    const Operator& op = *operators[choices.size() % operators.size()];
    const ChoiceBytes input = encode_raw_input(op.name, choices);
    EXPECT_EQ(operator_of(input, operators).name, op.name);
    EXPECT_EQ(decode_raw_input(input, op, {}),
              Generator(op.name, op.signature, {}).generate(choices));
  });
}

TEST_F(RawInput, MayBeShorterThanItsHead) {
  for (size_t length = 0; length <= kOperatorBytes; ++length) {
    const ChoiceBytes input(length, 0xff);
    const Operator& op = operator_of(input, operators);
    EXPECT_EQ(decode_raw_input(input, op, {}), Generator(op.name, op.signature, {}).generate({}));
  }
}

TEST_F(RawInput, ANewOperatorMovesNoInputToAnOldOne) {
  for_all_bytes([&](const ChoiceBytes& input) {
    const Operator* before = &operator_of(input, std::span(operators).subspan(1));
    const Operator* after = &operator_of(input, operators);
    EXPECT_TRUE(after == before || after == operators[0]);
  });
}

}  // namespace
}  // namespace opfuzz
