#include "ops/torch/backend.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <iostream>
#include <set>

#include <ATen/ops/ones.h>
#include <c10/util/Logging.h>

#include "generators/text.h"
#include "ops/torch/families.h"
#include "ops/torch/schema.h"
#include "ops/torch/torch_operator.h"

namespace opfuzz {
namespace {

namespace fs = std::filesystem;

struct Silence : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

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

// Gives the namespaces in which the library registered operators.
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
    if (!std::ranges::binary_search(before, name)) spaces.insert(name.substr(0, name.find("::")));
  }
  if (spaces.empty())
    throw InputError(cat(path, " loads, but registers no operator with TORCH_LIBRARY"));
  return spaces;
}

class TorchBackend final : public Backend {
 public:
  explicit TorchBackend(const std::vector<std::string>& libraries) {
    versions["torch"] = OPFUZZ_TORCH_VERSION;
    // Every refusal would otherwise capture a backtrace that nobody reads.
    c10::SetStackTraceFetcher([] { return std::string(); });
    // A case says how many threads it wants, and idle ones must not spin on the other workers'
    // cores.
    for (const char* variable : {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}) setenv(variable, "1", 1);
    setenv("KMP_BLOCKTIME", "0", 1);
    static Silence silence;
    c10::WarningUtils::set_warning_handler(&silence);

    std::vector<std::string> paths;
    std::set<std::string> spaces;
    for (const std::string& library : libraries) {
      const std::string path = fs::weakly_canonical(fs::absolute(library));
      if (std::ranges::count(paths, path) > 0) continue;
      spaces.merge(load_library(path));
      paths.push_back(path);
    }
    for (const std::string& space : spaces.empty() ? std::set<std::string>{"aten"} : spaces)
      default_selection.push_back(space + "::*");
    // libtorch's other namespaces wrap packed weights and process groups, not tensors.
    spaces.insert("aten");
    std::vector<Overload> overloads;
    for (const std::string& name : registered_names()) {
      if (spaces.contains(name.substr(0, name.find("::"))))
        overloads.push_back(read_overload(name));
    }
    Families families = find_families(overloads, Rules::shipped());
    left_out = std::move(families.left_out);
    for (Description& description : families.operators)
      operators.push_back(make_torch_operator(std::move(description), paths));
  }

  // Only libtorch_cpu is linked, so that a run on the CPU does not wait for CUDA's libraries to
  // load.
  void load_device_support(const std::string& device) override {
    if (device.starts_with("cpu")) return;
    Dl_info where{};
    dladdr(dlsym(RTLD_DEFAULT, "_ZN3c1010Dispatcher13realSingletonEv"), &where);
    const fs::path all_of_torch =
        fs::path(where.dli_fname != nullptr ? where.dli_fname : "").replace_filename("libtorch.so");
    if (dlopen(all_of_torch.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr) load_error_ = dlerror();
  }

  std::optional<std::string> device_error(const std::string& device) const override {
    try {
      at::ones({1}, c10::Device(device)).cpu();
      return std::nullopt;
    } catch (const c10::Error& error) {
      if (!load_error_.empty()) return load_error_;
      const bool unlinked = error.msg().find("not linked") != std::string::npos ||
                            error.msg().find("Could not run") != std::string::npos ||
                            error.msg().find("Cannot initialize") != std::string::npos;
      return unlinked ? "this PyTorch was built without support for it" : first_line(error.msg());
    }
  }

 private:
  std::string load_error_;
};

}  // namespace

std::unique_ptr<Backend> make_torch_backend(const std::vector<std::string>& libraries) {
  return std::make_unique<TorchBackend>(libraries);
}

}  // namespace opfuzz
