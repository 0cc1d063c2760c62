#include "ops/torch/loader/link_errors.h"

#include <cxxabi.h>
#include <memory>

#include "ops/torch/loader/process.h"
#include "ops/torch/loader/python_stand_in.h"

namespace opfuzz::loader {
namespace {

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

// By the namespace that it lies in: a user's own function mentions at::Tensor too.
bool is_torch_symbol(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return starts_with_any(symbol, {"aoti_torch_", "torch_"});
  symbol.remove_prefix(std::min(symbol.find_first_of("123456789"), symbol.size()));
  return starts_with_any(symbol, {"2at", "3c10", "5torch", "6caffe2"});
}

// The new ABI's strings are std::__cxx11::basic_string.
bool needs_old_abi(const std::string& symbol) {
  return is_torch_symbol(symbol) && !is_defined(symbol) &&
         has_any(demangled(symbol), {"std::string", "std::basic_string<"});
}

constexpr const char* kNeedsPython =
    ", so it is part of a Python extension module. opfuzz stands in for Python only in the "
    "libraries that --load names: link the operators without Python";

std::string explain_symbol(const std::string& symbol, const Linkage& linkage) {
  if (std::ranges::any_of(linkage.imports, needs_old_abi)) {
    return "it is built with the old C++ ABI, and this PyTorch with the new one. Build it again "
           "with -D_GLIBCXX_USE_CXX11_ABI=1";
  }
  if (is_python_symbol(symbol)) return cat("a library that it links needs ", symbol, kNeedsPython);
  if (starts_with_any(symbol, {"__asan_", "__ubsan_", "__tsan_", "__msan_"})) {
    return cat("it is built with a sanitizer, whose ", symbol,
               " is missing. Name the sanitizer's runtime library in LD_PRELOAD");
  }
  if (is_torch_symbol(symbol)) {
    return cat("it needs ", demangled(symbol), ", which PyTorch " OPFUZZ_TORCH_VERSION " lacks. ",
               "It seems built against another PyTorch: set OPFUZZ_TORCH to that one, or build it "
               "again against this one");
  }
  return cat("nothing defines ", demangled(symbol),
             ". Add the source file or the library that has it to the link");
}

std::string explain_dependency(const std::string& name) {
  if (is_python_library(name)) return cat("a library that it links needs ", name, kNeedsPython);
  const bool is_cuda = starts_with_any(
      name, {"libcuda", "libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver",
             "libcusparse", "libnccl", "libnvrtc", "libnvjpeg", "libnvJitLink"});
  return cat("it needs ", is_cuda ? "CUDA's " : "", name,
             ", which is not found. Add its folder to LD_LIBRARY_PATH",
             is_cuda ? ", or take the library's CPU build" : "");
}

}  // namespace

std::string explain_link_error(const std::string& error, const Linkage& linkage) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  if (const size_t at = error.find(kUndefined); at != std::string::npos) {
    const std::string rest = error.substr(at + kUndefined.size());
    return explain_symbol(rest.substr(0, rest.find(',')), linkage);
  }
  if (const size_t at = error.find(": cannot open shared object file"); at != std::string::npos)
    return explain_dependency(error.substr(0, at));
  if (has_any(error, {"version `GLIBC", "version `CXXABI"}))
    return cat(error, ". It is built for a newer C or C++ runtime: build it on this system");
  if (has_any(error, {"position-independent executable"}))
    return "it is a program; link it as a library (-shared)";
  return error;
}

}  // namespace opfuzz::loader
