// Operators that spoil the tensor object which they were given, as a stray write into the heap may.
// Nothing dies of it: the next look at the tensor's sizes raises an error.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

at::Tensor always(const at::Tensor& self) {
  at::Tensor result = self.clone();
  self.unsafeGetTensorImpl()->set_python_custom_sizes_strides(
      c10::TensorImpl::SizesStridesPolicy::CustomSizes);
  return result;
}

// No single case makes so many calls.
at::Tensor late(const at::Tensor& self) {
  constexpr int kSoundCalls = 1000;
  static int calls = 0;
  return ++calls > kSoundCalls ? always(self) : self.clone();
}

}  // namespace

TORCH_LIBRARY(damage, library) {
  library.def("always(Tensor self) -> Tensor", torch::dispatch(c10::DispatchKey::CPU, always));
  library.def("late(Tensor self) -> Tensor", torch::dispatch(c10::DispatchKey::CPU, late));
}
