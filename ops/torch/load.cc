#include "ops/torch/load.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <iostream>

#include "generators/text.h"
#include "ops/torch/schema.h"

namespace opfuzz {
namespace {

namespace fs = std::filesystem;

// A terminate handler takes no arguments.
const char* library_being_loaded = "";

// An exception from a library's static initialiser cannot cross dlopen, and ends up here.
[[noreturn]] void exit_on_failed_registration() {
  std::string cause = "it called std::terminate";
  try {
    if (std::current_exception()) std::rethrow_exception(std::current_exception());
  } catch (const std::exception& error) {
    cause = first_line(error.what());
  } catch (...) {
    cause = "it threw something that is no std::exception";
  }
  std::cerr << "opfuzz: cannot load " << library_being_loaded << ": " << cause << '\n';
  std::_Exit(2);
}

}  // namespace

std::set<std::string> load_library(const std::string& path) {
  if (!fs::is_regular_file(path))
    throw InputError(cat("cannot load ", path, ": there is no such file"));
  const std::vector<std::string> before = registered_names();
  library_being_loaded = path.c_str();
  const std::terminate_handler usual = std::set_terminate(exit_on_failed_registration);
  const void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::set_terminate(usual);
  if (library == nullptr) {
    const std::string cause = dlerror();
    const bool lacks_torch_symbol =
        cause.find("undefined symbol: _ZN") != std::string::npos &&
        (cause.find("3c10") != std::string::npos || cause.find("2at") != std::string::npos ||
         cause.find("5torch") != std::string::npos);
    throw InputError(cat("cannot load ", cause,
                         lacks_torch_symbol
                             ? ". It seems built against another PyTorch than " OPFUZZ_TORCH_VERSION
                               "; set OPFUZZ_TORCH to that one"
                             : ""));
  }
  std::set<std::string> spaces;
  for (const std::string& name : registered_names()) {
    if (!std::ranges::binary_search(before, name)) spaces.emplace(namespace_of(name));
  }
  if (spaces.empty())
    throw InputError(cat(path, " loads, but registers no operator with TORCH_LIBRARY"));
  return spaces;
}

}  // namespace opfuzz
