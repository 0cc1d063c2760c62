#include "fuzz/learn/examples.h"

#include <algorithm>
#include <set>

namespace opfuzz {
namespace {

// Each tensor shows a tie. Sizes of 1, mixed dtypes and wild numbers are accepted by accident.
int merit(const Case& input) {
  int score = 0;
  std::set<DType> dtypes;
  std::set<Dims> shapes;
  for (const Argument& argument : input.arguments) {
    const auto tensors = std::ranges::count_if(
        argument.items, [](const Item& item) { return std::holds_alternative<TensorId>(item); });
    score += tensors == 0 ? 0 : tensors == 2 ? 24 : 16;
  }
  for (const Tensor& tensor : input.tensors) {
    dtypes.insert(tensor.dtype);
    shapes.insert(tensor.shape);
    score -= tensor.shape.empty()
                 ? 5
                 : static_cast<int>(tensor.shape.size() + std::ranges::count(tensor.shape, 1));
  }
  for_each_number(input, [&](const Number& number) {
    score -= std::abs(as_real(number)) <= 64 && category(number) != Category::complex ? 0 : 12;
  });
  return score - 4 * static_cast<int>(dtypes.size()) - 2 * static_cast<int>(shapes.size());
}

uint64_t outline_of(const Case& input) {
  uint64_t outline = 0;
  for (const Argument& argument : input.arguments) outline = mix(outline, argument.items.size());
  for (const Tensor& tensor : input.tensors) outline = mix(outline, tensor.shape.size());
  return outline;
}

std::vector<Case> accepted_cases(const Supply& supply) {
  std::vector<Case> cases;
  Case input{.op = supply.op().name, .device = supply.scope().device};
  for (size_t i = 0; i < supply.pool().accepted_count(); ++i) {
    if (supply.pool().accepted(i, input)) cases.push_back(input);
  }
  return cases;
}

}  // namespace

std::vector<Case> choose_examples(const Supply& supply, size_t count) {
  const std::vector<Case> cases = accepted_cases(supply);
  std::set<uint64_t> outlines;
  std::vector<std::pair<int, const Case*>> ranked;
  for (const Case& input : cases) {
    if (!supply.learned().empty() && !breach_of(supply.learned(), input)) {
      outlines.insert(outline_of(input));
    } else {
      ranked.emplace_back(merit(input), &input);
    }
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<Case> examples;
  for (const auto& [score, input] : ranked) {
    if (examples.size() < count && outlines.insert(outline_of(*input)).second)
      examples.push_back(*input);
  }
  return examples;
}

std::vector<std::string> words_seen(const Supply& supply) {
  std::vector<std::string> words;
  const auto add = [&](const std::string& word) {
    if (std::ranges::count(words, word) == 0) words.push_back(word);
  };
  for (const Case& input : accepted_cases(supply)) {
    for (const Argument& argument : input.arguments) {
      if (const auto* word = argument.get<std::string>()) add(*word);
    }
  }
  for (size_t i = 0; i < supply.pool().refused_count(); ++i)
    std::ranges::for_each(read_hints(supply.pool().message(i), {}).words, add);
  return words;
}

}  // namespace opfuzz
