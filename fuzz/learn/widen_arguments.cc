// Which numbers, flags and words an operator allows, and how long its lists may be.
#include <algorithm>

#include "fuzz/learn/widen.h"
#include "generators/arguments.h"
#include "generators/mutate.h"

namespace opfuzz {
namespace {

constexpr int64_t kLongestList = 5;
constexpr size_t kMostWords = 200;

class ArgumentStudy {
 public:
  ArgumentStudy(const Draft& draft, size_t place, const Examiner& examiner)
      : draft_(draft),
        example_(draft.ties.example),
        place_(place),
        parameter_(examiner.signature[place]),
        own_(example_.input.arguments[place]),
        examiner_(examiner) {}

  bool allows_none() const {
    return parameter_.optional && !own_.is_list && !own_.is_none() &&
           allows(Argument{own_.name, false, {None()}});
  }

  // Whether nearly all that its type gives is allowed.
  bool is_free() const {
    constexpr int kDraws = 16;
    constexpr int kMostRefused = 2;
    // Positions and sizes that were not tried could take such an operator anywhere.
    if (is_tied() || (examiner_.is_unchecked && parameter_.type == Type::integer)) return false;
    const std::vector<Tensor>& tensors = example_.input.tensors;
    const View model = tensors.empty() ? plain_view(DType::float32, {2}) : View(tensors[0]);
    const Surroundings around{model.shape, model.dtype, tensors, {}, example_.input.device};
    Random random(place_);
    std::array<uint8_t, kPartSize> bytes{};
    int refused = 0;
    for (int draw = 0; draw < kDraws && refused <= (examiner_.is_unchecked ? 0 : kMostRefused);
         ++draw) {
      redraw(bytes, random);
      Choices choices(bytes);
      Argument drawn{own_.name};
      draw_argument(choices, parameter_, around, drawn);
      if (!is_wild(drawn) && !allows(drawn)) ++refused;
    }
    return refused <= (examiner_.is_unchecked ? 0 : kMostRefused);
  }

  // Empty where the example's own value has to stay.
  std::string text(std::span<const std::string> words) const {
    if (own_.is_none() || own_.items.empty()) return "";
    std::vector<Item> items;
    switch (parameter_.type) {
      case Type::floating:
      case Type::scalar: return range();
      case Type::boolean:
        return parameter_.role != Role::promise && own_.is_list && allows(Number(false)) &&
                       allows(Number(true))
                   ? "true|false"
                   : "";
      case Type::integer:
        if (parameter_.role != Role::dimension || own_.items.size() > 1) return "";
        for (int64_t dim = -5; dim < 5; ++dim) items.emplace_back(Number(dim));
        break;
      case Type::dtype:
        for (const DTypeInfo& type : kDTypes) items.emplace_back(std::string(type.name));
        break;
      case Type::text:
        items.assign(parameter_.words.begin(), parameter_.words.end());
        if (parameter_.closed_words) break;
        words = words.first(std::min(words.size(), kMostWords));
        // An operator that takes any word has only the example's and its parameter's worth trying.
        if (!allows(std::string("no_such_word")))
          items.insert(items.end(), words.begin(), words.end());
        break;
      default: return "";
    }
    std::vector<Item> allowed{own_.items[0]};
    for (const Item& item : items) {
      if (std::ranges::count(allowed, item) == 0 && allows(item)) allowed.push_back(item);
    }
    return join(allowed, "|", literal_text);
  }

 private:
  bool allows(const Argument& argument) const {
    Sketch other = example_;
    other.input.arguments[place_] = argument;
    return examiner_.allows(other);
  }
  bool allows(const Item& item) const {
    Argument argument = own_;
    std::ranges::fill(argument.items, item);
    return allows(argument);
  }

  // It would only cost a slow call.
  bool is_wild(const Argument& argument) const {
    return parameter_.type != Type::floating &&
           std::ranges::any_of(argument.items, [](const Item& item) {
             const auto* number = std::get_if<Number>(&item);
             return number != nullptr && !(std::abs(as_real(*number)) <= 64);
           });
  }

