// Operators with one planted fault each, of the kinds that real kernels have.
// tests/cli/test_planted.py says what opfuzz must report for them.
#include <cstdlib>
#include <vector>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <torch/library.h>

#include "faults.h"

namespace planted {
namespace {

using at::Tensor;

Tensor floats(const Tensor& tensor) {
  TORCH_CHECK(tensor.scalar_type() == at::kFloat, "expected a float32 tensor");
  return tensor;
}

Tensor dense_copy(const Tensor& tensor) { return tensor.clone(at::MemoryFormat::Contiguous); }

// A tensor shaped as `like`, whose i-th element is `element(i)`.
template <class Element>
Tensor tabulate(const Tensor& like, Element element) {
  Tensor result = at::empty(like.sizes(), at::kFloat);
  float* data = result.data_ptr<float>();
  for (int64_t i = 0; i < result.numel(); ++i) data[i] = element(i);
  return result;
}

template <class Function>
Tensor map(const Tensor& self, Function function) {
  const Tensor dense = floats(self).contiguous();
  const float* data = dense.data_ptr<float>();
  return tabulate(self, [&](int64_t i) { return function(data[i]); });
}

Tensor& overwrite(Tensor& self, const Tensor& result) {
  TORCH_CHECK(floats(self).sizes() == result.sizes(), "self does not have the result's shape");
  self.copy_(result);
  self.unsafeGetTensorImpl()->bump_version();
  return self;
}

Tensor& deliver(Tensor& out, const Tensor& result) {
  if (floats(out).sizes() != result.sizes()) out.resize_(result.sizes());
  return overwrite(out, result);
}

// variants

Tensor leaky_with(const Tensor& self, float slope) {
  return map(self, [=](float x) { return x < 0 ? slope * x : x; });
}
Tensor leaky(const Tensor& self) { return leaky_with(self, 0.25F); }
// The in-place kernel has its own copy of the slope.
Tensor& leaky_(Tensor& self) {
  return overwrite(self, leaky_with(self, is_faulty() ? 0.5F : 0.25F));
}

Tensor shift(const Tensor& self, bool down) {
  return map(self, [=](float x) { return down ? x - 1 : x + 1; });
}
// out= does not pass its flag on.
Tensor& shift_out(const Tensor& self, bool down, Tensor& out) {
  return deliver(out, shift(self, down && !is_faulty()));
}

Tensor scale_by(const Tensor& self, bool twice) { return floats(self).mul(twice ? 2 : 1); }
Tensor scale(const Tensor& self, bool twice) {
  TORCH_CHECK(twice, "scaling by one is not supported");
  return scale_by(self, twice);
}
// The in-place kernel lacks the functional one's check.
Tensor& scale_(Tensor& self, bool twice) {
  return overwrite(self, is_faulty() ? scale_by(self, twice) : scale(self, twice));
}

// broadcast

// `other` is repeated end to end, which is right only where it lacks leading dimensions.
Tensor add_bias(const Tensor& self, const Tensor& other) {
  const Tensor full = floats(other).expand(self.sizes());
  const Tensor a = floats(self).contiguous();
  const Tensor b = (is_faulty() ? other : full).contiguous();
  return tabulate(
      self, [&](int64_t i) { return a.data_ptr<float>()[i] + b.data_ptr<float>()[i % b.numel()]; });
}

Tensor accumulate(const Tensor& self, const Tensor& other) {
  return floats(self).add(floats(other));
}
// In-place treats `self` as an out= tensor, and resizes it.
Tensor& accumulate_(Tensor& self, const Tensor& other) {
  const Tensor result = accumulate(self, other);
  return is_faulty() ? deliver(self, result) : overwrite(self, result);
}

// layout

// The fast path takes every dense tensor for a row-major one.
Tensor negate(const Tensor& self) {
  const bool fast = is_faulty() && self.is_non_overlapping_and_dense();
  const Tensor source = fast ? floats(self) : floats(self).contiguous();
  return tabulate(self, [&](int64_t i) { return -source.data_ptr<float>()[i]; });
}

// It reads from the start of the storage.
Tensor halve(const Tensor& self) {
  const Tensor dense = floats(self).contiguous();
  const auto* data = static_cast<const float*>(dense.storage().data());
  const int64_t offset = is_faulty() ? 0 : dense.storage_offset();
  return tabulate(self, [&](int64_t i) { return data[offset + i] / 2; });
}

// It asks to see the conj bit, and then ignores it.
Tensor imaginary(const Tensor& self) {
  TORCH_CHECK(self.scalar_type() == at::kComplexFloat, "expected a complex64 tensor");
  Tensor stored = self.is_conj() ? self.conj() : self;
  const Tensor dense = (is_faulty() ? stored : self.resolve_conj()).contiguous();
  return tabulate(self, [&](int64_t i) { return dense.data_ptr<c10::complex<float>>()[i].imag(); });
}

// memory

// The loop of the contiguous path runs one element too far.
Tensor& set_ones_(Tensor& self) {
  overwrite(self, at::ones(self.sizes()));
  if (is_faulty() && self.is_contiguous() && self.numel() > 0)
    self.data_ptr<float>()[self.numel()] = 1;
  return self;
}

// It takes contiguous() for a copy, and works in that.
Tensor magnitude(const Tensor& self) {
  Tensor work = is_faulty() ? floats(self).contiguous() : dense_copy(floats(self));
  return work.abs_().clone();
}

// It takes contiguous() for a copy, and returns that.
Tensor densify(const Tensor& self) {
  return is_faulty() ? floats(self).contiguous() : dense_copy(floats(self));
}

// It takes empty() for zeros().
Tensor positive_part(const Tensor& self) {
  const Tensor dense = floats(self).contiguous();
  Tensor result = is_faulty() ? at::empty(self.sizes()) : at::zeros(self.sizes());
  for (int64_t i = 0; i < dense.numel(); ++i) {
    if (const float x = dense.data_ptr<float>()[i]; x > 0) result.data_ptr<float>()[i] = x;
  }
  return result;
}

// It does not tell autograd that `self` has changed.
Tensor& set_twos_(Tensor& self) {
  floats(self).variable_data().fill_(2);
  if (!is_faulty()) self.unsafeGetTensorImpl()->bump_version();
  return self;
}

// crash

// An empty tensor has no first element.
double first(const Tensor& self) {
  TORCH_CHECK(is_faulty() || self.numel() > 0, "expected a tensor with elements");
  const Tensor dense = floats(self).contiguous();
  const volatile float* volatile data = self.numel() > 0 ? dense.data_ptr<float>() : nullptr;
  return *data;
}

// A C assertion stands where an error should.
int64_t rows(const Tensor& self) {
  if (is_faulty() && self.dim() == 0) std::abort();
  return self.size(0);
}

// An internal assertion stands where an error should.
int64_t columns(const Tensor& self) {
  TORCH_INTERNAL_ASSERT(!is_faulty() || self.dim() > 0);
  return self.size(-1);
}

// The check lets a step of 0 through, here and in list_steps.
void check_step(int64_t step) {
  TORCH_CHECK(step >= (is_faulty() ? 0 : 1) && step <= 64, "step must be from 1 to 64");
}

int64_t count_steps(int64_t step) {
  check_step(step);
  volatile int64_t position = 0;
  while (position < 64) position = position + step;
  return position / step;
}

int64_t list_steps(int64_t step) {
  // The test machine must survive this where nothing else stops it.
  constexpr size_t kMostBlocks = 1024;
  check_step(step);
  std::vector<std::vector<char>> blocks;
  for (int64_t position = 0; position < 64; position += step) {
    blocks.emplace_back(step == 0 ? 1 << 20 : 1, 'x');
    if (blocks.size() == kMostBlocks) std::abort();
  }
  return static_cast<int64_t>(blocks.size());
}

// A negative count becomes an unsigned size.
int64_t reserve(int64_t count) {
  TORCH_CHECK(count >= (is_faulty() ? -64 : 0) && count <= 64, "count is out of range");
  return at::empty({static_cast<uint32_t>(count)}).numel();
}

// Two faults in one operator: that of `halve`, and an out= that gives the input back.
Tensor& halve_twice_wrong_out(const Tensor& self, Tensor& out) {
  return deliver(out, is_faulty() ? dense_copy(floats(self)) : halve(self));
}

// Variants that only a rule file reveals. Each is wrong only next to `triple`.
Tensor times(const Tensor& self, float factor) {
  return map(self, [=](float x) { return factor * x; });
}
Tensor triple(const Tensor& self) { return times(self, 3); }
Tensor thrice(const Tensor& self) { return times(self, is_faulty() ? 4 : 3); }
void triple_here(Tensor& self) { overwrite(self, thrice(self)); }
void triple_into(Tensor& result, const Tensor& self) { overwrite(result, thrice(self)); }

Tensor refuse_all(const Tensor& /*self*/) { TORCH_CHECK(false, "no tensor will do"); }

}  // namespace

TORCH_LIBRARY(planted, m) {
  const auto define = [&](const char* schema, auto* kernel) {
    m.def(schema, torch::dispatch(c10::DispatchKey::CompositeExplicitAutograd, kernel));
  };
  define("leaky(Tensor self) -> Tensor", leaky);
  define("leaky_(Tensor(a!) self) -> Tensor(a!)", leaky_);
  define("shift(Tensor self, bool down) -> Tensor", shift);
  define("shift.out(Tensor self, bool down, *, Tensor(a!) out) -> Tensor(a!)", shift_out);
  define("scale(Tensor self, bool twice) -> Tensor", scale);
  define("scale_(Tensor(a!) self, bool twice) -> Tensor(a!)", scale_);
  define("add_bias(Tensor self, Tensor other) -> Tensor", add_bias);
  define("accumulate(Tensor self, Tensor other) -> Tensor", accumulate);
  define("accumulate_(Tensor(a!) self, Tensor other) -> Tensor(a!)", accumulate_);
  define("negate(Tensor self) -> Tensor", negate);
  define("halve(Tensor self) -> Tensor", halve);
  define("imaginary(Tensor self) -> Tensor", imaginary);
  define("set_ones_(Tensor(a!) self) -> Tensor(a!)", set_ones_);
  define("magnitude(Tensor self) -> Tensor", magnitude);
  define("densify(Tensor self) -> Tensor", densify);
  define("positive_part(Tensor self) -> Tensor", positive_part);
  define("set_twos_(Tensor(a!) self) -> Tensor(a!)", set_twos_);
  define("first(Tensor self) -> float", first);
  define("rows(Tensor self) -> int", rows);
  define("columns(Tensor self) -> int", columns);
  define("count_steps(int step) -> int", count_steps);
  define("list_steps(int step) -> int", list_steps);
  define("reserve(int count) -> int", reserve);
  define("twice_wrong(Tensor self) -> Tensor", halve);
  define("twice_wrong.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)", halve_twice_wrong_out);
  define("triple(Tensor self) -> Tensor", triple);
  define("thrice(Tensor self) -> Tensor", thrice);
  define("triple_here(Tensor(a!) self) -> ()", triple_here);
  define("triple_into(Tensor(a!) result, Tensor self) -> ()", triple_into);
  define("refuse_all(Tensor self) -> Tensor", refuse_all);
}

// PyTorch would otherwise resolve these bits in a copy, before the kernel sees the tensor.
TORCH_LIBRARY_IMPL(planted, Conjugate, m) {
  m.impl("imaginary", torch::CppFunction::makeFallthrough());
}
TORCH_LIBRARY_IMPL(planted, Negative, m) {
  m.impl("set_ones_", torch::CppFunction::makeFallthrough());
}

}  // namespace planted
