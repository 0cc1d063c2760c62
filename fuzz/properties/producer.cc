#include "fuzz/properties/producer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/properties/contract.h"
#include "fuzz/properties/trial.h"
#include "generators/edit.h"
#include "ops/chain.h"

namespace opfuzz {
namespace {

using Kind = ChainSource::Kind;

constexpr size_t kMostGuesses = 128;
constexpr double kMostElements = 1 << 25;

// One way to fill in an argument of the producer. Its tensors count from 0.
struct Guess {
  Argument argument;
  std::vector<Tensor> tensors;
};
using Guesses = std::vector<Guess>;

Guess of_item(Item item) { return {{.items = {std::move(item)}}}; }

Guess of_sizes(std::span<const int64_t> sizes) {
  Guess guess{{.is_list = true}};
  for (const int64_t size : sizes) guess.argument.items.emplace_back(Number(size));
  return guess;
}

Guess of_argument(const Case& input, size_t place) {
  Guess guess{input.arguments[place]};
  for (Item& item : guess.argument.items) {
    auto* id = std::get_if<TensorId>(&item);
    if (id == nullptr) continue;
    guess.tensors.push_back(input.tensors[id->index]);
    guess.tensors.back().same_as = -1;
    id->index = guess.tensors.size() - 1;
  }
  return guess;
}

void add_tensor(Guesses& guesses, DType dtype, const Dims& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= size < 0 ? INFINITY : std::max<double>(size, 1);
  const auto is_same = [&](const Guess& guess) {
    return !guess.tensors.empty() && guess.tensors[0].dtype == dtype &&
           guess.tensors[0].shape == shape;
  };
  if (count > kMostElements || std::ranges::any_of(guesses, is_same)) return;
  Tensor tensor{plain_view(dtype, shape), {}};
  if (tensor.count() > 0) tensor.append(0.5);
  guesses.emplace_back(of_item(TensorId{0})).tensors.push_back(std::move(tensor));
}

// What the consumer's arguments say of a tensor of the producer's that is not among them.
struct Clues {
  std::optional<DType> dtype;
  std::optional<Dims> shape;
  std::map<int64_t, int64_t> sizes;  // by dimension
};

bool is_argument(const ChainSource& source, size_t place) {
  return source.kind == Kind::argument && std::cmp_equal(source.index, place);
}

bool is_of_argument(const ChainSource& source, Kind kind, size_t place) {
  return source.kind == kind && is_argument(source.parts[0], place);
}

bool depends_on_call(const ChainSource& source) {
  return source.kind == Kind::argument || source.kind == Kind::result ||
         std::ranges::any_of(source.parts, depends_on_call);
}

class Search {
 public:
  Search(const Operator& op, const Chain& chain, const Case& input)
      : op_(op), producer_(*chain.producing), input_(input) {
    // A chain's constants and conditions only choose among the valid calls.
    std::ranges::copy_if(chain.links, std::back_inserter(chain_.links),
                         [](const Chain::Link& link) { return depends_on_call(link.source); });
    for (size_t p = 0; p < producer_.signature.size(); ++p) guesses_.push_back(guesses_for(p));
  }

  bool may_succeed(Workspace& workspace) const {
    size_t count = 1;
    for (const Guesses& guesses : guesses_) count = std::min(count * guesses.size(), kMostGuesses);
    bool any_returned = false;
    for (size_t k = 0; k < count; ++k) {
      const Case given = producers_case(k);
      // Outside its rules, the producer itself may crash.
      if (is_outside_rules(producer_, given)) continue;
      workspace.reset();
      Trial trial(producer_, given, workspace);
      any_returned = any_returned || trial.plain().returned();
      if (leads_to_input(trial.plain())) return true;
    }
    return is_blind_ && !any_returned;
  }

 private:
  Guesses guesses_for(size_t place) {
    for (const Chain::Link& link : chain_.links) {
      if (!is_argument(link.source, place)) continue;
      Guess guess = of_argument(input_, link.place);
      if (!type_error(producer_.signature[place], guess.argument)) return {std::move(guess)};
    }
    const Parameter& parameter = producer_.signature[place];
    Guesses guesses = parameter.type == Type::tensor ? tensors_for(place) : others_for(parameter);
    std::erase_if(guesses, [&](const Guess& g) { return type_error(parameter, g.argument); });
    return guesses;
  }

  Clues clues_to(size_t place) const {
    Clues clues;
    for (const auto& [at, parameter, source] : chain_.links) {
      const Argument& argument = input_.arguments[at];
      const auto* id = argument.get<TensorId>();
      const auto* word = argument.get<std::string>();
      const auto* size = argument.get<Number>();
      if (id != nullptr && (is_of_argument(source, Kind::like, place) ||
                            is_of_argument(source, Kind::gradient, place))) {
        clues = {input_.tensors[id->index].dtype, input_.tensors[id->index].shape};
      } else if (word != nullptr && is_of_argument(source, Kind::dtype, place)) {
        clues.dtype = find_dtype(*word);
      } else if (argument.is_list && is_of_argument(source, Kind::shape, place)) {
        Dims& shape = clues.shape.emplace();
        for (const Item& item : argument.items) shape.push_back(as_integer(std::get<Number>(item)));
      } else if (size != nullptr && source.kind == Kind::item &&
                 is_of_argument(source.parts[0], Kind::shape, place)) {
        clues.sizes[source.index] = as_integer(*size);
      }
    }
    return clues;
  }

