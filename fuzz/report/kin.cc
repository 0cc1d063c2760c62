#include "fuzz/report/kin.h"

#include <algorithm>
#include <array>
#include <fnmatch.h>
#include <utility>

namespace opfuzz {
namespace {

using Renaming = std::pair<const char*, std::string_view>;

// Patterns for the stems that ATen writes as one, in one source file.
constexpr auto kGroups = std::to_array<Renaming>({
    {"*batch_norm*", "batch_norm"},
    {"upsample_*linear*", "upsample_filter"},
    {"upsample_bicubic*", "upsample_filter"},
    {"upsample_*_aa*", "upsample_filter"},
    {"upsample_nearest*", "upsample_nearest"},
    {"embedding_bag*", "embedding_bag"},
    {"grid_sampler*", "grid_sampler"},
    {"*slow_conv*", "slow_conv"},
    {"thnn_conv2d", "slow_conv"},
    {"re*tion_pad*", "pad"},
    {"col2im", "im2col"},
    {"mse_loss", "l1_loss"},
    {"huber_loss", "l1_loss"},
    {"smooth_l1_loss", "l1_loss"},
    {"soft_margin_loss", "l1_loss"},
    {"multi*_margin_loss", "multi_margin_loss"},
    {"nll_loss*", "nll_loss"},
    {"gru", "lstm"},
    {"rnn_*", "lstm"},
    {"thnn_*_cell", "thnn_cell"},
    {"fused_ada*", "fused_sgd"},
    {"*bessel_i[01]", "i0"},
    {"bessel_*", "bessel"},
    {"airy_ai", "bessel"},
    {"*_polynomial_*", "polynomial"},
    {"sobol_*", "sobol"},
    {"philox_*", "philox"},
    {"fbgemm_*", "fbgemm"},
    {"dyn_quant_*", "dyn_quant"},
    {"fake_quantize_learnable_*", "fake_quantize_learnable"},
    {"convert_indices_*", "convert_indices"},
    {"fft_[cr]2[cr]", "fft"},
    {"l*_solve", "solve"},
    {"sinh", "cosh"},
    {"*shrink", "shrink"},
    {"log_softmax*", "softmax"},
    {"std*", "var"},
    {"triu", "tril"},
    {"var*", "var"},
    {"remainder", "fmod"},
    {"addcdiv", "addcmul"},
    {"logspace", "linspace"},
    {"addmm*", "mm"},
    {"*bmm", "mm"},
    {"[hvd]stack", "cat"},
    {"clamp*", "minimum"},
    {"index_reduce", "scatter_reduce"},
    {"float_power", "pow"},
    {"silu", "sigmoid"},
    {"neg_view", "neg"},
    {"is_any_true", "is_all_true"},
});

constexpr auto kWords = std::to_array<Renaming>({{"max", "min"}, {"fftn", "fft"}, {"nan", ""}});

}  // namespace

std::string stem_of(std::string_view family) {
  for (const std::string_view prefix :
       {"aten::", "_foreach_", "_", "functional_", "native_", "special_", "linalg_"}) {
    if (family.starts_with(prefix)) family.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_copy", "_forward", "_functional", "_ex", "_impl"}) {
    if (family.ends_with(suffix)) family.remove_suffix(suffix.size());
  }
  return std::string(family);
}

std::string forward_of(const std::string& stem) { return stem.substr(0, stem.find("_backward")); }

std::string kin_of(const std::string& stem) {
  std::string kin = forward_of(stem);
  const auto* group = std::ranges::find_if(
      kGroups, [&](const Renaming& each) { return fnmatch(each.first, kin.c_str(), 0) == 0; });
  if (group != kGroups.end()) kin = group->second;
  std::erase_if(kin, [](char c) { return c >= '0' && c <= '9'; });
  for (const auto& [word, other] : kWords) {
    if (const size_t place = kin.find(word); place != std::string::npos)
      kin.replace(place, std::string_view(word).size(), other);
  }
  return kin;
}

}  // namespace opfuzz
