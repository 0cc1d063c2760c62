#include "generators/mutate.h"

#include <algorithm>
#include <cstring>

namespace opfuzz {
namespace {

size_t some_block(std::span<const uint8_t> bytes, Random& random) {
  return random.below(bytes.size() / kBlockSize) * kBlockSize;
}

}  // namespace

void redraw(std::span<uint8_t> bytes, Random& random) {
  for (size_t i = 0; i < bytes.size(); i += sizeof(uint64_t)) {
    const uint64_t word = random.next();
    std::memcpy(&bytes[i], &word, std::min(sizeof word, bytes.size() - i));
  }
}

void redress(std::span<uint8_t> bytes, Random& random) {
  for (size_t block = 0; block + kBlockSize <= bytes.size(); block += kBlockSize) {
    redraw(bytes.subspan(block + kPartSize, kPartSize), random);
  }
}

size_t tweak(std::span<uint8_t> bytes, Random& random) {
  // Most arguments use only the first few choices of their block.
  const size_t reach = random.one_in(2) ? kPartSize : kPartSize / 2;
  const size_t position = some_block(bytes, random) + random.below(reach);
  bytes[position] = static_cast<uint8_t>(random.next());
  return position;
}

void restructure(std::span<uint8_t> bytes, std::span<const uint8_t> donor, Random& random) {
  const size_t block = some_block(bytes, random);
  const std::span<uint8_t> structure = bytes.subspan(block, kPartSize);
  switch (random.below(8)) {
    case 0: std::ranges::fill(structure, 0); return;
    case 1: std::memmove(structure.data(), &bytes[some_block(bytes, random)], kPartSize); return;
    case 2:
      if (block + kPartSize > donor.size()) break;
      std::memmove(structure.data(), &donor[block], kPartSize);
      return;
    case 3:
    case 4:
    case 5: redraw(structure, random); return;
    default: break;
  }
  for (uint64_t left = 2 + random.below(4); left > 0; --left) tweak(bytes, random);
}

}  // namespace opfuzz
