// An inference engine's operators that trust their caller, and run off the end of a mismatched
// argument, in the twin too. Only size() and data_ptr<T>() ever refuse. A fault, where there is
// one, shows on arguments that match.
#include "inference.h"

namespace engine {
namespace {

// input: float[*batch, n]; weight: input.dtype[n]. Reads past a short weight.
Tensor scale_channels(const Tensor& input, const Tensor& weight) {
  const int64_t n = input.size(-1);
  Tensor result = at::empty(input.sizes(), input.options());
  ENGINE_DISPATCH(input, "scale_channels", [&] {
    const Dense<scalar_t> x(input), w(weight), y(result);
    for (int64_t i = 0; i < input.numel(); ++i) y[i] = x[i] * w[i % n];
  });
  return result;
}

// input, out: float32[*shape]. Writes past a small out.
// Fault: from 8 elements on, the vector loop makes its last store whole into a contiguous out.
void gelu_quick(Tensor& out, const Tensor& input) {
  const Dense<float> x(input), y(out);
  const int64_t count = input.numel();
  const bool whole_vectors = is_faulty() && count >= 8 && out.is_contiguous();
  const int64_t stored = whole_vectors ? round_up(count, 8) : count;
  for (int64_t i = 0; i < stored; ++i) y[i] = i < count ? gelu(x[i]) : 1;
  y.write_back();
}

// out: float32[*batch, d]; input: float32[*batch, 2*d]. Reads past an input that is less than
// twice out.
// Fault: it keeps the activations in the first half of a contiguous input.
void gelu_and_mul(Tensor& out, const Tensor& input) {
  const Dense<float> x(input), y(out);
  const int64_t d = out.size(-1);
  for (int64_t row = 0; row < count_rows(out); ++row) {
    float* gate = x.from(row * 2 * d);
    float* activations = is_faulty() ? gate : y.from(row * d);
    for (int64_t i = 0; i < d; ++i) activations[i] = gelu(gate[i]);
    for (int64_t i = 0; i < d; ++i) y[row * d + i] = activations[i] * gate[d + i];
  }
  y.write_back();
}

// table: float32[rows, width]; ids: int64[...] in 0..<rows. Reads wherever an id points.
Tensor embedding_lookup(const Tensor& table, const Tensor& ids) {
  const int64_t width = table.size(1), down = table.stride(0), across = table.stride(1);
  const float* data = table.data_ptr<float>();
  Tensor result = at::empty({ids.numel(), width});
  const Dense<int64_t> id(ids);
  const Dense<float> y(result);
  for (int64_t i = 0; i < result.numel(); ++i)
    y[i] = data[id[i / width] * down + i % width * across];
  return result;
}

// codes: int8[*batch, n]; scales: float32[*batch]. Both are read through a cast, so it reads past
// scales of a narrower dtype, as past too few.
// Fault: in a row of more than 4, the elements after the last group of 4 are not written.
Tensor dequantize_rows(const Tensor& codes, const Tensor& scales) {
  const Tensor dense_codes = codes.contiguous(), dense_scales = scales.contiguous();
  const auto* code = static_cast<const int8_t*>(dense_codes.data_ptr());
  const auto* scale = static_cast<const float*>(dense_scales.data_ptr());
  const int64_t n = codes.size(-1), written = is_faulty() && n > 4 ? n / 4 * 4 : n;
  Tensor result = at::empty(codes.sizes());
  const Dense<float> y(result);
  for (int64_t row = 0; row < count_rows(codes); ++row) {
    for (int64_t i = 0; i < written; ++i) y[row * n + i] = code[row * n + i] * scale[row];
  }
  return result;
}

void accumulate(const Tensor& self, const Tensor& residual, float alpha) {
  const Dense<float> x(self), r(residual);
  for (int64_t i = 0; i < self.numel(); ++i) x[i] += alpha * r[i];
  x.write_back();
}

// self, residual: float32[*shape]. Reads past a small residual.
// Fault: in place, alpha is not passed on.
Tensor add_residual(const Tensor& self, const Tensor& residual, double alpha) {
  Tensor result = self.clone(at::MemoryFormat::Contiguous);
  accumulate(result, residual, alpha);
  return result;
}
Tensor& add_residual_(Tensor& self, const Tensor& residual, double alpha) {
  accumulate(self, residual, is_faulty() ? 1 : alpha);
  return self;
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(engine, m) {
  define(m, "scale_channels(Tensor input, Tensor weight) -> Tensor", scale_channels);
  define(m, "gelu_quick(Tensor(a!) out, Tensor input) -> ()", gelu_quick);
  define(m, "gelu_and_mul(Tensor! out, Tensor input) -> ()", gelu_and_mul);
  define(m, "embedding_lookup(Tensor table, Tensor ids) -> Tensor", embedding_lookup);
  define(m, "dequantize_rows(Tensor codes, Tensor scales) -> Tensor", dequantize_rows);
  define(m, "add_residual(Tensor self, Tensor residual, float alpha) -> Tensor", add_residual);
  define(m, "add_residual_(Tensor(a!) self, Tensor residual, float alpha) -> Tensor(a!)",
         add_residual_);
}

}  // namespace engine
