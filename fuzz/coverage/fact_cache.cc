#include "fuzz/coverage/fact_cache.h"

namespace opfuzz::coverage {
namespace {

// Facts are far smaller than their code, but workers may each store those of one function.
constexpr size_t kLeastBytes = size_t{16} << 20;
constexpr size_t kMostBytes = size_t{256} << 20;

// The comparisons, the words and the blocks follow it, in that order.
struct Counts {
  uint16_t comparisons;
  uint16_t words;
  uint32_t blocks;
};

template <class T>
std::span<const T> take(const std::byte*& next, size_t count) {
  const std::span items(reinterpret_cast<const T*>(next), count);
  next += items.size_bytes();
  return items;
}

template <class T>
void put(std::byte*& next, std::span<const T> items) {
  next = std::ranges::copy(std::as_bytes(items), next).out;
}

}  // namespace

FactCache::FactCache(size_t functions, size_t code_bytes)
    : places_(functions + 1, Sharing::with_children),
      store_(std::clamp(4 * code_bytes, kLeastBytes, kMostBytes) / sizeof(uint64_t),
             Sharing::with_children) {}

std::optional<FunctionFacts> FactCache::find(size_t function) const {
  const uint32_t place = places_[function];
  if (place == 0) return std::nullopt;
  const auto* next = reinterpret_cast<const std::byte*>(&store_[place - 1]);
  const Counts counts = take<Counts>(next, 1)[0];
  FunctionFacts facts;
  facts.comparisons = take<Comparison>(next, counts.comparisons);
  facts.words = take<Word>(next, counts.words);
  facts.blocks = take<Block>(next, counts.blocks);
  return facts;
}

void FactCache::add(size_t function, const FunctionFacts& facts) {
  const size_t bytes = sizeof(Counts) + facts.comparisons.size_bytes() + facts.words.size_bytes() +
                       facts.blocks.size_bytes();
  const size_t size = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  std::atomic<uint32_t>& used = places_[places_.size() - 1];
  if (used >= store_.size()) return;
  const uint32_t place = used.fetch_add(size);
  if (place + size > store_.size()) return;
  const Counts counts{static_cast<uint16_t>(facts.comparisons.size()),
                      static_cast<uint16_t>(facts.words.size()),
                      static_cast<uint32_t>(facts.blocks.size())};
  auto* next = reinterpret_cast<std::byte*>(&store_[place]);
  put(next, std::span(&counts, 1));
  put(next, facts.comparisons);
  put(next, facts.words);
  put(next, facts.blocks);
  places_[function] = place + 1;
}

}  // namespace opfuzz::coverage
