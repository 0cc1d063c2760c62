#include "generators/arguments.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "generators/shapes.h"
#include "generators/values.h"

namespace opfuzz {
namespace {

constexpr size_t kLongestList = 6;

// Values that are seldom valid, and that checks tend to forget.
int64_t wild_integer(Choices& choices) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  return choices.pick(std::to_array<int64_t>({0, -1, 0, -1, -2, 7, 9, 17, 33, 100, -100, 257,
                                              0x7fffffff, 0x100000000, kMost, -kMost - 1}));
}

const Dims& some_shape(Choices& choices, const Surroundings& around) {
  const size_t which = choices.below(around.tensors.size());
  return around.tensors.empty() ? around.base_shape : around.tensors[which].shape;
}

int64_t first_rank(const Surroundings& around) {
  return std::ssize(around.tensors.empty() ? around.base_shape : around.tensors[0].shape);
}

// Takes one choice.
int64_t usual_integer(Choices& choices, Role role, const Surroundings& around) {
  switch (role) {
    case Role::dimension: {
      const int64_t rank = std::max<int64_t>(first_rank(around), 1);
      const auto dim = static_cast<int64_t>(choices.below(3 * rank));
      return dim < 2 * rank ? dim / 2 : 2 * rank - 1 - dim;
    }
    case Role::positive: return choices.weighted<int64_t>({{1, 14}, {2, 7}, {3, 3}, {4, 1}});
    case Role::padding: return choices.weighted<int64_t>({{0, 14}, {1, 7}, {2, 3}, {3, 1}});
    case Role::shape: return draw_size(choices);
    default:
      return choices.weighted<int64_t>(
          {{0, 12}, {1, 14}, {2, 11}, {3, 6}, {4, 3}, {5, 2}, {8, 1}, {-1, 4}, {-2, 2}});
  }
}

int64_t draw_integer(Choices& choices, Role role, const Surroundings& around) {
  enum class Source : uint8_t { usual, size, wild };
  const unsigned size_weight = role == Role::dimension ? 0 : 30;
  switch (choices.weighted<Source>(
      {{Source::usual, 216}, {Source::size, size_weight}, {Source::wild, 10}})) {
    case Source::usual: break;
    case Source::size: {
      const Dims& shape = some_shape(choices, around);
      if (!shape.empty()) return choices.pick(shape);
      break;
    }
    case Source::wild: return wild_integer(choices);
  }
  return usual_integer(choices, role, around);
}

// Distinct dimensions, in order or shuffled, some counted from the end.
Dims draw_dimensions(Choices& choices, const Parameter& parameter, const Surroundings& around) {
  const int64_t rank = std::max<int64_t>(first_rank(around), 1);
  const auto suggested = std::max<int64_t>(static_cast<int64_t>(parameter.length), 1);
  const auto length =
      choices.weighted<int64_t>({{suggested, 11}, {2, 5}, {rank, 5}, {3, 1}, {0, 2}});
  Dims dims(rank);
  std::iota(dims.begin(), dims.end(), 0);
  const auto kept = static_cast<size_t>(std::min(length, rank));
  for (size_t i = 0; i < kept; ++i) std::swap(dims[i], dims[i + choices.below(dims.size() - i)]);
  dims.resize(kept);
  const unsigned negated = choices.chance(80) ? choices.byte() : 0;
  for (size_t i = 0; i < kept; ++i) dims[i] -= (negated >> i & 1) != 0 ? rank : 0;
  return dims;
}

// Another shape with as many elements, as `reshape` takes, or with more dimensions, as `expand`.
Dims refactored(Choices& choices, Dims shape) {
  const size_t d = choices.below(shape.size());
  const auto at = shape.begin() + static_cast<ptrdiff_t>(d);
  switch (shape.empty() ? 0 : choices.below(5)) {
    case 0: shape.insert(shape.begin(), draw_size(choices)); break;
    case 1: shape.insert(at, 1); break;
    case 2: *at = -1; break;
    case 3: std::reverse(shape.begin(), shape.end()); break;
    default:
      if (d == 0) return {element_count(shape)};
      shape[d - 1] *= *at;
      shape.erase(at);
  }
  return shape;
}

Dims draw_sizes(Choices& choices, const Parameter& parameter, const Surroundings& around) {
  enum class Source : uint8_t { repeated, separate, trailing_sizes, refactored };
  const bool is_shape = parameter.role == Role::shape || parameter.role == Role::none;
  const auto source =
      choices.weighted<Source>({{Source::repeated, 8},
                                {Source::separate, 10},
                                {Source::trailing_sizes, parameter.role == Role::padding ? 1U : 5U},
                                {Source::refactored, is_shape && parameter.length == 0 ? 6U : 0U}});
  const Dims& model = some_shape(choices, around);
  const size_t rank = model.size();
  const size_t spatial = rank > 2 ? rank - 2 : 1;
  const size_t length =
      parameter.length > 0
          ? choices.weighted<size_t>(
                {{parameter.length, 58}, {1, 3}, {0, 1}, {parameter.length + 1, 1}})
          : choices.weighted<size_t>(
                {{1, 5}, {2, 6}, {rank, 8}, {spatial, 8}, {3, 2}, {2 * spatial, 2}, {0, 1}});
  if (source == Source::refactored) return refactored(choices, model);
  if (source == Source::trailing_sizes && length <= rank) {
    return {model.end() - static_cast<ptrdiff_t>(length), model.end()};
  }
  Dims sizes(std::min(length, kLongestList), usual_integer(choices, parameter.role, around));
  for (size_t i = 1; i < sizes.size() && source != Source::repeated; ++i) {
    sizes[i] = usual_integer(choices, parameter.role, around);
  }
  return sizes;
}

Dims draw_integers(Choices& choices, const Parameter& parameter, const Surroundings& around) {
  const bool one_is_wild = choices.chance(10);
  const size_t where = choices.byte();
  const int64_t wild = wild_integer(choices);
  Dims values = parameter.role == Role::dimension ? draw_dimensions(choices, parameter, around)
                                                  : draw_sizes(choices, parameter, around);
  if (one_is_wild && !values.empty()) values[where * values.size() >> 8] = wild;
  return values;
}

// Takes two choices.
Number draw_number(Choices& choices, DType dtype) {
  constexpr auto kCommon =
      std::to_array({1.0, 0.5, 2.0, 0.0, 0.25, 3.0, -1.0, 0.1, 1e-5, 0.9, -0.5, -2.0});
  const auto style = choices.weighted<Style>({{Style::constant, 60},
                                              {Style::tame, 18},
                                              {Style::generic, 8},
                                              {Style::special, 11},
                                              {Style::wide, 3}});
  const unsigned choice = choices.byte();
  const double common = kCommon[choice * kCommon.size() >> 8];
  Random random(choice);
  const Number value = style == Style::constant && !is_complex(dtype)
                           ? rounded(widest(dtype), is_inexact(dtype) ? common : std::ceil(common))
                           : rounded(dtype, draw_element(random, style, dtype, 0));
  return std::holds_alternative<uint64_t>(value) ? Number(as_integer(value)) : value;
}

// Mostly of the tensors' own kind of number, which more operators accept.
Number draw_scalar(Choices& choices, DType base) {
  return draw_number(choices, choices.weighted<DType>({{base, 170},
                                                       {DType::int64, 42},
                                                       {DType::float64, 34},
                                                       {DType::boolean, 5},
                                                       {DType::complex128, 5}}));
}

std::string draw_word(Choices& choices, const Parameter& parameter) {
  if (parameter.words.empty() || (choices.chance(2) && !parameter.closed_words)) return "";
  return choices.pick(parameter.words);
}

Item draw_item(Choices& choices, const Parameter& parameter, const Surroundings& around) {
  switch (parameter.type) {
    case Type::integer: return Number(draw_integer(choices, parameter.role, around));
    case Type::floating: return draw_number(choices, DType::float64);
    case Type::boolean: return Number(choices.chance(128) && parameter.role != Role::promise);
    case Type::scalar: return draw_scalar(choices, around.base_dtype);
    case Type::text: return draw_word(choices, parameter);
    case Type::dtype:
      return std::string(
          info(choices.chance(190) ? draw_dtype(choices, around.dtypes) : around.base_dtype).name);
    case Type::device: return around.device;
    default: return None();
  }
}

}  // namespace

