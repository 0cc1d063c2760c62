// An operator that needs no framework, with functional, in-place and out= variants. It is correct
// until a test gives it a kernel that tells the calls apart, or tampers with a call.
#pragma once

#include "ops/operator.h"
#include "tests/unit/support/cases.h"

namespace opfuzz {

using Arrays = std::vector<Array>;
// From the inputs' values to the results; to none, if it refuses.
using Kernel = std::function<Arrays(const Arrays&, const Call&)>;

class FakeOperator : public Operator {
 public:
  FakeOperator(size_t tensors, Kernel kernel, const Traits& its_traits = {},
               const std::vector<Form>& forms = {Form::functional, Form::inplace, Form::out});

  // "held", "rejected", "failed: SYMPTOM" or "skipped: REASON".
  std::string verdict(const std::string& property, const Case& input) const;

  void perform(Call& call) const override;
  bool has_kernel(const std::string& /*device*/) const override { return true; }
  Repro repro(const Failure& /*failure*/, const std::string& /*title*/,
              const Limits& /*limits*/) const override {
    return {};
  }

  // Runs after each call.
  std::function<void(Call&)> tamper;
  bool refuses_unsafe_casts = true;

 private:
  Kernel kernel_;
};

// `function` of each element of the first input, in its dtype.
Array mapped(const Array& values, const std::function<double(double)>& function);
Array array_of(const Dims& shape, const std::vector<double>& values, DType dtype);

inline bool is_form(const Call& call, Form form) { return call.variant->form == form; }
inline const View& view_of(const Call& call, size_t operand) {
  return call.operands[operand].image->view();
}

}  // namespace opfuzz
