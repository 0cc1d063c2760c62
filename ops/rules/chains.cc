#include "ops/rules/chains.h"

#include <algorithm>

#include "ops/rules/chain_names.h"
#include "ops/rules/chain_notation.h"

namespace opfuzz {
namespace {

constexpr std::string_view kLeftAsDrawn = "drawn";

template <class Parse>
auto parsed(const Word& word, Parse parse) {
  try {
    return parse(word.text);
  } catch (const InputError& error) {
    word.place.fail(error.what());
  }
}

ChainSource source_of(const Line& line, const Description& producer, const Parameter& parameter) {
  const auto parse = [&](const std::string& text) {
    return parse_link(text, producer, parameter, line.is_list);
  };
  if (!line.is_list) return parsed(line.items[0], parse);
  if (!parameter.is_list) line.place.fail(cat(line.key, " is one value, not a list"));
  ChainSource list{.kind = ChainSource::Kind::list};
  for (const Word& item : line.items) list.parts.push_back(parsed(item, parse));
  return list;
}

// With a tensor left as drawn, the case would be one that no forward call leads to.
bool links_every_tensor(const Chain& chain, const Signature& signature) {
  const auto is_tensor = [](const Chain::Link& link) {
    return link.parameter.type == Type::tensor;
  };
  return std::ranges::count_if(chain.links, is_tensor) ==
         std::ranges::count(signature, Type::tensor, &Parameter::type);
}

using ByName = std::unordered_map<std::string_view, std::vector<const Description*>>;

// Of the forward operators' overloads, the first that explains the most arguments.
void chain_to_forward(Description& consumer, const ByName& functional) {
  Chain best;
  for (const std::string& name : forward_names(consumer.name)) {
    const auto overloads = functional.find(name);
    if (overloads == functional.end()) continue;
    for (const Description* producer : overloads->second) {
      Chain chain{.producer = producer->name};
      link_by_names(*producer, consumer, {}, chain.links);
      if (chain.links.size() > best.links.size() && links_every_tensor(chain, consumer.signature))
        best = std::move(chain);
    }
  }
  if (!best.links.empty())
    consumer.inputs.chains.push_back(std::make_shared<const Chain>(std::move(best)));
}

}  // namespace

ChainTable::ChainTable(const TableReader& file, const toml::table& table)
    : operators_(file.words(table, "operators")),
      from_(file.words(table, "from")),
      when_(file.optional_words(table, "when")),
      links_(file.arguments(table, {"operators", "from", "when"})) {}

Chain ChainTable::compile(const Description& producer, const Target& consumer) const {
  const Description& op = *consumer.op;
  if (producer.name == op.variants[0].name)
    from_.place.fail(cat(producer.name, " cannot be its own producer"));
  Chain chain{.producer = producer.name};
  for (const Word& condition : when_.items) {
    chain.conditions.push_back(parsed(
        condition, [&](const std::string& text) { return parse_condition(text, producer); }));
  }
  std::vector<size_t> settled;
  for (const Line& line : links_) {
    const std::string* name = consumer.parameter_name(line.key);
    if (name == nullptr) continue;
    const auto parameter = std::ranges::find(op.signature, *name, &Parameter::name);
    settled.push_back(parameter - op.signature.begin());
    if (!line.is_list && line.items[0].text == kLeftAsDrawn) continue;
    chain.links.push_back({settled.back(), *parameter, source_of(line, producer, *parameter)});
  }
  link_by_names(producer, op, std::move(settled), chain.links);
  if (chain.links.empty())
    from_.place.fail(cat("no argument of ", op.name, " comes from ", producer.name));
  return chain;
}

// A base name may stand for overloads that the lines do not fit. One that they fit is enough.
void ChainTable::apply_to(const Target& consumer, const std::vector<Target>& producers) const {
  std::string first_mistake;
  bool any = false;
  for (const Target& producer : producers) {
    // An alias would add nothing to its main name.
    if (producer.op->name != producer.op->variants[0].name) continue;
    try {
      auto chain = std::make_shared<const Chain>(compile(*producer.op, consumer));
      if (InputRules* inputs = inputs_to_extend(*consumer.op, operators_.place))
        inputs->chains.push_back(std::move(chain));
      any = true;
    } catch (const InputError& error) {
      if (first_mistake.empty()) first_mistake = error.what();
    }
  }
  if (!any && !first_mistake.empty()) throw InputError(first_mistake);
}

void ChainTable::apply(Targets& targets) const {
  const std::vector<Target> consumers = targets.select(operators_, links_, {"when"});
  const std::vector<Target> producers = targets.select(from_);
  for (const Target& consumer : consumers) {
    targets.resolver().attempt(operators_.place, [&] {
      // Without its chain, the consumer would get the very inputs that the table rules out.
      if (producers.empty() && from_.place.is_users)
        from_.place.fail(cat(consumer.op->name, " needs ", join(from_.texts(), " or "),
                             ", which is not loaded or is left out"));
      apply_to(consumer, producers);
    });
  }
}

void chain_by_names(std::span<Description> operators) {
  ByName functional;
  for (const Description& op : operators) {
    if (op.variants.at(0).form == Form::functional)
      functional[std::string_view(op.name).substr(0, op.name.find('.'))].push_back(&op);
  }
  for (Description& op : operators) {
    if (op.inputs.chains.empty() && !op.inputs.binding) chain_to_forward(op, functional);
  }
}

}  // namespace opfuzz
