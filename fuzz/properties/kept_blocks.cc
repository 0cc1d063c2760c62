#include "fuzz/properties/kept_blocks.h"

#include <algorithm>
#include <cstdlib>

namespace opfuzz {

KeptBlocks::~KeptBlocks() { free_idle(); }

size_t KeptBlocks::bytes_held() const {
  size_t total = 0;
  for (const Block& block : blocks_) total += block.bytes;
  return total;
}

void* KeptBlocks::do_allocate(size_t bytes, size_t alignment) {
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (!block.is_lent && block.bytes >= bytes && block.alignment >= alignment &&
        (best == nullptr || block.bytes < best->bytes))
      best = &block;
  }
  if (best == nullptr) {
    // Those that served an earlier case and not this one would otherwise pile up.
    free_idle();
    void* memory = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    best = &blocks_.emplace_back(Block{memory, bytes, alignment, false});
  }
  best->is_lent = true;
  return best->memory;
}

void KeptBlocks::do_deallocate(void* memory, size_t /*bytes*/, size_t /*alignment*/) {
  const auto block = std::ranges::find(blocks_, memory, &Block::memory);
  if (block == blocks_.end())
    std::abort();  // an operator has written over the arena's record of it
  block->is_lent = false;
}

void KeptBlocks::free_idle() {
  for (const Block& block : blocks_) {
    if (!block.is_lent)
      std::pmr::new_delete_resource()->deallocate(block.memory, block.bytes, block.alignment);
  }
  std::erase_if(blocks_, [](const Block& block) { return !block.is_lent; });
}

}  // namespace opfuzz
