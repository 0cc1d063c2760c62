#include "fuzz/learn/alter.h"

#include <algorithm>
#include <utility>

#include "generators/arguments.h"
#include "generators/domain.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr size_t kMostDimensions = 6;
constexpr size_t kLongestList = 12;
// A larger tensor is slow, and passes no check that a smaller one fails.
constexpr int64_t kMostElements = 20'000;
// A tensor of ten times as many is made a tenth as often.
constexpr double kUsualElements = 128;

Tensor harmless_tensor(DType dtype, const Dims& shape, Random& random) {
  Tensor tensor;
  static_cast<View&>(tensor) = plain_view(dtype, shape);
  if (is_inexact(dtype)) {
    fill_values(tensor, Style::unit, 1, random.next());
  } else if (tensor.count() > 0) {
    tensor.append(int64_t{random.one_in(4) ? 1 : 0});
  }
  return tensor;
}

DType usual_dtype(Role role, DType others) {
  if (role == Role::index) return DType::int64;
  return role == Role::mask ? DType::boolean : others;
}

DType first_dtype(const Scope& scope, Random& random) {
  return scope.dtypes.empty() ? DType::float32 : random.pick(scope.dtypes);
}

Item add_tensor(Case& input, Tensor tensor) {
  input.tensors.push_back(std::move(tensor));
  return TensorId{input.tensors.size() - 1};
}

Item harmless_item(const Parameter& parameter, const Scope& scope, int64_t size, Random& random) {
  switch (parameter.type) {
    case Type::integer:
      if (parameter.role == Role::dimension || parameter.role == Role::padding)
        return Number(int64_t{0});
      return Number(parameter.role == Role::shape || random.one_in(3) ? size : 1);
    case Type::floating: return Number(random.one_in(2) ? 0.5 : 1.0);
    case Type::scalar: return Number(int64_t{1});
    case Type::boolean: return Number(parameter.role != Role::promise && random.one_in(3));
    case Type::text: return parameter.words.empty() ? "" : random.pick(parameter.words);
    case Type::dtype: return std::string(info(first_dtype(scope, random)).name);
    case Type::device: return scope.device;
    default: return None();
  }
}

class Editor {
 public:
  Editor(Case& input, const Signature& signature, const Scope& scope, const Hints& hints,
         Random& random)
      : input_(input), signature_(signature), scope_(scope), hints_(hints), random_(random) {}

  void edit() {
    if (random_.one_in(3) && reconcile()) return;
    const size_t p = !hints_.parameters.empty() && !random_.one_in(4)
                         ? random_.pick(hints_.parameters)
                         : random_.below(signature_.size());
    const Parameter& parameter = signature_[p];
    Argument& argument = input_.arguments[p];
    if (parameter.type == Type::device || parameter.type == Type::absent) return;
    if (argument.is_none() || argument.items.empty()) return supply(parameter, argument);
    if (parameter.optional && random_.one_in(8)) {
      argument = {parameter.name, false, {None()}};
      return tidy(input_);
    }
    if (argument.is_list && random_.one_in(3)) return edit_list(parameter, argument);
    Item& item = argument.items[random_.below(argument.items.size())];
    if (const auto* id = std::get_if<TensorId>(&item)) return edit_tensor(id->index);
    if (parameter.type == Type::tensor) return;
    const Item fresh = some_item(parameter, item);
    if (parameter.type == Type::integer && parameter.role != Role::dimension &&
        std::holds_alternative<Number>(item) && random_.one_in(4))
      return replace_everywhere(as_integer(std::get<Number>(item)),
                                as_integer(std::get<Number>(fresh)));
    item = fresh;
    if (random_.one_in(2)) std::ranges::fill(argument.items, fresh);
  }

