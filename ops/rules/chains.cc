#include "ops/rules/chains.h"

#include <algorithm>
#include <set>

#include "ops/rules/chain_names.h"
#include "ops/rules/chain_notation.h"

namespace opfuzz {
namespace {

constexpr std::string_view kLeftAsDrawn = "drawn";

std::string text_of(const TomlFile& file, const toml::node& node, std::string_view key) {
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* integer = node.as_integer()) return cat(integer->get());
  if (const auto* real = node.as_floating_point()) return float_text(real->get());
  return file.text(node, key);
}

RuleLine line_of(const TomlFile& file, const toml::node& node, std::string_view key) {
  RuleLine line{std::string(key), {}, node.is_array()};
  if (!line.is_list) line.texts.push_back(text_of(file, node, key));
  if (!line.is_list) return line;
  for (const toml::node& item : *node.as_array()) line.texts.push_back(text_of(file, item, key));
  return line;
}

std::vector<std::string> split_key(std::string_view key) {
  std::vector<std::string> names(1);
  for (const char c : key) {
    if (c == '|') names.emplace_back();
    if (c != '|' && c != ' ') names.back() += c;
  }
  return names;
}

// A base name, an overload or a glob.
class Pattern {
 public:
  explicit Pattern(const std::string& word)
      : text_(word.find("::") == std::string::npos ? "aten::" + word : word),
        start_(text_.substr(0, text_.find_first_of("*?[."))),
        names_overload_(text_.find('.') != std::string::npos) {
    constexpr std::string_view kDefault = ".default";
    if (text_.ends_with(kDefault)) text_.resize(text_.size() - kDefault.size());
  }

  bool matches(const std::string& name) const {
    return name.starts_with(start_) &&
           glob_matches(text_, names_overload_ ? name : base_name(name));
  }

 private:
  std::string text_;
  std::string start_;  // spares most names the slower match
  bool names_overload_;
};

std::string suggest_operator(const std::string& word, std::span<const Description> operators) {
  std::vector<std::string> names;
  for (const Description& op : operators) {
    const std::string name = word.find('.') != std::string::npos ? op.name : base_name(op.name);
    const bool is_bare = word.find("::") == std::string::npos && name.starts_with("aten::");
    names.push_back(is_bare ? name.substr(name.find("::") + 2) : name);
  }
  return suggestion(word, names);
}

// A user's chains and rules are alternatives to each other, and replace all others.
void add_chain(Description& op, Chain chain, bool binding) {
  if (binding && !op.inputs.binding) op.inputs = {.binding = true};
  if (binding == op.inputs.binding)
    op.inputs.chains.push_back(std::make_shared<const Chain>(std::move(chain)));
}

// With a tensor left as drawn, the case would be one that no forward call leads to.
bool links_every_tensor(const Chain& chain, const Signature& signature) {
  const auto is_tensor = [](const Chain::Link& link) {
    return link.parameter.type == Type::tensor;
  };
  return std::ranges::count_if(chain.links, is_tensor) ==
         std::ranges::count(signature, Type::tensor, &Parameter::type);
}

// Of the forward operators' overloads, the first that explains the most arguments.
void chain_to_forward(Description& consumer,
                      const std::multimap<std::string, const Description*>& by_base_name) {
  Chain best;
  for (const std::string& name : forward_names(consumer.name)) {
    for (auto [entry, end] = by_base_name.equal_range(name); entry != end; ++entry) {
      Chain chain{.producer = entry->second->name};
      link_by_names(*entry->second, consumer, {}, chain.links);
      if (chain.links.size() > best.links.size() && links_every_tensor(chain, consumer.signature))
        best = std::move(chain);
    }
  }
  if (!best.links.empty()) add_chain(consumer, std::move(best), false);
}

}  // namespace

void Chains::Line::fail(std::string_view problem) const {
  throw InputError(cat(place, ": ", problem));
}

void Chains::read(const TomlFile& file, const toml::table& table, const std::string& name,
                  bool binding) {
  const auto place = [&](const toml::node& node) {
    return cat(name, ":", node.source().begin.line);
  };
  const auto words = [&](std::string_view key) {
    const toml::node& node = file.require(table, key);
    Line line{{std::string(key), file.texts(node, key)}, place(node)};
    if (line.texts.empty()) line.fail(cat(key, " must not be empty"));
    return line;
  };
  Table chain{words("operators"),
              words("from"),
              table.contains("when") ? words("when") : Line(),
              {},
              binding};
  const auto add_links = [&](std::string_view key, const toml::node& node) {
    for (const std::string& argument : split_key(key)) {
      if (std::ranges::count(chain.links, argument, &Line::key) > 0)
        file.fail(node, cat(argument, " is given twice"));
      chain.links.push_back({line_of(file, node, argument), place(node)});
    }
  };
  for (const auto& [key, node] : table) {
    if (key == "operators" || key == "from" || key == "when") continue;
    if (key != "arguments" || !node.is_table()) {
      add_links(key.str(), node);
      continue;
    }
    for (const auto& [argument, value] : *node.as_table()) add_links(argument.str(), value);
  }
  tables_.push_back(std::move(chain));
}

