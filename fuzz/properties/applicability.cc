#include "fuzz/properties/applicability.h"

#include <algorithm>

namespace opfuzz {
namespace {

using namespace std::string_view_literals;

// Python's forms of a call take several times as long as all its others.
constexpr uint64_t kCasesPerRespelling = 32;

// The results that the plain call returned, and did not write to one of its arguments.
std::span<const Result> fresh_results(const Call& plain) {
  const auto end = std::find_if(plain.results.begin(), plain.results.end(),
                                [](const Result& r) { return r.operand >= 0; });
  return {plain.results.data(), static_cast<size_t>(end - plain.results.begin())};
}

// The first tensor that the in-place variant puts a result in, and for which `test(self, result)`.
template <class Test>
std::optional<size_t> find_target(const Variant& variant, const Call& plain, Test test) {
  const std::span<const Result> results = fresh_results(plain);
  size_t next = 0;
  std::optional<size_t> found;
  for (const size_t parameter : variant.written) {
    for_each_tensor(plain.input->arguments[parameter], [&](size_t i) {
      if (!found && next < results.size() && test(plain.input->tensors[i], results[next].values))
        found = i;
      ++next;
    });
  }
  return found;
}

std::string_view inplace_obstacle(const Variant& variant, const Operator& op, const Call& plain) {
  if (!op.traits.changes_view &&
      find_target(variant, plain, [](const View& self, const Array& result) {
        return self.shape != result.shape;
      })) {
    return "self does not have the result's shape";
  }
  const auto unsafe = find_target(variant, plain, [](const View& self, const Array& result) {
    return !casts_safely(result.dtype, self.dtype);
  });
  return unsafe && !plain.input->refusals ? "calls that are expected to refuse are only sampled"sv
                                          : ""sv;
}

std::string_view overload_obstacle(const Variant& variant, const Case& input) {
  if (input.tensors.empty()) return "no tensor gives the scalar a dtype";
  const DType dtype = input.tensors[0].dtype;
  for (const Slot& slot : variant.slots) {
    const auto* number = slot.source == Slot::Source::scalar_as_tensor
                             ? input.arguments[slot.parameter].get<Number>()
                             : nullptr;
    if (number == nullptr) continue;
    const Number held = rounded(dtype, *number);
    // A large integer can change in a conversion to double, which would hide that it does not fit.
    const bool fits = category(*number) <= info(dtype).category &&
                      (identical(held, *number) || (as_complex(held) == as_complex(*number) &&
                                                    magnitude(as_complex(held)) < 0x1p53));
    if (!fits) return "the scalar does not fit the tensor's dtype";
  }
  return {};
}

}  // namespace

std::string_view obstacle_to_spelling(const Variant& variant, const Operator& op,
                                      const Case& input) {
  if (!variant.is_respelt()) return {};
  const Spelling& spelling = *variant.spelling;
  if (input.seed % kCasesPerRespelling != 0) return "calls through Python are only sampled";
  const auto is_default = [&](size_t p) {
    return input.arguments[p] == op.signature[p].default_value;
  };
  if (!std::ranges::all_of(spelling.omitted, is_default))
    return "the Python form cannot pass one of the arguments";
  for (size_t p = 0; p < op.signature.size(); ++p) {
    if (input.arguments[p].is_none() && op.signature[p].default_value && !is_default(p))
      return "Python takes None for the default";
  }
  if (!spelling.number) return {};
  const Tensor& scalar = input.tensors[input.arguments[*spelling.number].get<TensorId>()->index];
  // A number counts for less than a tensor in type promotion.
  const auto has_its_dtype = [&](const Tensor& tensor) { return tensor.dtype == scalar.dtype; };
  return scalar.shape.empty() && std::ranges::all_of(input.tensors, has_its_dtype)
             ? ""
             : "no number can stand for the tensor";
}

bool takes_ready_memory(const Variant& variant) {
  return std::ranges::any_of(variant.slots, [](const Slot& slot) {
    return slot.source == Slot::Source::destination && !slot.keyword_only;
  });
}

std::string_view obstacle_to(const Variant& variant, const Operator& op, const Call& plain) {
  if (const std::string_view reason = obstacle_to_spelling(variant, op, *plain.input);
      !reason.empty())
    return reason;
  if (variant.form == op.variants[0].form) return {};
  if (variant.form == Form::overload) return overload_obstacle(variant, *plain.input);
  if (variant.form == Form::out) {
    const auto waiver = op.traits.waivers.find("out");
    if (waiver != op.traits.waivers.end()) return waiver->second;
  }
  if (std::ranges::any_of(fresh_results(plain), [](const Result& r) {
        return r.kind != Result::Kind::tensor && r.kind != Result::Kind::outline;
      })) {
    return "a result is not a dense tensor";
  }
  const Destination& destination = plain.input->destination;
  if (takes_ready_memory(variant) &&
      (destination.kind == Destination::Kind::empty || destination.dtype))
    return "a positional out must have the result's shape and dtype";
  return variant.form == Form::inplace ? inplace_obstacle(variant, op, plain) : "";
}

std::optional<size_t> tensor_to_grow(const Variant& variant, const Operator& op,
                                     const Call& plain) {
  if (variant.form != Form::inplace || op.traits.changes_view ||
      !obstacle_to_spelling(variant, op, *plain.input).empty())
    return std::nullopt;
  return find_target(variant, plain, [](const View& self, const Array& result) {
    return self.shape != result.shape && broadcasts_to(self.shape, result.shape);
  });
}

std::optional<DType> requested_dtype(const Operator& op, const Case& input) {
  for (size_t i = 0; i < op.signature.size(); ++i) {
    const auto* name = input.arguments[i].get<std::string>();
    if (op.signature[i].type == Type::dtype && name != nullptr) return find_dtype(*name);
  }
  return std::nullopt;
}

SmallVector<View, 2> destination_views(const Variant& variant, const Operator& op,
                                       const Call& plain) {
  const Case& input = *plain.input;
  SmallVector<View, 2> views;
  if (!plain.returned()) {
    const DType dtype = requested_dtype(op, input).value_or(
        input.tensors.empty() ? DType::float32 : input.tensors[0].dtype);
    views.resize(std::ranges::count(variant.slots, Slot::Source::destination, &Slot::source),
                 plain_view(dtype, {0}));
    return views;
  }
  const bool resized = input.destination.kind == Destination::Kind::empty;
  for (const Result& result : fresh_results(plain)) {
    const DType dtype =
        views.empty() ? input.destination.dtype.value_or(result.values.dtype) : result.values.dtype;
    views.push_back(plain_view(dtype, resized ? Dims{0} : result.values.shape));
  }
  return views;
}

}  // namespace opfuzz
