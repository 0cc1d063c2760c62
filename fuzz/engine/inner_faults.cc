#include "fuzz/engine/inner_faults.h"

#include <algorithm>
#include <set>

#include "fuzz/engine/message.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr size_t kMostCalls = 32;
// Each is a compilation.
constexpr size_t kMostCompiledCalls = 3;

// Views and allocations are everywhere, and hardly ever to blame.
bool may_be_blamed(const Operator& op) {
  const bool is_view =
      op.variants[0].written.empty() && std::ranges::any_of(op.signature, &Parameter::viewed);
  return !is_view && op.traits.unspecified_values.empty() && op.traits.layout_is_meaning.empty();
}

std::pair<const Operator*, const Variant*> find_variant(const Catalog& catalog,
                                                        const std::string& name) {
  if (const Operator* op = catalog.find(name)) return {op, op->variants.data()};
  const std::string family = base_name(name);
  for (const Operator* op : catalog.operators()) {
    if (op->family != family) continue;
    const auto variant = std::ranges::find(op->variants, name, &Variant::name);
    if (variant != op->variants.end()) return {op, &*variant};
  }
  return {};
}

// The case of `op` that makes `call` of its variant, with the settings of `outer`.
Case case_for(const Operator& op, const Variant& variant, const Case& call, const Case& outer) {
  Case input = outer;
  input.op = op.name;
  input.tensors = call.tensors;
  input.destination = {};
  input.arguments.clear();
  for (const Parameter& parameter : op.signature)
    input.arguments.push_back(
        parameter.default_value.value_or(Argument{parameter.name, false, {None()}}));
  for (size_t i = 0; i < std::min(variant.slots.size(), call.arguments.size()); ++i) {
    const Argument& argument = call.arguments[i];
    if (variant.slots[i].source == Slot::Source::argument) {
      Argument& own = input.arguments[variant.slots[i].parameter];
      own = {own.name, argument.is_list, argument.items};
    } else if (const auto* out = argument.get<TensorId>();
               out && input.destination == Destination()) {
      input.destination.layout = layout_of(call.tensors[out->index]);
    }
  }
  tidy(input);
  return input;
}

// Differences and second opinions repeat a call with other values.
std::string without_values(const Case& input) {
  return input.op +
         join(input.tensors, "",
              [](const Tensor& tensor) {
                return cat(info(tensor.dtype).name, to_text(tensor.shape), to_text(tensor.strides));
              }) +
         (input.destination == Destination() ? "" : "out");
}

// As case files. The child sends each before it is made, since it may be the last.
std::vector<std::string> inner_cases(Examination& examination, const Catalog& catalog,
                                     const Finding& finding, size_t most) {
  Lane& lane = examination.lane;
  const Operator& op = examination.op;
  examination.run(patience_for(lane.limits(), finding.input.device), [&] {
    Workspace workspace(lane.limits());
    bool is_wanted = false;
    workspace.before_call = [&](const Call& call) {
      is_wanted = call.input->guise == nullptr &&
                  (call.variant->index == 0 || call.variant->identity == finding.key.variant);
      lane.announce(call);
    };
    std::set<std::string> seen;
    std::vector<std::string> cases;
    const auto see = [&](const Case& call) {
      if (!is_wanted || call.tensors.empty() || cases.size() == most) return;
      const auto [inner, variant] = find_variant(catalog, call.op);
      if (inner == nullptr || !may_be_blamed(*inner)) return;
      // An in-place form with no Meta kernel is given one that checks nothing.
      const bool may_be_stub = finding.symptom == Symptom::meta_accepts &&
                               variant->form == Form::inplace && variant->index > 0;
      if (inner->family == op.family && !may_be_stub) return;
      const Case input = case_for(*inner, *variant, call, finding.input);
      if (!seen.insert(without_values(input)).second) return;
      cases.push_back(write_case(input));
      lane.set_message(pack(cases));
    };
    Trial trial(op, finding.input, workspace);
    const auto check = [&] {
      trial.plain();
      if (most == kMostCalls) check_all(trial, examination.properties);
    };
    catalog.backend_of(op).watch_calls(check, see);
  });
  return unpack(lane.message());
}

bool is_alike(Symptom a, Symptom b) {
  return info(a).kind == info(b).kind || (may_be_overrun(a) && may_be_overrun(b));
}

}  // namespace

std::vector<std::string> inner_faults(Examination& examination, const Catalog& catalog,
                                      const Finding& finding) {
  if (finding.symptom == Symptom::hang || finding.symptom == Symptom::runaway) return {};
  const bool is_dear = finding.property == "compile";
  const std::vector<std::string> cases =
      inner_cases(examination, catalog, finding, is_dear ? kMostCompiledCalls : kMostCalls);
  if (cases.empty()) return {};
  const auto procedure = [&](Prober& prober) {
    std::vector<std::string> families;
    for (const std::string& text : cases) {
      try {
        const CaseFile file = read_case(text, "an inner call");
        const Operator* op = catalog.find(file.input.op);
        if (op == nullptr || std::ranges::count(families, op->family) > 0) continue;
        const Answer answer = prober.ask(*op, bind_arguments(file, op->signature), false);
        const auto fails_alike = [&](Sighting s) { return is_alike(s.symptom, finding.symptom); };
        if (std::ranges::any_of(answer.sightings, fails_alike)) families.push_back(op->family);
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): no case can hold that call
      }
    }
    return pack(families);
  };
  examination.most_timeouts = 1;
  return unpack(Prober::run(examination, finding.input.device, false, procedure).value_or(""));
}

}  // namespace opfuzz
