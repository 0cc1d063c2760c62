#include "ops/rules/chain_names.h"

#include <algorithm>

#include "generators/text.h"
#include "ops/rules/chain_notation.h"

namespace opfuzz {
namespace {

using Kind = ChainSource::Kind;
using Found = std::optional<ChainSource>;
using Words = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, Words words) { return std::ranges::count(words, word) > 0; }

// `word` without the first of `prefixes` that it has, if it has one.
std::optional<std::string_view> after(std::string_view word, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return std::nullopt;
}

std::optional<std::string_view> before(std::string_view word, Words suffixes) {
  for (const std::string_view suffix : suffixes) {
    if (word.ends_with(suffix)) return word.substr(0, word.size() - suffix.size());
  }
  return std::nullopt;
}

// "cdist" for "aten::_cdist_forward.out".
std::string stem(const std::string& name) {
  const std::string base = base_name(name);
  std::string_view word = std::string_view(base).substr(base.find("::") + 2);
  word = after(word, {"_"}).value_or(word);
  return std::string(before(word, {"_forward", "_fwd"}).value_or(word));
}

// "output" for "grad_output", and "" for "grad".
std::optional<std::string_view> differentiated(std::string_view name) {
  if (is_among(name, {"grad", "grads", "gradient", "dout", "dy"})) return "";
  const auto subject = after(name, {"grad_", "d_"});
  return subject ? subject : before(name, {"_grad"});
}

class Namer {
 public:
  Namer(const Description& producer, const Description& consumer, std::vector<size_t> settled,
        std::vector<Chain::Link>& links)
      : producer_(producer), consumer_(consumer), settled_(std::move(settled)), links_(links) {}

  void link_all() {
    link_each([&](const Parameter& parameter) { return same_name(parameter); });
    link_each([&](const Parameter& parameter) { return customary_name(parameter); });
    size_t gradients = 0;
    link_each([&](const Parameter& parameter) { return gradient(parameter, gradients); });
    link_saved_results();
  }

 private:
  template <class Find>
  void link_each(Find find) {
    for (size_t place = 0; place < consumer_.signature.size(); ++place) {
      if (std::ranges::count(settled_, place) > 0) continue;
      const Found source = find(consumer_.signature[place]);
      if (!source) continue;
      links_.push_back({place, consumer_.signature[place], *source});
      settled_.push_back(place);
    }
  }

  template <class Accept>
  Found argument(Accept accept) const {
    const Signature& signature = producer_.signature;
    const auto found = std::ranges::find_if(signature, accept);
    if (found == signature.end()) return std::nullopt;
    return ChainSource{.kind = Kind::argument, .index = found - signature.begin()};
  }

  Found argument_like(const Parameter& ours, std::string_view name) const {
    return argument([&](const Parameter& theirs) {
      return theirs.name == name && theirs.type == ours.type && theirs.is_list == ours.is_list;
    });
  }

  Found named_result(std::string_view name) const {
    const auto found = std::ranges::find(producer_.result_names, name);
    if (name.empty() || found == producer_.result_names.end()) return std::nullopt;
    return result_source(producer_, found - producer_.result_names.begin());
  }

  Found first_input() const {
    return argument([&](const Parameter& theirs) {
      const size_t place = &theirs - producer_.signature.data();
      return theirs.type == Type::tensor && !theirs.is_list &&
             std::ranges::count(producer_.variants.at(0).written, place) == 0;
    });
  }

  Found tensor_called(std::string_view name) const {
    if (const Found source = argument_like({}, name)) return source;
    if (const Found source = named_result(name)) return source;
    if (is_among(name, {"self", "input", "x"})) return first_input();
    if (is_among(name, {"output", "out", "result", "y"}) || name == stem(producer_.name))
      return result_source(producer_, 0);
    const auto saved = after(name, {"saved_", "save_"});
    return saved ? tensor_called(*saved) : std::nullopt;
  }

  Found same_name(const Parameter& parameter) const {
    const Found source = argument_like(parameter, parameter.name);
    return source ? source : named_result(parameter.name);
  }

  Found property(Kind kind, std::optional<std::string_view> owner) const {
    const Found tensor = owner ? tensor_called(*owner) : std::nullopt;
    return tensor ? Found(applied(kind, *tensor)) : std::nullopt;
  }

