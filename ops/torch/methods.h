// Calls through at::Tensor's own methods, which do not take a boxed stack by themselves.
#pragma once

#include <string>
#include <vector>

namespace c10 {
struct IValue;
}

namespace opfuzz {

class Method {
 public:
  using Stack = std::vector<c10::IValue>;
  using Function = void (*)();
  using Adapter = void (*)(Function, Stack&);

  Method(Function function, Adapter adapter) : function_(function), adapter_(adapter) {}

  // Replaces the schema's arguments on `stack` with the results.
  void call(Stack& stack) const { adapter_(function_, stack); }

 private:
  Function function_;
  Adapter adapter_;  // one for each signature, not for each method, to keep the build short
};

// The method for a schema such as "aten::add.Tensor", or null.
const Method* find_method(const std::string& schema_name);

}  // namespace opfuzz
