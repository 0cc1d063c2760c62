#include "ops/torch/warm_up.h"

#include <cstdlib>
#include <dlfcn.h>

#include <ATen/Context.h>

namespace opfuzz {
namespace {

// MKL loads its code for this processor when it is first asked to compute.
void load_mkl_kernels() {
  float value = 1;
  float result = 0;
  const int one = 1;
  void* exp = dlsym(RTLD_DEFAULT, "vsExp");
  void* scale = dlsym(RTLD_DEFAULT, "sscal_");
  if (exp == nullptr || scale == nullptr) return;
  reinterpret_cast<void (*)(int, const float*, float*)>(exp)(1, &value, &result);
  reinterpret_cast<void (*)(const int*, const float*, float*, const int*)>(scale)(&one, &value,
                                                                                  &result, &one);
}

}  // namespace

void quieten_thread_pools() {
  // A case says how many threads it wants, and idle ones must not spin on the other workers' cores.
  for (const char* variable : {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}) setenv(variable, "1", 1);
  setenv("KMP_BLOCKTIME", "0", 1);
  // LLVM's OpenMP starts anew in each fork, and would visit every core and look for tools.
  // KMP_AFFINITY=disabled would abort the forks of a process in which it has started.
  setenv("KMP_TOPOLOGY_METHOD", "flat", 0);
  setenv("OMP_TOOL", "disabled", 0);
}

void warm_up_libtorch() {
  load_mkl_kernels();
  at::Context::supportedQEngines();  // which reads the processor's description
}

}  // namespace opfuzz