DType draw_dtype(Choices& choices, std::span<const DType> allowed) {
  using enum DType;
  if (!allowed.empty()) return choices.pick(allowed);
  return choices.weighted<DType>({{float32, 72},
                                  {float64, 34},
                                  {int64, 22},
                                  {int32, 12},
                                  {boolean, 11},
                                  {complex64, 17},
                                  {complex128, 12},
                                  {float16, 20},
                                  {bfloat16, 20},
                                  {uint8, 10},
                                  {int8, 7},
                                  {int16, 6},
                                  {complex32, 4},
                                  {uint16, 3},
                                  {uint32, 3},
                                  {uint64, 3}});
}

void draw_argument(Choices& choices, const Parameter& parameter, const Surroundings& around,
                   Argument& argument) {
  enum class Source : uint8_t { by_default, none, drawn };
  // A device is always named, or a factory would ignore the one under test.
  const bool may_omit = parameter.type != Type::device || around.device == "cpu";
  const bool none_is_default = parameter.default_value && parameter.default_value->is_none();
  const auto source = choices.weighted<Source>(
      {{Source::by_default, parameter.default_value && may_omit ? 4U : 0U},
       {Source::none, parameter.optional && !none_is_default && may_omit ? 2U : 0U},
       {Source::drawn, 5}});
  if (source == Source::by_default && parameter.default_value) {
    argument = *parameter.default_value;
  } else if (source == Source::none || parameter.type == Type::absent) {
    argument.items.emplace_back();
  } else if (!parameter.is_list) {
    argument.items.push_back(draw_item(choices, parameter, around));
  } else if (parameter.type == Type::integer) {
    argument.is_list = true;
    for (const int64_t value : draw_integers(choices, parameter, around))
      argument.items.emplace_back(Number(value));
  } else {
    argument.is_list = true;
    const auto drawn = choices.weighted<size_t>({{1, 8}, {2, 8}, {3, 5}, {4, 1}, {0, 1}});
    const size_t length = parameter.length > 0 ? parameter.length : drawn;
    for (size_t i = 0; i < length; ++i)
      argument.items.push_back(draw_item(choices, parameter, around));
  }
}

}  // namespace opfuzz
