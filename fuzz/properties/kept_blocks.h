// Where a workspace gets the memory for a large case.
#pragma once

#include <memory_resource>
#include <vector>

namespace opfuzz {

// It keeps the blocks that are given back, and hands them out again. The C library would return
// such large ones to the kernel, and clearing their pages anew takes longer than the case.
class KeptBlocks final : public std::pmr::memory_resource {
 public:
  KeptBlocks() = default;
  KeptBlocks(const KeptBlocks&) = delete;
  KeptBlocks& operator=(const KeptBlocks&) = delete;
  ~KeptBlocks() override;

  size_t bytes_held() const;
  void free_idle();

 private:
  struct Block {
    void* memory;
    size_t bytes;
    size_t alignment;
    bool is_lent;
  };

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* memory, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::vector<Block> blocks_;
};

}  // namespace opfuzz
