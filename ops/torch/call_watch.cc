#include "ops/torch/call_watch.h"

#include <algorithm>
#include <utility>

#include <ATen/core/function_schema.h>
#include <ATen/record_function.h>

#include "generators/edit.h"
#include "generators/text.h"
#include "ops/torch/schema.h"
#include "ops/torch/tensors.h"

namespace opfuzz {
namespace {

constexpr int64_t kMostBytes = int64_t{1} << 20;

// The library's callbacks are plain functions, with no room for a context.
thread_local const std::function<void(const Case&)>* watcher = nullptr;

std::optional<Tensor> read_argument_tensor(const at::Tensor& tensor) {
  Result result;
  if (!tensor.is_cpu() || !read_tensor(tensor, kMostBytes, result) ||
      result.kind != Result::Kind::tensor)
    return std::nullopt;
  const View view{result.values.dtype,     result.values.shape, result.strides,
                  tensor.storage_offset(), tensor.is_conj(),    tensor.is_neg()};
  return relaid(literal_tensor(result.values), layout_of(view));
}

bool add_item(const c10::IValue& value, const Parameter& parameter, Case& call) {
  auto& items = call.arguments.back().items;
  if (!value.isTensor() || !value.toTensor().defined()) {
    items.push_back(read_item(value, parameter));
    return true;
  }
  std::optional<Tensor> tensor = read_argument_tensor(value.toTensor());
  if (!tensor) return false;
  items.emplace_back(TensorId{call.tensors.size()});
  call.tensors.push_back(std::move(*tensor));
  return true;
}

std::optional<Case> read_call(const at::RecordFunction& record) {
  const std::optional<c10::FunctionSchema> schema = record.operator_schema();
  if (!schema || schema->arguments().size() != record.inputs().size()) return std::nullopt;
  const std::string& overload = schema->overload_name();
  Case call{.op = overload.empty() ? schema->name() : cat(schema->name(), ".", overload)};
  for (size_t i = 0; i < record.inputs().size(); ++i) {
    const c10::IValue& value = record.inputs()[i];
    const Parameter parameter = read_parameter(schema->arguments()[i]);
    call.arguments.push_back({parameter.name, value.isList(), {}});
    const auto add = [&](const c10::IValue& item) { return add_item(item, parameter, call); };
    if (value.isList() ? !std::ranges::all_of(value.toListRef(), add) : !add(value))
      return std::nullopt;
  }
  return call;
}

std::unique_ptr<at::ObserverContext> on_call(const at::RecordFunction& record) {
  // Reading a tensor may call operators too.
  const auto* see = std::exchange(watcher, nullptr);
  if (see == nullptr) return nullptr;
  if (const std::optional<Case> call = read_call(record)) (*see)(*call);
  watcher = see;
  return nullptr;
}

class Watching {
 public:
  explicit Watching(const std::function<void(const Case&)>& see)
      : handle_(
            at::addThreadLocalCallback(at::RecordFunctionCallback(on_call).needsInputs(true).scopes(
                {at::RecordScope::FUNCTION}))) {
    watcher = &see;
  }
  Watching(const Watching&) = delete;
  Watching& operator=(const Watching&) = delete;
  ~Watching() {
    watcher = nullptr;
    at::removeCallback(handle_);
  }

 private:
  at::CallbackHandle handle_;
};

}  // namespace

void watch_dispatcher(const std::function<void()>& work,
                      const std::function<void(const Case&)>& see) {
  const Watching watching(see);
  work();
}

}  // namespace opfuzz
