#include "ops/rules/trait_tables.h"

#include <algorithm>

namespace opfuzz {
namespace {

template <class T>
using Named = std::pair<std::string_view, T>;

constexpr auto kRoles = std::to_array<Named<Role>>({{"dimension", Role::dimension},
                                                    {"positive", Role::positive},
                                                    {"padding", Role::padding},
                                                    {"shape", Role::shape},
                                                    {"index", Role::index},
                                                    {"mask", Role::mask},
                                                    {"promise", Role::promise}});

constexpr auto kExceptionKinds = std::to_array<Named<std::string_view Traits::*>>(
    {{"left_out", nullptr},
     {"unspecified_values", &Traits::unspecified_values},
     {"layout_is_meaning", &Traits::layout_is_meaning},
     {"duplicate_indices", &Traits::duplicate_indices},
     {"not_unique", &Traits::not_unique},
     {"auxiliary_results", &Traits::auxiliary_results},
     {"finite_only", &Traits::finite_only},
     {"may_alias", &Traits::may_alias},
     {"may_mutate", &Traits::may_mutate}});

constexpr auto kWaivable = std::to_array<std::string_view>(
    {"variants", "broadcast", "layout", "memory", "crash", "lanes", "precision", "reference",
     "gradient", "meta", "distribution", "device", "wrapper", "compile",
     "out"});  // the last is no property: it spares the out= forms under all of them

[[noreturn]] void fail_as_none_of(const std::vector<std::string>& words, const Word& word) {
  word.place.fail(
      cat(quote(word.text), " is none of ", join(words, ", "), suggestion(word.text, words)));
}

template <class T, size_t N>
T look_up(const std::array<Named<T>, N>& table, const Word& word) {
  std::vector<std::string> words;
  for (const auto& [name, value] : table) {
    if (name == word.text) return value;
    words.emplace_back(name);
  }
  fail_as_none_of(words, word);
}

bool takes_words(const Parameter& parameter) {
  return parameter.type == Type::text && !parameter.closed_words;
}

void give_words(Targets& targets, const Line& entry) {
  const size_t dot = entry.key.rfind('.');
  const Line operators{.items = {{entry.key.substr(0, dot), entry.place}}};
  const Line argument{entry.key.substr(dot + 1), entry.place};
  bool is_taken = false;
  bool is_string = false;
  for (const Target& target : targets.select(operators, {&argument, 1})) {
    const std::string* name = target.parameter_name(argument.key);
    if (name == nullptr) continue;
    is_taken = true;
    Parameter& parameter = *std::ranges::find(target.op->signature, *name, &Parameter::name);
    if (!takes_words(parameter)) continue;
    is_string = true;
    parameter.words = entry.texts();
  }
  if (is_taken && !is_string)
    targets.resolver().complain(entry.place, cat(argument.key, " is not a string argument"));
}

}  // namespace

ExceptionTable::ExceptionTable(const TableReader& file, const toml::table& table) {
  file.allow_only(table, {"operators", "waive", "kind", "reason"});
  operators_ = file.words(table, "operators");
  if (const toml::node* kind = table.get("kind")) {
    trait_ = look_up(kExceptionKinds, {file.text(*kind, "kind"), file.place_of(*kind)});
    leaves_out_ = trait_ == nullptr;
  }
  if (table.contains("waive") || !table.contains("kind")) {
    for (const Word& property : file.words(table, "waive").items) {
      if (std::ranges::count(kWaivable, property.text) == 0)
        fail_as_none_of({kWaivable.begin(), kWaivable.end()}, property);
      waived_.push_back(property.text);
    }
  }
  const toml::node& reason = file.require(table, "reason");
  reason_ = one_line(file.text(reason, "reason"));
  if (reason_.find_first_not_of(' ') == std::string::npos)
    file.fail(reason, "reason must not be empty");
}

void ExceptionTable::apply(Targets& targets, std::vector<LeftOut>& left_out) const {
  for (const Target& target : targets.select(operators_)) {
    Traits& traits = target.op->traits;
    if (trait_ != nullptr) traits.*trait_ = reason_;
    for (const std::string& property : waived_) traits.waivers[property] = reason_;
    if (!leaves_out_) continue;
    targets.leave_out(*target.op);
    left_out.push_back({target.op->name, reason_});
  }
}

BroadcastTable::BroadcastTable(const TableReader& file, const toml::table& table) {
  file.allow_only(table, {"operators", "arguments", "core"});
  operators_ = file.words(table, "operators");
  for (const Word& name : file.words(table, "arguments").items)
    arguments_.push_back({name.text, name.place});
  if (const toml::node* core = table.get("core")) core_ = file.integer(*core, "core", 0, 6);
}

void BroadcastTable::apply(Targets& targets) const {
  for (const Target& target : targets.select(operators_, arguments_)) {
    Description& op = *target.op;
    Broadcasting& broadcasting = op.traits.broadcasting.emplace(Broadcasting{{}, core_});
    for (size_t i = 0; i < op.signature.size(); ++i) {
      const auto names_it = [&](const Line& line) {
        return target.parameter_name(line.key) == &op.signature[i].name;
      };
      if (std::ranges::any_of(arguments_, names_it)) broadcasting.parameters.push_back(i);
    }
  }
}

void ArgumentTables::read(const TableReader& file) {
  for (const Line& entry : file.entries("roles")) {
    const Role role = look_up(kRoles, {entry.key, entry.place});
    for (const Word& argument : entry.items) roles_[argument.text] = role;
    general_entries_.push_back(entry.place);
  }
  for (const Line& entry : file.entries("words")) {
    if (entry.key.find('.') != std::string::npos) {
      words_of_operators_.push_back(entry);
      continue;
    }
    words_[entry.key] = entry.texts();
    general_entries_.push_back(entry.place);
  }
}

void ArgumentTables::apply(Targets& targets, std::span<Description> operators) const {
  for (const Place& place : general_entries_) targets.resolver().note_use(place);
  for (Description& op : operators) {
    for (Parameter& parameter : op.signature) {
      if (const auto role = roles_.find(parameter.name); role != roles_.end()) {
        // Some names are a tensor in one operator and a number in another.
        const bool for_tensors = role->second == Role::index || role->second == Role::mask;
        if (for_tensors == (parameter.type == Type::tensor)) parameter.role = role->second;
      }
      if (!takes_words(parameter)) continue;
      if (const auto words = words_.find(parameter.name); words != words_.end())
        parameter.words = words->second;
    }
  }
  for (const Line& entry : words_of_operators_) give_words(targets, entry);
}

}  // namespace opfuzz
