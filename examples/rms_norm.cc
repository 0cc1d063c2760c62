// RMS normalisation as an inference engine has it: the caller owns `out`, and nothing is returned.
#include <cmath>

#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

void rms_norm(at::Tensor& out, const at::Tensor& input, const at::Tensor& weight, double epsilon) {
  TORCH_CHECK(input.dim() == 2, "input must be [tokens, hidden]");
  TORCH_CHECK(weight.dim() == 1 && weight.size(0) == input.size(1), "weight must be [hidden]");
  TORCH_CHECK(out.sizes() == input.sizes(), "out must have the shape of input");
  TORCH_CHECK(epsilon > 0, "epsilon must be positive");
  // Rows may lie apart, so that a slice of a fused QKV projection needs no copy.
  TORCH_CHECK(input.stride(1) == 1, "the rows of input must be contiguous");
  TORCH_CHECK(out.is_contiguous() && weight.is_contiguous(), "out and weight must be contiguous");

  const int64_t hidden = input.size(1);
  const float* w = weight.data_ptr<float>();
  for (int64_t token = 0; token < input.size(0); ++token) {
    const float* x = input.data_ptr<float>() + token * hidden;
    float* y = out.data_ptr<float>() + token * hidden;
    double squares = 0;
    for (int64_t i = 0; i < hidden; ++i) squares += static_cast<double>(x[i]) * x[i];
    const double scale = 1 / std::sqrt(squares / hidden + epsilon);
    for (int64_t i = 0; i < hidden; ++i) y[i] = x[i] * scale * w[i];
  }
  // Autograd must learn of a write through a raw pointer.
  out.unsafeGetTensorImpl()->bump_version();
}

}  // namespace

TORCH_LIBRARY(example, m) {
  m.def("rms_norm(Tensor(a!) out, Tensor input, Tensor weight, float epsilon) -> ()");
}

TORCH_LIBRARY_IMPL(example, CPU, m) { m.impl("rms_norm", rms_norm); }
