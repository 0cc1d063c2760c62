#include "ops/rules/rules.h"

#include <algorithm>

#include "generators/toml_file.h"

namespace opfuzz {
namespace {

struct ShippedFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto kShippedFiles = std::to_array<ShippedFile>({
#include "shipped_rules.inc"
});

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
     {"may_alias", &Traits::may_alias},
     {"may_mutate", &Traits::may_mutate}});

template <class T, size_t N>
T look_up(const std::array<Named<T>, N>& table, std::string_view word, const TomlFile& file,
          const toml::node& node) {
  std::vector<std::string> words;
  for (const auto& [name, value] : table) {
    if (name == word) return value;
    words.emplace_back(name);
  }
  file.fail(node, cat(quote(word), " is none of ", join(words, ", "), suggestion(word, words)));
}

std::string qualified(std::string_view name) {
  return name.find("::") == std::string_view::npos ? cat("aten::", name) : std::string(name);
}

std::vector<std::string> read_operators(const TomlFile& file, const toml::table& rule) {
  std::vector<std::string> names = file.texts(file.require(rule, "operators"), "operators");
  std::ranges::transform(names, names.begin(), qualified);
  return names;
}

template <class Visit>
void for_each_entry(const TomlFile& file, std::string_view section, Visit visit) {
  const toml::node* table = file.root().get(section);
  if (table == nullptr) return;
  for (const auto& [key, node] : file.table(*table, section))
    visit(key.str(), file.texts(node, key.str()), node);
}

template <class Visit>
void for_each_rule(const TomlFile& file, std::string_view section, Visit visit) {
  const toml::node* list = file.root().get(section);
  if (list == nullptr) return;
  for (const toml::node& rule : file.array(*list, section)) visit(file.table(rule, section));
}

}  // namespace

const Rules& Rules::shipped() {
  static const Rules rules = [] {
    Rules all;
    for (const ShippedFile& file : kShippedFiles) all.read(file.text, std::string(file.name));
    return all;
  }();
  return rules;
}

void Rules::read(std::string_view text, const std::string& name) {
  using Words = std::vector<std::string>;
  const TomlFile file(text, name);
  file.allow_only(file.root(), {"aliases", "roles", "words", "exception", "broadcast"});
  for_each_entry(file, "aliases",
                 [&](std::string_view main, const Words& aliases, const toml::node&) {
                   for (const std::string& alias : aliases)
                     aliases_[qualified(alias)] = qualified(main);
                 });
  for_each_entry(file, "roles",
                 [&](std::string_view role, const Words& arguments, const toml::node& node) {
                   for (const std::string& argument : arguments)
                     roles_[argument] = look_up(kRoles, role, file, node);
                 });
  for_each_entry(file, "words",
                 [&](std::string_view argument, const Words& words, const toml::node&) {
                   words_[std::string(argument)] = words;
                 });
  for_each_rule(file, "exception", [&](const toml::table& rule) {
    file.allow_only(rule, {"operators", "kind", "reason"});
    const toml::node& kind = file.require(rule, "kind");
    const auto trait = look_up(kExceptionKinds, file.text(kind, "kind"), file, kind);
    const toml::node& reason = file.require(rule, "reason");
    const std::string why = file.text(reason, "reason");
    if (why.empty()) file.fail(reason, "reason must not be empty");
    exceptions_.push_back({{read_operators(file, rule)}, trait, why});
  });
  for_each_rule(file, "broadcast", [&](const toml::table& rule) {
    file.allow_only(rule, {"operators", "arguments", "core"});
    const toml::node* core = rule.get("core");
    broadcasts_.push_back(
        {{read_operators(file, rule)},
         file.texts(file.require(rule, "arguments"), "arguments"),
         core != nullptr ? static_cast<size_t>(file.integer(*core, "core", 0, 6)) : 0});
  });
}

bool Rules::Scoped::covers(const std::string& name, const std::string& base) const {
  return std::ranges::any_of(operators, [&](const std::string& pattern) {
    return glob_matches(pattern, pattern.find('.') != std::string::npos ? name : base);
  });
}

std::string_view Rules::exclusion(const std::string& name) const {
  const std::string base = base_name(name);
  for (const Exception& exception : exceptions_) {
    if (exception.trait == nullptr && exception.covers(name, base)) return exception.reason;
  }
  return {};
}

void Rules::apply(Description& op) const {
  for (Parameter& parameter : op.signature) {
    if (const auto role = roles_.find(parameter.name); role != roles_.end()) {
      // Some names are a tensor in one operator and a number in another.
      const bool for_tensors = role->second == Role::index || role->second == Role::mask;
      if (for_tensors == (parameter.type == Type::tensor)) parameter.role = role->second;
    }
    if (parameter.type != Type::text || parameter.closed_words) continue;
    auto words = words_.find(cat(op.family, ".", parameter.name));
    if (words == words_.end()) words = words_.find(parameter.name);
    if (words != words_.end()) parameter.words = words->second;
  }
  for (const Exception& exception : exceptions_) {
    if (exception.trait != nullptr && exception.covers(op.name, op.family))
      op.traits.*exception.trait = exception.reason;
  }
  for (const Broadcast& broadcast : broadcasts_) {
    if (!broadcast.covers(op.name, op.family)) continue;
    Broadcasting& broadcasting = op.traits.broadcasting.emplace(Broadcasting{{}, broadcast.core});
    for (size_t i = 0; i < op.signature.size(); ++i) {
      if (std::ranges::count(broadcast.arguments, op.signature[i].name) > 0)
        broadcasting.parameters.push_back(i);
    }
  }
}

}  // namespace opfuzz
