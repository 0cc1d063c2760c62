#include "ops/rules/rule_table.h"

#include <algorithm>
#include <cctype>

namespace opfuzz {
namespace {

const std::vector<std::string>& own_keys() {
  static const std::vector<std::string> keys{"operators", "where", "refuse_others"};
  return keys;
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// `text` with the names that a variant gives its arguments replaced by its operator's.
std::string in_own_names(const std::string& text, const Target& target) {
  std::string renamed;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::max(std::find_if_not(at, text.end(), is_word_character), at + 1);
    const std::string_view word(at, end);
    const bool is_attribute = renamed.ends_with('.') && !renamed.ends_with("..");
    const std::string* name = is_attribute ? nullptr : target.parameter_name(word);
    renamed += name != nullptr ? *name : word;
    at = end;
  }
  return renamed;
}

// A rule's lines, each with the line of the table that it came from.
struct Draft {
  std::vector<RuleLine> lines;
  std::vector<const Line*> origins;

  RuleLine& add(const std::string& key, const Line& origin) {
    origins.push_back(&origin);
    return lines.emplace_back(RuleLine{key, origin.texts(), origin.is_list});
  }

  std::shared_ptr<const Rule> compile(const Signature& signature, const std::string& context) {
    try {
      return std::make_shared<const Rule>(std::move(lines), signature);
    } catch (const RuleError& error) {
      const Line& line = *origins.at(error.line);
      const Place& place =
          error.text < line.items.size() ? line.items[error.text].place : line.place;
      place.fail(context + error.what());
    }
  }
};

}  // namespace

RuleTable::RuleTable(const TableReader& file, const toml::table& table)
    : operators_(file.words(table, "operators")),
      arguments_(file.arguments(table, {"operators", "where", "refuse_others"})),
      where_(file.optional_words(table, "where")) {
  if (const toml::node* flag = table.get("refuse_others"))
    refuses_others_ = file.boolean(*flag, "refuse_others");
}

std::shared_ptr<const Rule> RuleTable::compile(const Target& target, bool is_one_of_several) const {
  Draft draft;
  const auto add = [&](const std::string& key, const Line& line, bool holds_names) {
    for (std::string& text : draft.add(key, line).texts) {
      if (holds_names && target.named->index > 0) text = in_own_names(text, target);
    }
  };
  const Signature& signature = target.op->signature;
  for (const Line& line : arguments_) {
    const std::string* name = target.parameter_name(line.key);
    if (name == nullptr) continue;
    add(argument_key(*name), line,
        std::ranges::find(signature, *name, &Parameter::name)->type != Type::text);
  }
  if (!where_.items.empty()) add("where", where_, true);
  return draft.compile(signature, is_one_of_several ? cat("for ", target.op->name, ": ") : "");
}

void RuleTable::apply(Targets& targets) const {
  const std::vector<Target> chosen = targets.select(operators_, arguments_, own_keys());
  for (const Target& target : chosen) {
    targets.resolver().attempt(operators_.place, [&] {
      std::shared_ptr<const Rule> rule = compile(target, chosen.size() > 1);
      InputRules* inputs = inputs_to_extend(*target.op, operators_.place);
      if (inputs == nullptr) return;
      inputs->rules.push_back(std::move(rule));
      inputs->must_refuse_others = inputs->must_refuse_others || refuses_others_;
    });
  }
}

std::shared_ptr<const Rule> RuleTable::compile_for(const Description& op) const {
  std::vector<std::string> names;
  for (const Parameter& parameter : op.signature) names.push_back(parameter.name);
  Draft draft;
  for (const Line& line : arguments_) {
    if (std::ranges::count(names, line.key) == 0)
      line.place.fail(
          cat(op.name, " has no argument ", quote(line.key), suggestion(line.key, names)));
    draft.add(argument_key(line.key), line);
  }
  if (!where_.items.empty()) draft.add("where", where_);
  return draft.compile(op.signature, "");
}

}  // namespace opfuzz
