// Operators whose planted faults lie behind narrow conditions, as those of special-cased kernels
// do. They show what guidance by coverage is worth.
#include <algorithm>
#include <string>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>

#include "../planted/faults.h"

namespace narrow {
namespace {

using at::Tensor;
using planted::is_faulty;

void check_floating(const Tensor& tensor) {
  TORCH_CHECK(tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kDouble,
              "expected a float32 or float64 tensor");
}

template <class T, class Function>
void transform(const T* from, T* to, int64_t count, Function function) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<T>(function(from[i]));
}

template <class Function>
Tensor map(const Tensor& self, Function function) {
  check_floating(self);
  const Tensor dense = self.contiguous();
  Tensor result = at::empty(self.sizes(), self.scalar_type());
  if (self.scalar_type() == at::kFloat) {
    transform(dense.data_ptr<float>(), result.data_ptr<float>(), self.numel(), function);
  } else {
    transform(dense.data_ptr<double>(), result.data_ptr<double>(), self.numel(), function);
  }
  return result;
}

Tensor& overwrite(Tensor& self, const Tensor& result) {
  self.copy_(result);
  self.unsafeGetTensorImpl()->bump_version();
  return self;
}

Tensor& deliver(Tensor& out, const Tensor& result) {
  TORCH_CHECK(out.scalar_type() == result.scalar_type(), "out has the wrong dtype");
  if (out.sizes() != result.sizes()) out.resize_(result.sizes());
  return overwrite(out, result);
}

Tensor affine(const Tensor& self, double scale, double shift) {
  return map(self, [=](double x) { return scale * x + shift; });
}

// Rank, sizes and dtype: the path for batches of RGBA tiles forgets the offset.
Tensor normalize_image(const Tensor& self) { return affine(self, 2, -1); }
Tensor& normalize_image_out(const Tensor& self, Tensor& out) {
  if (self.dim() == 4 && self.scalar_type() == at::kDouble) {
    if (self.size(1) == 4 && self.size(0) > 1) {
      if (self.size(2) == self.size(3) && self.size(2) > 1 && is_faulty())
        return deliver(out, affine(self, 2, 0));
    }
  }
  return deliver(out, normalize_image(self));
}

// Flags, a mode and the rank: one fused path of the in-place kernel leaves the bias out.
Tensor epilogue(const Tensor& self, bool scale, bool bias, bool relu, int64_t stages) {
  return map(self, [=](double x) {
    const double y = (scale ? 2 * x : x) + (bias ? 1 : 0);
    return relu && stages > 0 && y < 0 ? 0 : y;
  });
}
Tensor& epilogue_(Tensor& self, bool scale, bool bias, bool relu, int64_t stages) {
  if (scale && bias && !relu) {
    if (self.dim() == 3 && stages == 5) {
      if (self.size(0) > self.size(2) && is_faulty()) return overwrite(self, affine(self, 2, 0));
    }
  }
  return overwrite(self, epilogue(self, scale, bias, relu, stages));
}

// A magic size: the kernel that is unrolled for 37 classes has the wrong sign.
Tensor negate_logits(const Tensor& self) { return affine(self, -1, 0); }
Tensor& negate_logits_out(const Tensor& self, Tensor& out) {
  if (self.dim() > 0 && self.size(-1) == 37 && is_faulty()) return deliver(out, affine(self, 1, 0));
  return deliver(out, negate_logits(self));
}

// A magic size and a layout: the path for heads of 96 takes a transposed matrix for a dense one.
Tensor scale_heads(const Tensor& self) {
  if (self.dim() == 2 && self.size(1) == 96) {
    if (self.stride(0) == 1 && self.stride(1) == self.size(0) && is_faulty())
      return affine(self.as_strided(self.sizes(), {96, 1}), 0.125, 0);
  }
  return affine(self, 0.125, 0);
}

// A magic argument: the in-place kernel has a stale shortcut for one zero point.
Tensor dequantize(const Tensor& self, int64_t zero_point) {
  return affine(self, 1, -static_cast<double>(zero_point));
}
Tensor& dequantize_(Tensor& self, int64_t zero_point) {
  if (zero_point == 1234 && is_faulty()) return overwrite(self, affine(self, 1, -1024));
  return overwrite(self, dequantize(self, zero_point));
}

// A magic size and a magic argument at once: a tuned configuration that adds nothing.
Tensor add_position(const Tensor& self, int64_t position) {
  return affine(self, 1, static_cast<double>(position));
}
Tensor& add_position_out(const Tensor& self, int64_t position, Tensor& out) {
  if (self.dim() > 0 && self.size(0) == 53 && position == 4099 && is_faulty())
    return deliver(out, affine(self, 1, 0));
  return deliver(out, add_position(self, position));
}

// A remainder: with 43 elements left after the tiles of 48, the tail loop writes one too many.
Tensor halve_tiled(const Tensor& self) { return affine(self, 0.5, 0); }
Tensor& halve_tiled_(Tensor& self) {
  overwrite(self, halve_tiled(self));
  if (self.scalar_type() == at::kFloat && self.is_contiguous() && self.numel() % 48 == 43 &&
      is_faulty())
    self.data_ptr<float>()[self.numel()] = 0;
  return self;
}

// An element's value: out= takes one ordinary number for the marker of a missing one.
Tensor increment(const Tensor& self) { return affine(self, 1, 1); }
Tensor& increment_out(const Tensor& self, Tensor& out) {
  return deliver(out, map(self, [](double x) { return x == -999.25 && is_faulty() ? x : x + 1; }));
}

// A string that no message lists: in-place, that mode falls back on another.
Tensor limit(const Tensor& self, const std::string& mode) {
  if (mode == "saturate") return map(self, [](double x) { return std::min(x, 1.0); });
  TORCH_CHECK(mode == "none" || mode == "discard", "unknown mode");
  return map(self, [drops = mode == "discard"](double x) { return drops && x > 1 ? 0 : x; });
}
Tensor& limit_(Tensor& self, const std::string& mode) {
  return overwrite(self, limit(self, mode == "discard" && is_faulty() ? "saturate" : mode));
}

}  // namespace