std::vector<Description*> Chains::Table::select(const Line& line,
                                                std::span<Description> all) const {
  std::set<Description*> chosen;
  for (const std::string& word : line.texts) {
    const Pattern pattern(word);
    bool any = false;
    for (Description& op : all) {
      // An alias goes by its main name only as a consumer: as a producer it would add nothing.
      const bool is_alias_of_it = &line == &operators && pattern.matches(op.variants.at(0).name);
      if (!is_alias_of_it && !pattern.matches(op.name)) continue;
      chosen.insert(&op);
      any = true;
    }
    if (!any) line.fail(cat("no operator matches ", quote(word), suggest_operator(word, all)));
  }
  return {chosen.begin(), chosen.end()};
}

void Chains::Table::check_keys(const std::vector<Description*>& consumers) const {
  std::vector<std::string> known{"when"};
  for (const Description* consumer : consumers) {
    for (const Parameter& parameter : consumer->signature) known.push_back(parameter.name);
  }
  for (const Line& line : links) {
    if (std::count(known.begin() + 1, known.end(), line.key) > 0) continue;
    line.fail(cat(join(operators.texts, ", "), operators.texts.size() > 1 ? " have" : " has",
                  " no argument ", quote(line.key), suggestion(line.key, known)));
  }
}

Chain Chains::Table::compile(const Description& producer, const Description& consumer) const {
  const auto on = [](const Line& line, const auto& parse) {
    try {
      return parse();
    } catch (const InputError& error) {
      line.fail(error.what());
    }
  };
  Chain chain{.producer = producer.name};
  for (const std::string& text : when.texts)
    chain.conditions.push_back(on(when, [&] { return parse_condition(text, producer); }));
  std::vector<size_t> settled;
  for (size_t place = 0; place < consumer.signature.size(); ++place) {
    const Parameter& parameter = consumer.signature[place];
    const auto line = std::ranges::find(links, parameter.name, &Line::key);
    if (line == links.end()) continue;
    settled.push_back(place);
    if (!line->is_list && line->texts[0] == kLeftAsDrawn) continue;
    const auto parse = [&] { return parse_link(line->texts, line->is_list, producer, parameter); };
    chain.links.push_back({place, parameter, on(*line, parse)});
  }
  link_by_names(producer, consumer, std::move(settled), chain.links);
  if (chain.links.empty())
    from.fail(cat("no argument of ", consumer.name, " comes from ", producer.name));
  return chain;
}

// A base name may stand for overloads that the lines do not fit. One that they fit is enough.
void Chains::Table::apply(std::span<Description> all) const {
  const std::vector<Description*> consumers = select(operators, all);
  const std::vector<Description*> producers = select(from, all);
  check_keys(consumers);
  for (Description* consumer : consumers) {
    std::string first_mistake;
    bool any = false;
    for (const Description* producer : producers) {
      try {
        if (producer == consumer) from.fail(cat(consumer->name, " cannot be its own producer"));
        add_chain(*consumer, compile(*producer, *consumer), binding);
        any = true;
      } catch (const InputError& error) {
        if (first_mistake.empty()) first_mistake = error.what();
      }
    }
    if (!any) throw InputError(first_mistake);
  }
}

std::vector<std::string> Chains::apply(std::span<Description> operators) const {
  std::vector<std::string> mistakes;
  for (const Table& table : tables_) {
    try {
      table.apply(operators);
    } catch (const InputError& error) {
      if (table.binding) throw;
      mistakes.emplace_back(error.what());
    }
  }
  std::multimap<std::string, const Description*> by_base_name;
  for (const Description& op : operators) {
    if (op.variants.at(0).form == Form::functional) by_base_name.emplace(base_name(op.name), &op);
  }
  for (Description& op : operators) {
    if (op.inputs.chains.empty()) chain_to_forward(op, by_base_name);
  }
  return mistakes;
}

}  // namespace opfuzz