 private:
  template <class T>
  bool follows(const std::vector<T>& hints) {
    return !hints.empty() && random_.one_in(2);
  }
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_.below(high - low + 1));
  }
  const Tensor& some_tensor() { return input_.tensors[random_.below(input_.tensors.size())]; }

  // Hints come best first.
  template <class T>
  const T& some_hint(const std::vector<T>& hints) {
    return hints[random_.below(1 + random_.below(hints.size()))];
  }

  // A size or an integer that the case already has.
  int64_t own_number() {
    const Argument& argument = input_.arguments[random_.below(input_.arguments.size())];
    if (argument.items.empty()) return 1;
    const Item& item = argument.items[random_.below(argument.items.size())];
    if (const auto* number = std::get_if<Number>(&item))
      return std::clamp<int64_t>(as_integer(*number), 1, kMostElements);
    const auto* id = std::get_if<TensorId>(&item);
    if (id == nullptr || input_.tensors[id->index].shape.empty()) return 1;
    return random_.pick(input_.tensors[id->index].shape);
  }

  int64_t some_size(int64_t old) {
    if (follows(hints_.integers)) {
      const int64_t hint =
          random_.one_in(2) ? some_hint(hints_.integers) : random_.pick(hints_.integers);
      return random_.one_in(4) ? hint + between(-1, 1) : hint;
    }
    const int64_t base =
        random_.one_in(2) ? own_number() : std::clamp<int64_t>(old, 0, kMostElements);
    switch (random_.below(14)) {
      case 0:
      case 1: return 2 * base;
      case 2:
      case 3: return std::max<int64_t>(base / 2, 1);
      case 4: return base + 1;
      case 5: return std::max<int64_t>(base - 1, 1);
      case 6: return base * own_number();
      case 7: return base * between(3, 4);
      case 8: return int64_t{1} << between(2, 7);
      case 9:
      case 10: return between(1, 2);
      default: return own_number();
    }
  }

  size_t some_length(size_t old, size_t most) {
    const int64_t hint = hints_.integers.empty() ? -1 : random_.pick(hints_.integers);
    if (hint >= 0 && std::cmp_less_equal(hint, most) && !random_.one_in(3)) return hint;
    if (random_.one_in(2)) return between(1, 4);
    return std::min(most, old > 0 && random_.one_in(2) ? old - 1 : old + 1);
  }

  // Indices and masks keep the dtypes they need, whatever the scope.
  bool is_allowed(DType dtype, bool may_be_index) const {
    return scope_.dtypes.empty() || std::ranges::count(scope_.dtypes, dtype) > 0 ||
           (may_be_index && !is_inexact(dtype));
  }

  std::optional<DType> some_dtype(bool may_be_index) {
    auto choice = static_cast<uint8_t>(random_.next());
    Choices choices({&choice, 1});
    DType dtype = draw_dtype(choices, scope_.dtypes);
    if (!hints_.dtypes.empty() && !random_.one_in(4)) {
      dtype = random_.pick(hints_.dtypes);
    } else if (!input_.tensors.empty() && random_.one_in(2)) {
      dtype = some_tensor().dtype;
    }
    return is_allowed(dtype, may_be_index) ? std::optional(dtype) : std::nullopt;
  }

  double some_real() {
    if (follows(hints_.reals)) return some_hint(hints_.reals) * random_.pick(kNearOne);
    if (follows(hints_.integers)) return static_cast<double>(some_hint(hints_.integers));
    return random_.pick(std::to_array({0.0, 0.5, 1.0, 2.0, 0.1, 1e-5, -1.0, 3.0}));
  }

  // One that has a role mostly sets the size of the result, in each of several dimensions.
  int64_t some_integer(Role role, int64_t old) {
    const int64_t value = some_size(old);
    return role == Role::none || can_afford(8 * value, 0) ? value : old;
  }

  Item some_item(const Parameter& parameter, const Item& old) {
    const auto* number = std::get_if<Number>(&old);
    switch (parameter.type) {
      case Type::integer:
        if (parameter.role == Role::dimension) return Number(between(-2, 3));
        if (random_.one_in(3)) return Number(between(random_.one_in(4) ? -1 : 0, 2));
        return Number(some_integer(parameter.role, number != nullptr ? as_integer(*number) : 1));
      case Type::floating: return Number(some_real());
      case Type::scalar: return random_.one_in(2) ? Number(some_real()) : Number(some_size(1));
      case Type::boolean:
        return Number(parameter.role != Role::promise && old != Item(Number(true)));
      case Type::text:
        if (!parameter.closed_words && !hints_.words.empty() &&
            (parameter.words.empty() || random_.one_in(2)))
          return random_.pick(hints_.words);
        break;
      case Type::dtype:
        if (const auto dtype = some_dtype(false)) return std::string(info(*dtype).name);
        break;
      default: break;
    }
    return harmless_item(parameter, scope_, 1, random_);
  }

  Item another_item(const Parameter& parameter, const Argument& argument) {
    const Item last = argument.items.empty() ? Item() : argument.items.back();
    if (const auto* id = std::get_if<TensorId>(&last))
      return add_tensor(input_, input_.tensors[id->index]);
    if (parameter.type != Type::tensor) return last == Item() ? some_item(parameter, last) : last;
    const View model = input_.tensors.empty() ? plain_view(first_dtype(scope_, random_), {1})
                                              : View(some_tensor());
    const Dims shape =
        random_.one_in(2) || model.shape.empty() ? model.shape : Dims{random_.pick(model.shape)};
    return add_tensor(input_,
                      harmless_tensor(usual_dtype(parameter.role, model.dtype), shape, random_));
  }

  void set_length(const Parameter& parameter, Argument& argument, size_t length) {
    argument.items.resize(std::min(length, argument.items.size()));
    while (argument.items.size() < length)
      argument.items.push_back(another_item(parameter, argument));
  }

  // For an argument that is None or an empty list.
  void supply(const Parameter& parameter, Argument& argument) {
    argument.is_list = parameter.is_list;
    argument.items.clear();
    set_length(parameter, argument,
               !parameter.is_list     ? 1
               : parameter.length > 0 ? parameter.length
                                      : some_length(0, kLongestList));
    tidy(input_);
  }

  void edit_list(const Parameter& parameter, Argument& argument) {
    if (parameter.type == Type::integer && !input_.tensors.empty() && random_.one_in(2)) {
      const Dims shape = follows(hints_.shapes) ? random_.pick(hints_.shapes) : some_tensor().shape;
      const size_t length = random_.one_in(2) ? argument.items.size() : shape.size();
      argument.items.clear();
      for (size_t d = shape.size() - std::min(length, shape.size()); d < shape.size(); ++d)
        argument.items.emplace_back(Number(shape[d]));
      return;
    }
    const size_t old = argument.items.size();
    const size_t length = some_length(old, kLongestList);
    const bool together = random_.one_in(2);
    for (size_t p = 0; p < signature_.size(); ++p) {
      Argument& other = input_.arguments[p];
      if (&other == &argument || (together && other.is_list && other.items.size() == old))
        set_length(signature_[p], other, length);
    }
    tidy(input_);
  }

  // The luck is drawn once for a case, so that tensors whose sizes are tied mostly grow together.
  bool can_afford(int64_t count, int64_t before) const {
    return count <= before || luck_ * static_cast<double>(count) <= kUsualElements;
  }

  void set_shape(Tensor& tensor, const Dims& shape) const {
    const auto is_fit = [](int64_t size) { return size >= 0 && size <= kMostElements; };
    if (shape == tensor.shape || shape.size() > kMostDimensions ||
        !std::ranges::all_of(shape, is_fit) ||
        element_count(shape) > std::min(kMostElements, scope_.max_elements) ||
        !can_afford(element_count(shape), element_count(tensor.shape)))
      return;
    tensor = reshaped(tensor, shape);
  }

  // Equal numbers are likely to be tied.
  void replace_everywhere(int64_t from, int64_t to) {
    for (Tensor& tensor : input_.tensors) {
      Dims shape = tensor.shape;
      std::ranges::replace(shape, from, to);
      set_shape(tensor, shape);
    }
    for (size_t p = 0; p < signature_.size(); ++p) {
      if (signature_[p].type == Type::integer && signature_[p].role != Role::dimension)
        std::ranges::replace(input_.arguments[p].items, Item(Number(from)), Item(Number(to)));
    }
  }

  Dims with_another_rank(Dims shape) {
    const size_t rank = some_length(shape.size(), kMostDimensions);
    const bool in_front = random_.one_in(2);
    while (shape.size() > rank) shape.erase(in_front ? shape.begin() : shape.end() - 1);
    while (shape.size() < rank) shape.insert(in_front ? shape.begin() : shape.end(), own_number());
    return shape;
  }

  Dims borrowed_shape() {
    if (follows(hints_.shapes)) return random_.pick(hints_.shapes);
    Dims shape = some_tensor().shape;
    if (shape.empty()) return shape;
    switch (random_.below(6)) {
      case 0: shape.erase(shape.begin() + between(0, std::ssize(shape) - 1)); return shape;
      case 1: return {random_.pick(shape)};
      default: return shape;
    }
  }

  void edit_size(size_t t) {
    const Dims old = input_.tensors[t].shape;
    const size_t d = random_.below(old.size());
    const int64_t size = some_size(old[d]);
    const uint64_t company = random_.below(5);
    if (company == 0) return replace_everywhere(old[d], size);
    for (size_t other = 0; other < input_.tensors.size(); ++other) {
      Dims shape = input_.tensors[other].shape;
      // Below 0, the place wraps round and is out of range.
      const size_t place = company == 1 ? shape.size() - (old.size() - d) : d;
      const bool joins =
          other == t || (company == 2 && shape == old) ||
          (company <= 3 && company != 2 && place < shape.size() && shape[place] == old[d]);
      if (!joins) continue;
      shape[place] = size;
      set_shape(input_.tensors[other], shape);
    }
  }

  Domain some_domain(const Tensor& tensor) {
    using enum Structure;
    const auto bound = static_cast<double>(std::max<int64_t>(some_size(1), 1));
    if (random_.one_in(6)) {
      const double value = is_inexact(tensor.dtype) ? some_real() : bound;
      return {{value, value}};
    }
    if (!is_inexact(tensor.dtype)) {
      return random_.pick(std::to_array<Domain>({{{0, 0}},
                                                 {{0, 0}},
                                                 {{1, 1}},
                                                 {{0, bound - 1}},
                                                 {{1, bound}},
                                                 {{0, bound}, offsets},
                                                 {{0, bound}, boundaries},
                                                 {{0, bound}, boundaries},
                                                 {{}, permutation}}));
    }
    return random_.pick(std::to_array<Domain>({{{0, 1, true, true}},
                                               {{0, 1, true, true}},
                                               {{1, 9}},
                                               {{0, 0}},
                                               {{-4, 4}},
                                               {{}, probabilities},
                                               {{}, positive_definite},
                                               {{0, 9}, sorted},
                                               {{0, 9}, boxes}}));
  }

  void set_dtype(Tensor& tensor, DType dtype) {
    tensor = is_inexact(tensor.dtype) == is_inexact(dtype)
                 ? retyped(tensor, dtype)
                 : harmless_tensor(dtype, tensor.shape, random_);
  }

  void edit_dtype(size_t t) {
    const DType old = input_.tensors[t].dtype;
    const bool together = random_.one_in(3);
    const auto dtype = some_dtype(t > 0 && !together);
    if (!dtype) return;
    for (size_t other = 0; other < input_.tensors.size(); ++other) {
      Tensor& tensor = input_.tensors[other];
      if (other == t || (together && tensor.dtype == old)) set_dtype(tensor, *dtype);
    }
  }

  void edit_tensor(size_t t) {
    Tensor& tensor = input_.tensors[t];
    enum class Side : uint8_t { size, rank, shape, values, dtype };
    auto choice = static_cast<uint8_t>(random_.next());
    const auto side = Choices({&choice, 1})
                          .weighted<Side>({{Side::size, tensor.shape.empty() ? 0U : 6U},
                                           {Side::rank, hints_.is_about_rank ? 6U : 1U},
                                           {Side::shape, 2},
                                           {Side::values, 2},
                                           {Side::dtype, hints_.dtypes.empty() ? 1U : 14U}});
    if (side == Side::dtype) return edit_dtype(t);
    if (side == Side::size) return edit_size(t);
    if (side == Side::values) {
      tensor = reshaped(tensor, tensor.shape);
      return fill_domain(tensor, some_domain(tensor), Style::tame, random_.next());
    }
    const Dims old = tensor.shape;
    const Dims shape = side == Side::shape ? borrowed_shape() : with_another_rank(old);
    const bool together = random_.one_in(3);
    for (Tensor& other : input_.tensors) {
      if (&other == &tensor || (together && other.shape == old)) set_shape(other, shape);
    }
  }

  // A message that quotes two values mostly wants one of them to be the other.
  template <class T, class Replace>
  bool reconcile(const std::vector<T>& quoted, Replace replace) {
    if (quoted.size() < 2) return false;
    const T from = random_.pick(quoted);
    const T to = random_.pick(quoted);
    const size_t count = input_.tensors.size();
    const size_t start = random_.below(count);
    const bool everywhere = random_.one_in(4);
    bool changed = false;
    for (size_t i = 0; i < count && from != to && (everywhere || !changed); ++i)
      changed = replace((start + i) % count, from, to) || changed;
    return changed;
  }

  bool reconcile() {
    const auto dtype = [&](size_t t, DType from, DType to) {
      if (input_.tensors[t].dtype != from || !is_allowed(to, t > 0)) return false;
      set_dtype(input_.tensors[t], to);
      return true;
    };
    const auto shape = [&](size_t t, const Dims& from, const Dims& to) {
      if (input_.tensors[t].shape != from) return false;
      set_shape(input_.tensors[t], to);
      return true;
    };
    const auto size = [&](size_t t, int64_t from, int64_t to) {
      Dims sizes = input_.tensors[t].shape;
      const size_t d = random_.below(sizes.size());
      if (sizes.empty() || sizes[d] != from) return false;
      sizes[d] = to;
      set_shape(input_.tensors[t], sizes);
      return true;
    };
    return reconcile(hints_.dtypes, dtype) || reconcile(hints_.shapes, shape) ||
           reconcile(hints_.integers, size);
  }

  static constexpr auto kNearOne = std::to_array({1.0, 1.0, 1.001, 0.999});

  Case& input_;
  const Signature& signature_;
  const Scope& scope_;
  const Hints& hints_;
  Random& random_;
  double luck_ = random_.unit();
};

}  // namespace

