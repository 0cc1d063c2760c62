// Writes the lines of Python that take the derivatives which one call asked for.
#pragma once

#include "ops/differentiation.h"
#include "ops/torch/python_script.h"

namespace opfuzz::python {

class DerivativeWriter {
 public:
  // Shows the lines that define the call's operands and seeds.
  DerivativeWriter(Script& script, const Call& call);

  // The variables that the last pass differentiates by, in the order of its inputs.
  const Lines& inputs() const { return inputs_; }
  std::string plain_call() const { return writer_.expression(); }
  const std::string& last_seed(size_t index) const { return seeds_.back()[index]; }

  // Shows `def f(...)`: the function that the last pass differentiates, which that pass then calls.
  // It returns the outputs that the pass needs, and `output`.
  void define_function(size_t output);
  // That function's `output`, with `argument` in place of `input`.
  std::string function_value(size_t output, size_t input, const std::string& argument) const;

  // Shows the last pass, and gives an expression for each of the `wanted` derivatives.
  Lines differentiate(const std::vector<size_t>& wanted);
  // The same for one, whose expression may run the pass: it goes into the next line, once.
  std::string derivative_for_one_use(size_t wanted);

 private:
  using Wanted = std::vector<size_t>;

  void add(const std::string& line) { lines_.push_back(indent_ + line); }
  void flush();
  // A lone expression takes the place of the variable that the last line has just assigned.
  Lines folded(Lines expressions);
  void define_seeds(const Pass& pass);
  std::vector<size_t> differentiated(const Pass& pass) const;
  Lines parameters() const;

  // Each gives expressions for the `wanted` outputs of the operator (level 0) or of a pass.
  Lines write(size_t level, const Wanted& wanted);
  Lines write_operator(const Wanted& wanted);
  Lines write_reverse(size_t level, const Wanted& wanted);
  Lines write_forward(size_t level, const Wanted& wanted);
  std::string write_roots(const Pass& pass, size_t level);
  std::string result(size_t index, const std::string& returned) const;
  const Pass& pass_at(size_t level) const { return level == 1 ? request_.first : request_.second; }

  Script& script_;
  const Call& call_;
  const Differentiation& request_;
  CallWriter writer_;
  size_t levels_;
  Lines inputs_;
  std::vector<Lines> seeds_;  // for each pass
  std::string function_;
  Wanted returned_;  // by `function_`
  Lines lines_;
  std::string indent_;
};

}  // namespace opfuzz::python
