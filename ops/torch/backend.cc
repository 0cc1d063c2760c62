#include "ops/torch/backend.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>

#include <c10/util/Logging.h>

#include "generators/text.h"
#include "ops/rules/rules.h"
#include "ops/torch/call_watch.h"
#include "ops/torch/device_queue.h"
#include "ops/torch/host.h"
#include "ops/torch/kernel_sets.h"
#include "ops/torch/load.h"
#include "ops/torch/schema.h"
#include "ops/torch/torch_operator.h"
#include "ops/torch/warm_up.h"

namespace opfuzz {
namespace {

namespace fs = std::filesystem;

struct Silence : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

std::string libtorch_cpu_path() {
  Dl_info where{};
  dladdr(dlsym(RTLD_DEFAULT, "_ZN3c1010Dispatcher13realSingletonEv"), &where);
  return where.dli_fname != nullptr ? where.dli_fname : "";
}

class TorchBackend final : public Backend {
 public:
  explicit TorchBackend(const std::vector<std::string>& libraries) {
    versions["torch"] = OPFUZZ_TORCH_VERSION;
    // Every refusal would otherwise capture a backtrace that nobody reads.
    c10::SetStackTraceFetcher([] { return std::string(); });
    quieten_thread_pools();
    static Silence silence;
    c10::WarningUtils::set_warning_handler(&silence);

    for (const std::string& library : libraries) {
      const std::string path = fs::weakly_canonical(fs::absolute(library));
      if (std::ranges::count(paths_, path) > 0) continue;
      for (const std::string& space : load_library(path)) {
        if (!code.contains(space)) loaded.push_back(space);
        code[space].push_back(path);
      }
      paths_.push_back(path);
    }
    code["aten"].push_back(libtorch_cpu_path());
    if (host_ != nullptr) open_host();
  }

  // libtorch's other namespaces wrap packed weights and process groups, not tensors.
  std::vector<Overload> declare(Rules& rules) override {
    std::vector<Overload> overloads;
    for (const std::string& name : registered_names()) {
      if (code.contains(std::string(namespace_of(name)))) overloads.push_back(read_overload(name));
    }
    for (const auto& [name, reason] : from_python_.left_out)
      overloads.push_back({.name = name, .unsupported = reason});
    for (const auto& [text, name] : from_python_.rules) rules.read(text, name);
    return overloads;
  }

  std::unique_ptr<Operator> make(Description description) const override {
    if (host_ != nullptr) host_->spell(description);
    return make_torch_operator(std::move(description), paths_);
  }

  // Only libtorch_cpu is linked, so that a run on the CPU does not wait for CUDA's libraries to
  // load.
  void load_device_support(const std::string& device) override {
    if (device.starts_with("cpu")) return;
    const fs::path all_of_torch = fs::path(libtorch_cpu_path()).replace_filename("libtorch.so");
    if (dlopen(all_of_torch.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr) load_error_ = dlerror();
  }

  std::optional<std::string> device_error(const std::string& device) const override {
    if (is_kernel_set(device)) return kernel_set_error(device);
    if (device == kMetaDevice) return "it holds no values; the property meta checks it";
    try {
      DeviceQueue::of(device);
      return std::nullopt;
    } catch (const c10::Error& error) {
      if (!load_error_.empty()) return load_error_;
      const bool unlinked = error.msg().find("not linked") != std::string::npos ||
                            error.msg().find("Could not run 'aten::empty.") != std::string::npos ||
                            error.msg().find("Cannot initialize") != std::string::npos;
      return unlinked ? "this PyTorch was built without support for it" : first_line(error.msg());
    } catch (const std::exception& error) {
      return first_line(error.what());
    }
  }

  void warm_up() override { warm_up_libtorch(); }

  void watch_calls(const std::function<void()>& work,
                   const std::function<void(const Case&)>& see) const override {
    watch_dispatcher(work, see);
  }

 private:
  // After the libraries, for whose operators a module may register formulas and fake kernels.
  void open_host() {
    from_python_ = host_->open();
    versions["python"] = from_python_.python_version;
    for (const std::string& space : from_python_.spaces) code.try_emplace(space);
    for (const std::string& space : from_python_.selected) {
      if (std::ranges::count(loaded, space) == 0) loaded.push_back(space);
      std::ranges::copy(from_python_.libraries, std::back_inserter(code[space]));
    }
  }

  Host* host_ = Host::current();
  Host::Declarations from_python_;
  std::vector<std::string> paths_;
  std::string load_error_;
};

}  // namespace

std::unique_ptr<Backend> make_torch_backend(const std::vector<std::string>& libraries) {
  return std::make_unique<TorchBackend>(libraries);
}

}  // namespace opfuzz