  // Failing clues, it is like one of the consumer's tensors, or like a row of one.
  Guesses tensors_for(size_t place) {
    const Clues clues = clues_to(place);
    const bool is_optional = producer_.signature[place].optional;
    if (is_optional && !clues.shape) return {of_item(None())};
    if (place > 0 && !clues.shape && clues.sizes.empty()) is_blind_ = true;
    Guesses guesses;
    for (const Tensor& model : input_.tensors) {
      if (!is_inexact(model.dtype)) continue;
      const int64_t last = model.shape.empty() ? 1 : model.shape.back();
      for (Dims shape : {model.shape, Dims{1, last}, Dims{last}}) {
        for (const auto& [dimension, size] : clues.sizes) {
          const int64_t d = dimension < 0 ? dimension + std::ssize(shape) : dimension;
          if (d >= 0 && d < std::ssize(shape)) shape[d] = size;
        }
        add_tensor(guesses, clues.dtype.value_or(model.dtype), clues.shape.value_or(shape));
      }
    }
    if (is_optional) guesses.push_back(of_item(None()));
    return guesses;
  }

  // A list of integers is mostly the last sizes of a result.
  Guesses others_for(const Parameter& parameter) const {
    Guesses guesses;
    if (parameter.default_value) guesses.push_back({*parameter.default_value});
    if (parameter.optional || parameter.type == Type::absent) return {of_item(None())};
    if (parameter.is_list) {
      const Dims shape = input_.tensors.empty() ? Dims() : input_.tensors[0].shape;
      for (size_t length = 1; length <= shape.size(); ++length) {
        if (parameter.length == 0 || parameter.length == length)
          guesses.push_back(of_sizes({shape.data() + shape.size() - length, length}));
      }
    } else if (parameter.type == Type::boolean) {
      guesses = {of_item(Number(false)), of_item(Number(true))};
    } else if (parameter.type == Type::integer) {
      for (const int64_t value : {1, 0}) guesses.push_back(of_item(Number(value)));
    } else if (!parameter.words.empty()) {
      guesses.push_back(of_item(parameter.words[0]));
    } else if (guesses.empty()) {
      guesses = {of_item(Number(0.0625)), of_item(Number(int64_t{1}))};
    }
    return guesses;
  }

  Case producers_case(size_t combination) const {
    Case given{.op = producer_.name, .device = input_.device, .seed = input_.seed};
    for (size_t p = 0; p < guesses_.size(); ++p) {
      const Guess& guess = guesses_[p][combination % guesses_[p].size()];
      combination /= guesses_[p].size();
      Argument& argument = given.arguments.emplace_back(guess.argument);
      argument.name = producer_.signature[p].name;
      for (Item& item : argument.items) {
        if (auto* id = std::get_if<TensorId>(&item)) id->index += given.tensors.size();
      }
      given.tensors.insert(given.tensors.end(), guess.tensors.begin(), guess.tensors.end());
    }
    return with_plain_layouts(std::move(given));
  }

  bool leads_to_input(const Call& produced) const {
    Case followed = input_;
    if (!follow(chain_, produced, followed, INT64_MAX)) return false;
    const auto is_alike = [&](const Item& ours, const Item& theirs) {
      const auto* a = std::get_if<TensorId>(&ours);
      const auto* b = std::get_if<TensorId>(&theirs);
      if (a == nullptr || b == nullptr) return ours == theirs;
      return input_.tensors[a->index].dtype == followed.tensors[b->index].dtype &&
             input_.tensors[a->index].shape == followed.tensors[b->index].shape;
    };
    // A caller may leave out what is optional, and a destination is resized.
    return std::ranges::all_of(chain_.links, [&](const Chain::Link& link) {
      const Argument& ours = input_.arguments[link.place];
      return ours.is_none() || std::ranges::count(op_.variants[0].written, link.place) > 0 ||
             std::ranges::equal(ours.items, followed.arguments[link.place].items, is_alike);
    });
  }

  const Operator& op_;
  const Operator& producer_;
  const Case& input_;
  Chain chain_;
  std::vector<Guesses> guesses_;  // for each of the producer's parameters
  bool is_blind_ = false;         // nothing is known of a further tensor that the producer needs
};

}  // namespace

bool may_be_produced(const Operator& op, const Case& input, const Limits& limits) {
  if (op.inputs.chains.empty()) return true;
  // These are not the operator's calls, so they are neither counted nor announced.
  Workspace workspace(limits);
  return std::ranges::any_of(op.inputs.chains, [&](const auto& chain) {
    return chain->producing == nullptr || Search(op, *chain, input).may_succeed(workspace);
  });
}

}  // namespace opfuzz
