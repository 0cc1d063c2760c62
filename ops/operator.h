// What the properties see of an operator. They never name a back end.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "generators/signature.h"
#include "ops/guise.h"
#include "ops/layouts.h"

namespace opfuzz {

// Arguments that broadcast against each other, in all but their last `core` dimensions.
struct Broadcasting {
  std::vector<size_t> parameters;
  size_t core = 0;
};

struct Law;
struct Reference;

struct Traits {
  bool elementwise = false;
  bool changes_view = false;       // its in-place form changes the shape or strides of `self`
  bool third_party = false;        // the framework's stricter conventions are only advice to it
  bool random = false;             // it is declared to draw random numbers
  bool differentiable = false;     // its back end can be asked for derivatives
  bool takes_guises = false;       // in a Python process
  Layouts layouts = Layouts::any;  // it is given the nearest of these in place of any other
  std::optional<Broadcasting> broadcasting;
  std::shared_ptr<Reference> reference;  // an independent definition
  std::shared_ptr<const Law> law;        // of its random results

  // Exceptions. Each is the reason that its skips are counted under, and empty where it does not
  // apply.
  std::string_view unspecified_values;
  std::string_view layout_is_meaning;
  std::string_view duplicate_indices;
  std::string_view not_unique;
  std::string_view auxiliary_results;  // all but the first
  std::string_view finite_only;
  std::string_view may_alias;
  std::string_view may_mutate;
  std::map<std::string, std::string_view, std::less<>> waivers;  // reasons, by property
};

class Rule;
struct Chain;

// What is written down about an operator's valid inputs.
struct InputRules {
  std::vector<std::shared_ptr<const Rule>> rules;  // alternatives
  // A user's rules are the operator's contract, so no other input is tried on it. Shipped ones only
  // add to what the types give.
  bool binding = false;
  bool must_refuse_others = false;  // inputs that break every rule are tried, and must be refused
  std::vector<std::shared_ptr<const Chain>> chains;
};

struct Description {
  std::string name;    // "aten::add.Tensor"
  std::string family;  // "aten::add": the main name, which an alias's findings go under too
  std::string schema;
  Signature signature;
  std::vector<Variant> variants;  // the first makes the plain call
  Traits traits;
  InputRules inputs;
  std::vector<std::string> result_names;  // as the schema gives them; empty where it gives none
};

class Operator : public Description {
 public:
  explicit Operator(Description description) : Description(std::move(description)) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  // Makes the call and fills in its outcome. A refusal is an outcome, not an exception.
  virtual void perform(Call& call) const = 0;
  // The same, but on a device the values of the results and the operands' memory may be left under
  // way until `collect`. The status, and the results' shapes and dtypes, are there at once.
  virtual void launch(Call& call) const { perform(call); }
  // Waits for all launched calls. If the device has failed for good, this gives the first of them
  // that did not complete, and the process must end.
  virtual const Call* collect() const { return nullptr; }
  virtual bool has_kernel(const std::string& device) const = 0;
  // Devices such as "cpu-avx2", on which it may run other code than on "cpu".
  virtual std::span<const std::string> kernel_sets() const { return {}; }
  // It has none outside a Python process.
  virtual std::span<const Guise> guises() const { return {}; }
  const Guise* find_guise(Guise::Kind kind) const;
  // `title` heads the program.
  virtual Repro repro(const Failure& failure, const std::string& title,
                      const Limits& limits) const = 0;
};

struct LeftOut {
  std::string name;
  std::string reason;
};

// "aten::add" for "aten::add_.Tensor", and "aten::__and__" for "aten::__iand__.Scalar".
std::string base_name(std::string_view name);
// "aten" for "aten::add.Tensor".
inline std::string_view namespace_of(std::string_view name) {
  return name.substr(0, name.find("::"));
}

}  // namespace opfuzz
