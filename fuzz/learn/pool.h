// The cases that a strand goes on from. It is a view of shared memory, so it outlasts its workers.
#pragma once

#include <span>

#include "generators/random.h"
#include "generators/signature.h"

namespace opfuzz {

class Pool {
 public:
  static constexpr size_t kBytes = size_t{512} << 10;  // mostly never touched
  static constexpr size_t kReachedSlots = 256;

  // `memory` is zeroed at first.
  Pool(std::span<std::byte> memory, const Signature& signature);

  // Accepted cases: the latest of each niche.
  void keep_accepted(uint64_t niche, const Case& input);
  size_t accepted_count() const;
  bool accepted(size_t index, Case& result) const;

  // The frontier: for each cause of refusal, the tidiest case so far. `depth` says through how many
  // other causes it was come by.
  void keep_refused(uint32_t cause, const Case& input, std::string_view message, uint32_t depth,
                    Random& random);
  size_t refused_count() const;
  // Mostly one whose cause is rare and deep, since that has passed the most checks.
  size_t some_refused(Random& random);
  bool refused(size_t index, Case& result) const;
  std::string_view message(size_t index) const;
  uint32_t depth(size_t index) const;

  // Accepted cases that reached new blocks, in order. Only the last kReachedSlots can be read.
  void keep_reached(const Case& input, bool may_alter);
  bool may_alter(uint64_t index) const;
  uint64_t reached_count() const;
  bool reached(uint64_t index, Case& result) const;

 private:
  struct Slot;
  struct State;

  bool write(Slot& slot, const Case& input);
  bool read(const Slot& slot, Case& result) const;

  State* state_;
  std::span<std::byte> arena_;
  const Signature* signature_;
};

}  // namespace opfuzz
