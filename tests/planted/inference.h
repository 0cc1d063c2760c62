// What the kernels of libengine.so share.
#pragma once

#include <cmath>

#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <torch/library.h>

#include "faults.h"

// The dtypes that models are served in.
#define ENGINE_DISPATCH(tensor, name, ...)                     \
  AT_DISPATCH_SWITCH((tensor).scalar_type(), name,             \
                     AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__) \
                         AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(__VA_ARGS__))

namespace engine {

using at::Tensor;
using planted::is_faulty;
using MaybeTensor = std::optional<Tensor>;

// A tensor's elements in row-major order: its own memory where it is contiguous, or else a copy.
template <class T>
class Dense {
 public:
  explicit Dense(const Tensor& tensor)
      : tensor_(tensor), dense_(tensor.contiguous()), data_(dense_.data_ptr<T>()) {}

  T& operator[](int64_t i) const { return data_[i]; }
  T* from(int64_t i) const { return data_ + i; }

  void write_back() const {
    if (!dense_.is_same(tensor_)) tensor_.copy_(dense_);
    tensor_.unsafeGetTensorImpl()->bump_version();
  }

 private:
  Tensor tensor_;
  Tensor dense_;
  T* data_;
};

inline int64_t count_rows(const Tensor& tensor) {
  return tensor.size(-1) == 0 ? 0 : tensor.numel() / tensor.size(-1);
}

inline int64_t round_up(int64_t count, int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

inline float silu(float x) { return x / (1 + std::exp(-x)); }
inline float gelu(float x) { return x / (1 + std::exp(-1.702F * x)); }

template <class Kernel>
void define(torch::Library& library, const char* schema, Kernel* kernel) {
  library.def(schema, torch::dispatch(c10::DispatchKey::CPU, kernel));
}

}  // namespace engine