void alter(Case& input, const Signature& signature, const Scope& scope, const Hints& hints,
           Random& random) {
  if (signature.empty()) return;
  Editor editor(input, signature, scope, hints, random);
  do {
    editor.edit();
  } while (random.one_in(3));
}

void guess(Case& input, const Signature& signature, const Scope& scope, Random& random) {
  const int64_t size = random.pick(std::to_array<int64_t>({1, 1, 2, 2, 2, 2, 4, 8}));
  const DType dtype = first_dtype(scope, random);
  const size_t usual_rank = 1 + random.below(4);
  const size_t list_length = 1 + random.below(3);
  const bool with_options = random.one_in(2);
  input.tensors.clear();
  input.arguments.clear();
  for (const Parameter& parameter : signature) {
    Argument& argument = input.arguments.emplace_back(Argument{parameter.name, false, {None()}});
    const bool may_omit = parameter.type != Type::device || scope.device == "cpu";
    if (may_omit && parameter.default_value && !(with_options && parameter.type == Type::tensor)) {
      argument = *parameter.default_value;
      continue;
    }
    if (may_omit && parameter.optional && !with_options) continue;
    Dims shape(random.one_in(3) ? 1 + random.below(usual_rank) : usual_rank, size);
    while (element_count(shape) > scope.max_elements) shape.pop_back();
    argument.is_list = parameter.is_list && parameter.type != Type::absent;
    argument.items.resize(!argument.is_list      ? 1
                          : parameter.length > 0 ? parameter.length
                                                 : list_length);
    for (Item& item : argument.items) {
      item = parameter.type == Type::tensor
                 ? add_tensor(input,
                              harmless_tensor(usual_dtype(parameter.role, dtype), shape, random))
                 : harmless_item(parameter, scope, size, random);
    }
  }
}

}  // namespace opfuzz
