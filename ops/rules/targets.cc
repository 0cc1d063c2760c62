#include "ops/rules/targets.h"

#include <algorithm>

namespace opfuzz {
namespace {

bool takes(const Variant& variant, const std::string& name) {
  return std::ranges::count(variant.slots, name, &Slot::name) > 0;
}

std::string unknown_argument(const Line& operators, const std::vector<Target>& targets,
                             const std::string& key, std::vector<std::string> own_keys) {
  std::vector<std::string> names;
  for (const Target& target : targets) {
    for (const Slot& slot : target.named->slots) {
      if (std::ranges::count(names, slot.name) == 0) names.push_back(slot.name);
    }
  }
  own_keys.insert(own_keys.begin(), names.begin(), names.end());
  std::string hint = suggestion(key, own_keys);
  if (hint.empty() && !names.empty()) hint = "; the arguments are " + join(names, ", ");
  return cat(join(operators.texts(), ", "), operators.items.size() > 1 ? " have" : " has",
             " no argument ", quote(key), hint);
}

}  // namespace

const std::string* Target::parameter_name(std::string_view name) const {
  const auto slot = std::ranges::find(named->slots, name, &Slot::name);
  if (slot == named->slots.end() || slot->source != Slot::Source::argument) return nullptr;
  return &op->signature[slot->parameter].name;
}

Targets::Targets(Resolver& resolver, std::span<Description> operators) : resolver_(resolver) {
  by_variant_.reserve(2 * operators.size());
  for (Description& op : operators) {
    if (op.name != op.variants.at(0).name) {
      aliases_.emplace(op.variants[0].name, &op);
      continue;
    }
    for (const Variant& variant : op.variants) {
      if (!variant.method && variant.form != Form::overload)
        by_variant_.emplace(variant.name, Target{&op, &variant});
    }
  }
}

std::vector<Target> Targets::select(const Line& operators, std::span<const Line> lines,
                                    const std::vector<std::string>& own_keys) {
  const auto fit = [&](const Variant* variant) {
    const auto is_taken = [&](const Line& line) { return takes(*variant, line.key); };
    return std::pair(std::ranges::count_if(lines, is_taken), SIZE_MAX - variant->index);
  };
  std::map<Description*, const Variant*> chosen;
  for (const Word& word : operators.items) {
    for (const std::string& name : resolver_.resolve(word)) {
      for (auto [entry, end] = by_variant_.equal_range(name); entry != end; ++entry) {
        const auto& [op, variant] = entry->second;
        const Variant*& best = chosen[op];
        if (best == nullptr || fit(variant) > fit(best)) best = variant;
      }
    }
  }
  std::vector<Target> targets;
  for (const auto& [op, variant] : chosen) {
    targets.push_back({op, variant});
    for (auto [entry, end] = aliases_.equal_range(op->name); entry != end; ++entry)
      targets.push_back({entry->second, variant});
  }
  for (const Line& line : lines) {
    const auto has_it = [&](const Target& target) { return takes(*target.named, line.key); };
    if (!targets.empty() && std::ranges::none_of(targets, has_it))
      resolver_.complain(line.place, unknown_argument(operators, targets, line.key, own_keys));
  }
  std::erase_if(targets, [&](const Target& target) { return left_out_.contains(target.op); });
  return targets;
}

InputRules* inputs_to_extend(Description& op, const Place& place) {
  if (place.is_users && !op.inputs.binding) op.inputs = {.binding = true};
  return place.is_users == op.inputs.binding ? &op.inputs : nullptr;
}

}  // namespace opfuzz
