// A repro as it is written, line by line.
#pragma once

#include "ops/torch/python_call.h"
#include "ops/torch/python_repro.h"

namespace opfuzz::python {

// A tolerance with one digit, between what is allowed and what was seen.
std::string tolerance(double allowed, double seen);

class Script {
 public:
  // Starts with the lines that load the libraries and set the threads.
  explicit Script(const ReproRequest& asked);

  void add(const std::string& line) { lines_.push_back(indent_ + line); }
  // These lines go into the snippet too.
  void show(const Lines& lines);
  // Starts a block.
  void open(const std::string& line);
  void close() { indent_.resize(indent_.size() - 4); }
  void close_all() { indent_.clear(); }
  // The line goes before PyTorch is imported.
  void set_environment(const std::string& line);
  // The errors by which an operator refuses. One that is written in Python may raise any.
  std::string_view refusals() const {
    return request.prelude ? "Exception" : "RuntimeError, IndexError, ValueError, TypeError";
  }
  // Starts a block in which these errors end the program as fixed.
  void allow_refusal(std::string_view errors);
  // Starts the block that handles a refusal, or a failed allocation too, as `error`.
  void catch_refusal(bool or_allocation = false);

  // Gives the variable that holds what the call returns.
  std::string make_call(const CallWriter& writer, std::string_view kept_as = {});
  // Gives an expression for the result at fault.
  std::string call_for_result(const CallWriter& writer, const Call& call, std::string_view name);

  // `report` holds the arguments of `print` that follow the word FAULT.
  void fault(const std::string& report);
  void fault_if(const std::string& condition, const std::string& report);
  void check_equal(const std::string& got, const std::string& expected);
  // After `except ... as error`: whether that is the internal assertion which the call failed.
  std::string is_assertion() const;
  // Both are tensors like `values`, which may differ by what the failure allows.
  void check_values(const std::string& got, const std::string& expected, const Array& values);

  Repro finished() const;

  const ReproRequest& request;
  const Failure& failure;
  Names names;
  std::set<std::string> imports;  // modules beside torch
  std::string subject_name;       // becomes Repro::result_name

 private:
  std::string environment_;
  Lines lines_;
  Lines snippet_;
  std::string indent_;
};

// Each writes the body for the symptoms of one property, in the file of its name.
void write_reference(Script& script);
void write_lanes(Script& script);
void write_meta(Script& script);
void write_guise(Script& script);
void write_gradient(Script& script);
void write_distribution(Script& script);

}  // namespace opfuzz::python
