// Writes the lines of Python that set up and make one call.
#pragma once

#include <functional>
#include <set>

#include "ops/operator.h"

namespace opfuzz::python {

using Lines = std::vector<std::string>;

// Hands out variable names, each once.
class Names {
 public:
  std::string fresh(std::string_view wanted);

 private:
  std::set<std::string> taken_{"torch", "ctypes",  "resource",   "signal",   "contextlib",
                               "print", "int",     "open",       "list",     "any",
                               "tuple", "complex", "repr",       "str",      "len",
                               "range", "getattr", "isinstance", "error",    "SystemExit",
                               "os",    "sys",     "subprocess", "tempfile", "types"};
};

class CallWriter {
 public:
  CallWriter(const Description& op, const Call& call, Names& names)
      : op_(op), call_(call), names_(names) {}

  // Each operand becomes a variable. One that is `guarded` is a view of a larger tensor, as it was
  // in the call, and `memory()` is the last of those.
  Lines define_operands(const std::function<bool(size_t)>& guarded = {});
  // Each operand becomes an expression, in terms of `other`'s variables where it can.
  void derive_operands(const CallWriter& other);
  // Each operand becomes the given expression.
  void set_operands(Lines expressions) { operands_ = std::move(expressions); }
  // Lines that give the call its threads and its seed.
  Lines settings() const;

  std::string expression() const;
  // The call as a function of its operands that are no repeats, in the case's guise.
  std::string function() const;
  const std::string& operand(size_t index) const { return operands_[index]; }
  const std::string& memory() const { return memory_; }
  // The result at `index`, where `returned` holds what the call returned.
  std::string result(size_t index, const std::string& returned) const;

 private:
  std::string operand_name(size_t index) const;
  std::string written_out(size_t index) const;
  std::string derived(size_t index, const CallWriter& other) const;
  std::string bare_expression() const;
  std::string spelt_expression() const;
  bool is_default(const Slot& slot) const;
  std::string slot_value(const Slot& slot, size_t& added) const;

  const Description& op_;
  const Call& call_;
  Names& names_;
  std::vector<std::string> operands_;
  std::string memory_;
};

}  // namespace opfuzz::python
