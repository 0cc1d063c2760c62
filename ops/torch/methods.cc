#include "ops/torch/methods.h"

#include <algorithm>
#include <string_view>

#include <ATen/core/Tensor.h>
#include <ATen/core/boxing/impl/make_boxed_from_unboxed_functor.h>

namespace opfuzz {
namespace {

template <class Argument>
decltype(auto) unbox(c10::IValue& value) {
  return c10::impl::ivalue_to_arg<typename c10::impl::decay_if_not_tensor<Argument>::type,
                                  true>::call(value);
}

template <class Return, class... Arguments>
void adapt(Method::Function erased, Method::Stack& stack) {
  const auto function = reinterpret_cast<Return (*)(Arguments...)>(erased);
  [&]<size_t... I>(std::index_sequence<I...>) {
    if constexpr (std::is_void_v<Return>) {
      function(unbox<Arguments>(stack[I])...);
      stack.clear();
    } else {
      Return result = function(unbox<Arguments>(stack[I])...);
      stack.clear();
      c10::impl::push_outputs<Return, true>::call(std::move(result), &stack);
    }
  }(std::index_sequence_for<Arguments...>());
}

template <class Return, class... Arguments>
Method method(Return (*function)(Arguments...)) {
  return {reinterpret_cast<Method::Function>(function), &adapt<Return, Arguments...>};
}

struct Row {
  std::string_view schema_name;
  Method method;
};

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

std::vector<Row> sorted_rows() {
  std::vector<Row> rows{
#include "method_table.inc"
  };
  std::ranges::sort(rows, {}, &Row::schema_name);
  return rows;
}

}  // namespace

const Method* find_method(const std::string& schema_name) {
  static const std::vector<Row> rows = sorted_rows();
  const auto found =
      std::ranges::lower_bound(rows, std::string_view(schema_name), {}, &Row::schema_name);
  return found != rows.end() && found->schema_name == schema_name ? &found->method : nullptr;
}

}  // namespace opfuzz
