// A generator and hashes that give the same numbers with every compiler and standard library.
// Finding ids and raw inputs depend on the hashes: they must never change.
#pragma once

#include <cstdint>
#include <string_view>

namespace opfuzz {

// SplitMix64.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  // In [0, bound), for a bound of at most 2^32.
  uint64_t below(uint64_t bound) { return ((next() >> 32) * bound) >> 32; }
  bool one_in(uint64_t n) { return below(n) == 0; }
  // In [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  double sign() { return one_in(2) ? 1.0 : -1.0; }

  template <class Range>
  auto pick(const Range& items) {
    return items[below(items.size())];
  }

 private:
  uint64_t state_;
};

inline uint64_t mix(uint64_t a, uint64_t b) { return Random(a * 0x100000001b3 + b).next(); }

// FNV-1a, with a final mix.
inline uint64_t hash_text(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return mix(hash, 0);
}

}  // namespace opfuzz