  // Operators on images pass the shape of their input as four integers.
  Found image_size(std::string_view name) const {
    constexpr auto kSizes =
        std::to_array<std::string_view>({"batch_size", "channels", "height", "width"});
    const auto is_taken = [&](std::string_view size) {
      return std::ranges::count(consumer_.signature, size, &Parameter::name) > 0;
    };
    const auto* const size = std::ranges::find(kSizes, name);
    const Found shape = property(Kind::shape, "input");
    if (size == kSizes.end() || !shape || !std::ranges::all_of(kSizes, is_taken))
      return std::nullopt;
    return applied(Kind::item, *shape, size - kSizes.begin());
  }

  Found customary_name(const Parameter& parameter) const {
    const std::string& name = parameter.name;
    switch (parameter.type) {
      case Type::tensor: return parameter.is_list ? std::nullopt : tensor_called(name);
      case Type::dtype: return property(Kind::dtype, before(name, {"_dtype"}));
      case Type::boolean:
        if (!is_among(name, {"train", "training"})) return std::nullopt;
        return argument_like(parameter, name == "train" ? "training" : "train");
      case Type::integer:
        if (!parameter.is_list) return image_size(name);
        if (is_among(name, {"size", "sizes", "shape"})) return property(Kind::shape, "input");
        return property(Kind::shape, before(name, {"_size", "_sizes", "_shape"}));
      default: return std::nullopt;
    }
  }

  bool is_written(const Parameter& parameter) const {
    const size_t place = &parameter - consumer_.signature.data();
    return std::ranges::count(consumer_.variants.at(0).written, place) > 0;
  }

  // One that is written to is an input's. The incoming ones go by name, or else in order.
  Found gradient(const Parameter& parameter, size_t& incoming) const {
    const auto subject = differentiated(parameter.name);
    if (parameter.type != Type::tensor || !subject) return std::nullopt;
    Found model = is_written(parameter) ? tensor_called(*subject) : named_result(*subject);
    if (!is_written(parameter)) {
      if (!model) model = result_source(producer_, incoming);
      ++incoming;
    }
    return model ? Found(applied(Kind::gradient, *model)) : std::nullopt;
  }

  // A forward operator returns what its backward needs last, and in the same order.
  void link_saved_results() {
    std::vector<ChainSource> spare;
    for (size_t place = 0; place < producer_.result_names.size(); ++place) {
      const Found source = result_source(producer_, place);
      const auto is_same = [&](const Chain::Link& link) {
        return link.source.kind == source->kind && link.source.index == source->index;
      };
      if (source && std::ranges::none_of(links_, is_same)) spare.push_back(*source);
    }
    const auto is_open = [&](const Parameter& parameter) {
      const size_t place = &parameter - consumer_.signature.data();
      return parameter.type == Type::tensor && std::ranges::count(settled_, place) == 0;
    };
    const auto open = static_cast<size_t>(std::ranges::count_if(consumer_.signature, is_open));
    if (open > spare.size() || producer_.result_names.size() < 2) return;
    size_t next = spare.size() - open;
    link_each([&](const Parameter& parameter) {
      return parameter.type == Type::tensor ? Found(spare[next++]) : std::nullopt;
    });
  }

  const Description& producer_;
  const Description& consumer_;
  std::vector<size_t> settled_;
  std::vector<Chain::Link>& links_;
};

}  // namespace

std::vector<std::string> forward_names(const std::string& name) {
  const std::string word = stem(name);
  const auto forward = before(word, {"_backward", "_backward_data", "_backward_input",
                                     "_backward_weight", "_backward_weights", "_bwd"});
  std::vector<std::string> names;
  if (!forward) return names;
  // The kernel that autograd pairs it with comes before a wrapper of that kernel.
  const bool is_private = name.find("::_") != std::string::npos;
  for (const std::string_view prefix : {is_private ? "_" : "", is_private ? "" : "_"}) {
    for (const std::string_view suffix : {"_forward", "_fwd", ""})
      names.push_back(cat(namespace_of(name), "::", prefix, *forward, suffix));
  }
  return names;
}

void link_by_names(const Description& producer, const Description& consumer,
                   std::vector<size_t> settled, std::vector<Chain::Link>& links) {
  Namer(producer, consumer, std::move(settled), links).link_all();
}

}  // namespace opfuzz
