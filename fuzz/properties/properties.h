// The properties. Each is one function, in the file of its name.
#pragma once

#include <bitset>

#include "fuzz/properties/trial.h"

namespace opfuzz {

// Each is called only on a case whose plain call returned, except where its row below says so.
Verdict check_crash(Trial& trial);
Verdict check_layout(Trial& trial);
Verdict check_broadcast(Trial& trial);
Verdict check_variants(Trial& trial);
Verdict check_memory(Trial& trial);
Verdict check_reference(Trial& trial);
Verdict check_precision(Trial& trial);
Verdict check_lanes(Trial& trial);
Verdict check_gradient(Trial& trial);
Verdict check_meta(Trial& trial);
Verdict check_distribution(Trial& trial);
Verdict check_device(Trial& trial);
Verdict check_wrapper(Trial& trial);
Verdict check_compile(Trial& trial);

Verdict check_refusal_does_not_crash(Trial& trial);
Verdict check_variants_refuse_alike(Trial& trial);
Verdict check_meta_refuses_alike(Trial& trial);

// Why the property can never check the operator; empty if it can.
std::string_view layout_obstacle(const Operator& op);
std::string_view broadcast_obstacle(const Operator& op);
std::string_view variants_obstacle(const Operator& op);
std::string_view reference_obstacle(const Operator& op);
std::string_view precision_obstacle(const Operator& op);
std::string_view lanes_obstacle(const Operator& op);
std::string_view gradient_obstacle(const Operator& op);
std::string_view meta_obstacle(const Operator& op);
std::string_view distribution_obstacle(const Operator& op);
std::string_view device_obstacle(const Operator& op);
std::string_view wrapper_obstacle(const Operator& op);
std::string_view compile_obstacle(const Operator& op);

// Whether `memory` makes the variant's call a second time.
bool is_repeated(const Operator& op, const Variant& variant);

struct Property {
  std::string_view name;
  Verdict (*check)(Trial&);
  Verdict (*check_rejected)(Trial&) = nullptr;  // for a case whose plain call refused
  std::string_view (*obstacle)(const Operator&) = nullptr;
  // Of a timed run, beside the 1 that goes to making cases and to the properties with no share.
  // Those have their calls in common, and check every case.
  double share = 0;
  double own_share = share;  // for an operator outside ATen
  // One check takes about so long, where that is far more than an operator may get in all.
  double cost_seconds = 0;

  // The reason that a user gave for turning it off, if one did.
  std::string_view waiver_for(const Operator& op) const {
    const auto found = op.traits.waivers.find(name);
    return found != op.traits.waivers.end() ? found->second : "";
  }
  std::string_view obstacle_for(const Operator& op) const {
    const std::string_view waiver = waiver_for(op);
    return waiver.empty() && obstacle != nullptr ? obstacle(op) : waiver;
  }
};

// Where several properties show one symptom, the first of them is the finding's.
inline constexpr auto kProperties = std::to_array<Property>({
    {"crash", check_crash, check_refusal_does_not_crash},
    {"layout", check_layout, nullptr, layout_obstacle},
    {"broadcast", check_broadcast, nullptr, broadcast_obstacle},
    {"variants", check_variants, check_variants_refuse_alike, variants_obstacle},
    {"memory", check_memory},
    {"reference", check_reference, nullptr, reference_obstacle, 0.75},
    {"precision", check_precision, nullptr, precision_obstacle, 0.5},
    {"lanes", check_lanes, nullptr, lanes_obstacle, 0.5},
    {"gradient", check_gradient, nullptr, gradient_obstacle, 1.5},
    {"meta", check_meta, check_meta_refuses_alike, meta_obstacle, 0.25, 0.75},
    {"distribution", check_distribution, nullptr, distribution_obstacle, 3},
    {"device", check_device, nullptr, device_obstacle, 0.75},
    {"wrapper", check_wrapper, nullptr, wrapper_obstacle, 0.25, 0.75},
    {"compile", check_compile, nullptr, compile_obstacle, 0.25, 2, 0.3},
});
inline constexpr size_t kCrashProperty = 0;

using PropertySet = std::bitset<kProperties.size()>;

// No names mean all properties. Throws InputError, with a suggestion.
PropertySet parse_properties(const std::vector<std::string>& names);

// Those of `chosen` that it takes to look into a failure of `property`.
PropertySet needed_for(size_t property, PropertySet chosen);

// All but those that only a Python process has, which are slow.
PropertySet without_guises();

// Launches the calls that `chosen` are certain to ask for. They may judge after Operator::collect.
void launch_ahead(Trial& trial, PropertySet chosen);

inline constexpr std::string_view kOverdue = "the case had taken too long";

class Allowance;

// Only the entries of `chosen` mean anything. With no allowance, all of them are checked.
using PropertyVerdicts = std::array<Verdict, kProperties.size()>;
PropertyVerdicts check_all(Trial& trial, PropertySet chosen, Allowance* allowance = nullptr);

}  // namespace opfuzz
