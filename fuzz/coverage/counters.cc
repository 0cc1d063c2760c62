#include "fuzz/coverage/counters.h"

#include <algorithm>
#include <array>

namespace opfuzz::coverage {
namespace {

struct Section {
  std::string_view name;
  size_t width;
};

// Guards are counters too: sanitizer_hooks.cc sets their first byte.
constexpr std::array<Section, 3> kSections{
    {{"__sancov_cntrs", 1}, {"__sancov_bools", 1}, {"__sancov_guards", 4}}};

// It has no early exit, so that it is vectorised.
bool overlap(Bytes counters, const std::vector<uint8_t>& mask) {
  uint8_t any = 0;
  for (size_t i = 0; i < counters.size(); ++i) any |= counters[i] & mask[i];
  return any != 0;
}

}  // namespace

bool Counters::add(const Library& library) {
  for (const auto& [name, width] : kSections) {
    const Bytes counters = library.section(name);
    if (counters.empty()) continue;
    arrays_.push_back({counters, width, count_});
    count_ += counters.size() / width;
    return true;
  }
  return false;
}

void Counters::start(Bytes reached) {
  for (Array& array : arrays_) {
    std::ranges::fill(array.counters, 0);  // of what loading the library ran
    array.unreached.assign(array.counters.size(), 0);
    for (size_t i = 0; i < array.counters.size() / array.width; ++i) {
      const size_t bit = array.first + i;
      if ((reached[bit / 8] >> bit % 8 & 1) == 0) array.unreached[i * array.width] = UINT8_MAX;
    }
  }
}

uint64_t Counters::take_new(Bytes reached) {
  uint64_t count = 0;
  for (Array& array : arrays_) {
    if (array.unreached.empty() || !overlap(array.counters, array.unreached)) continue;
    for (size_t i = 0; i < array.counters.size(); ++i) {
      if ((array.counters[i] & array.unreached[i]) == 0) continue;
      array.unreached[i] = 0;
      const size_t bit = array.first + i / array.width;
      reached[bit / 8] |= 1U << bit % 8;
      ++count;
    }
  }
  return count;
}

}  // namespace opfuzz::coverage
