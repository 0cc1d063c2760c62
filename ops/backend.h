// A source of operators.
#pragma once

#include <functional>

#include "ops/overload.h"

namespace opfuzz {

class Rules;

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // The catalog calls these once. It pairs the overloads of all back ends into operators together,
  // so that one rule file can name them all. Both throw InputError.
  virtual std::vector<Overload> declare(Rules& rules) = 0;
  virtual std::unique_ptr<Operator> make(Description description) const = 0;

  // Loads what `device` needs, but does not touch it: that must wait until after the fork.
  virtual void load_device_support(const std::string& device) = 0;
  // Why `device` cannot be used, if it cannot. Call it in a child process only.
  virtual std::optional<std::string> device_error(const std::string& device) const = 0;

  // Does now what each worker would otherwise do on its first call. It runs no kernel.
  virtual void warm_up() {}
  // Runs `work`, and shows `see` each call of an operator that starts meanwhile, those inside other
  // operators too. The case names a variant, and has that variant's own arguments.
  virtual void watch_calls(const std::function<void()>& work,
                           const std::function<void(const Case&)>& /*see*/) const {
    work();
  }

  std::map<std::string, std::string> versions;
  std::map<std::string, std::vector<std::string>> code;  // shared objects, by namespace
  std::vector<std::string> loaded;                       // the namespaces that the user asked for
};

}  // namespace opfuzz