  bool is_tied() const {
    const Ties& ties = draft_.ties;
    for (size_t symbol = 0; symbol < ties.values.size(); ++symbol) {
      const std::vector<size_t> cells = ties.cells_of(symbol);
      const auto is_own = [&](size_t c) {
        return ties.cells[c].kind == Cell::Kind::integer && ties.cells[c].owner == place_;
      };
      if (std::ranges::any_of(cells, is_own) && (cells.size() > 1 || draft_.bounds_a_range(symbol)))
        return true;
    }
    return false;
  }

  // The points are the ends that checks usually have, and a value between each two.
  std::string range() const {
    constexpr auto kPoints = std::to_array({-100.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 100.0});
    const auto* number = std::get_if<Number>(own_.items.data());
    if (number == nullptr) return "";
    const auto allows_at = [&](size_t i) { return allows(Number(kPoints[i])); };
    const double own = as_real(*number);
    size_t low = std::min<size_t>(std::ranges::lower_bound(kPoints, own) - kPoints.begin(),
                                  kPoints.size() - 1);
    if (low > 0 && !allows_at(low)) --low;
    if (!allows_at(low)) return "";
    size_t high = low;
    while (low > 0 && allows_at(low - 1)) --low;
    while (high + 1 < kPoints.size() && allows_at(high + 1)) ++high;
    Range range{kPoints[low], kPoints[high]};
    if (range.low != std::floor(range.low) && allows(Number(std::floor(range.low) + 0x1p-10)))
      range = {std::floor(range.low), range.high, true};
    if (range.high != std::ceil(range.high) && allows(Number(std::ceil(range.high) - 0x1p-10)))
      range = {range.low, std::ceil(range.high), range.low_is_open, true};
    if (high + 1 == kPoints.size() && low > 0) range.high = INFINITY;
    return range_text(range);
  }

  const Draft& draft_;
  const Sketch& example_;
  size_t place_;
  const Parameter& parameter_;
  const Argument& own_;
  const Examiner& examiner_;
};

// The last item is repeated. `build` makes a tensor that is named twice the same one.
Span allowed_lengths(const Draft& draft, const std::vector<size_t>& lists,
                     const Examiner& examiner) {
  const Sketch& example = draft.ties.example;
  return lengths_around(std::ssize(example.input.arguments[lists[0]].items), kLongestList,
                        [&](size_t length) {
                          Sketch other = example;
                          for (const size_t p : lists) {
                            auto& items = other.input.arguments[p].items;
                            items.resize(length, Item(items.back()));
                          }
                          return examiner.allows(other);
                        });
}

}  // namespace

void widen_arguments(Draft& draft, const Examiner& examiner, std::span<const std::string> words) {
  for (size_t p = 0; p < draft.arguments.size(); ++p) {
    const Type type = examiner.signature[p].type;
    const ArgumentStudy study(draft, p, examiner);
    Draft::ArgumentForm form;
    form.is_free =
        type == Type::device || type == Type::absent || (type != Type::tensor && study.is_free());
    if (!form.is_free) {
      form.or_none = study.allows_none();
      form.text = study.text(words);
    }
    draft.arguments[p] = std::move(form);
  }
}

void widen_lists(Draft& draft, const Examiner& examiner) {
  const auto& arguments = draft.ties.example.input.arguments;
  std::vector<size_t> lists;
  for (size_t p = 0; p < arguments.size(); ++p) {
    if (!arguments[p].is_list || arguments[p].items.empty() || draft.arguments[p].is_free) continue;
    const std::vector<std::string> texts = item_texts(draft, examiner.signature, p);
    if (std::ranges::count(texts, texts[0]) == std::ssize(texts)) lists.push_back(p);
  }
  std::erase_if(lists, [&](size_t p) {
    const Span length = allowed_lengths(draft, {p}, examiner);
    if (!length.is_single()) draft.arguments[p].length = length;
    return !length.is_single();
  });
  while (!lists.empty()) {
    const size_t own = arguments[lists[0]].items.size();
    const auto rest = std::ranges::stable_partition(
        lists, [&](size_t p) { return arguments[p].items.size() != own; });
    const std::vector<size_t> group(rest.begin(), rest.end());
    lists.erase(rest.begin(), rest.end());
    const Span length = allowed_lengths(draft, group, examiner);
    for (const size_t p : group) {
      draft.arguments[p].length = length;
      if (p != group[0] && !length.is_single()) draft.arguments[p].same_length_as = group[0];
    }
  }
}

}  // namespace opfuzz
