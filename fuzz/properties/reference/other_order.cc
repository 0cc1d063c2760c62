#include "fuzz/properties/reference/other_order.h"

#include "fuzz/properties/hazards.h"

namespace opfuzz {
namespace {

// Whether an integer tensor has to be promoted to `result`, and a difference, a product or a sum
// that is taken before that can wrap.
bool wraps_before_promotion(const Operator& op, const Case& input, DType result) {
  bool may_wrap = false;
  for (size_t p = 0; p < op.signature.size(); ++p) {
    for_each_tensor(input.arguments[p], [&](size_t t) {
      const Tensor& tensor = input.tensors[t];
      const DTypeInfo& type = info(tensor.dtype);
      if (type.category != Category::integer || tensor.dtype == result ||
          op.signature[p].role != Role::none)
        return;
      const double largest = 2 * largest_finite(tensor.distinct_elements());
      may_wrap = may_wrap || type.lowest == 0 ||
                 largest * std::max(largest, static_cast<double>(tensor.count())) > type.highest;
    });
  }
  return may_wrap;
}

bool has_subnormal(const Case& input, DType dtype) {
  return std::ranges::any_of(input.tensors, [&](const Tensor& tensor) {
    for (int64_t i = 0; i < tensor.pattern_size(); ++i) {
      const double size = magnitude(as_complex(tensor.pattern_at(i)));
      if (size > 0 && size < info(dtype).smallest_normal) return true;
    }
    return false;
  });
}

// Counts no further than it takes to tell.
bool has_two_products(const formula::Node& node, int& count) {
  if (node.name == "*" || node.name == "/") ++count;
  // The terms of these series are powers of one operand to the other.
  if (node.name == "zeta" || node.name == "igamma" || node.name == "igammac") count += 2;
  return count >= 2 || std::ranges::any_of(node.operands, [&](const formula::Formula& operand) {
           return has_two_products(*operand, count);
         });
}

}  // namespace

std::string_view other_order_excuse(const Operator& op, const formula::Node& formula,
                                    const Inputs& inputs, const Failure& failure) {
  const Case& input = *failure.call->input;
  const formula::Context context = inputs.context();
  const DType dtype = context.result_dtype;
  const int operands = inputs.operands();
  const bool is_composite = operands > 1 || (!formula.is_elementwise && is_inexact(dtype));
  if (!context.follows_c && is_composite && dtype != DType::boolean &&
      wraps_before_promotion(op, input, dtype))
    return formula::kWraps;

  const Complex got = as_complex(failure.got);
  const bool is_at_limit = !is_finite(got) || got == 0.0;
  // Complex arithmetic passes through sums that are a little larger than its operands.
  const auto is_near_overflow = [&](const Tensor& tensor) {
    return 4 * largest_finite(tensor.distinct_elements()) > info(dtype).highest;
  };
  if (is_complex(dtype) && operands > 1 && is_at_limit &&
      std::ranges::any_of(input.tensors, is_near_overflow))
    return formula::kOverflow;

  // Half of a subnormal argument can be 0, and a pole.
  const DType computed = real_dtype(dtype) == DType::float64 ? DType::float64 : DType::float32;
  if (!context.follows_c && formula.is_elementwise && !is_finite(got) && !is_complex(dtype) &&
      has_subnormal(input, computed))
    return formula::kOverflow;

  int products = 0;
  const bool has_other_order =
      operands > 2 ||
      (operands == 2 && (!formula.is_elementwise || has_two_products(formula, products)));
  if (!is_inexact(dtype) || !has_other_order) return {};
  // What leaves the range of half, and not that of the float32 it is computed in, ends at a limit.
  const DType narrowest = inputs.narrowest_range();
  const DType range = narrowest == DType::float16 && !is_at_limit ? DType::float32 : narrowest;
  return Hazards(op, input).pair_may_overflow(range) ? formula::kOverflow : "";
}

}  // namespace opfuzz