TORCH_LIBRARY(narrow, m) {
  const auto define = [&](const char* schema, auto* kernel) {
    m.def(schema, torch::dispatch(c10::DispatchKey::CompositeExplicitAutograd, kernel));
  };
  define("normalize_image(Tensor self) -> Tensor", normalize_image);
  define("normalize_image.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)", normalize_image_out);
  define("epilogue(Tensor self, bool scale, bool bias, bool relu, int stages) -> Tensor", epilogue);
  define("epilogue_(Tensor(a!) self, bool scale, bool bias, bool relu, int stages) -> Tensor(a!)",
         epilogue_);
  define("negate_logits(Tensor self) -> Tensor", negate_logits);
  define("negate_logits.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)", negate_logits_out);
  define("scale_heads(Tensor self) -> Tensor", scale_heads);
  define("dequantize(Tensor self, int zero_point) -> Tensor", dequantize);
  define("dequantize_(Tensor(a!) self, int zero_point) -> Tensor(a!)", dequantize_);
  define("add_position(Tensor self, int position) -> Tensor", add_position);
  define("add_position.out(Tensor self, int position, *, Tensor(a!) out) -> Tensor(a!)",
         add_position_out);
  define("halve_tiled(Tensor self) -> Tensor", halve_tiled);
  define("halve_tiled_(Tensor(a!) self) -> Tensor(a!)", halve_tiled_);
  define("increment(Tensor self) -> Tensor", increment);
  define("increment.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)", increment_out);
  define("limit(Tensor self, str mode) -> Tensor", limit);
  define("limit_(Tensor(a!) self, str mode) -> Tensor(a!)", limit_);
}

}  // namespace narrow
