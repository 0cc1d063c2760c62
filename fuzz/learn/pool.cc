#include "fuzz/learn/pool.h"

#include <algorithm>
#include <bit>

#include "fuzz/properties/hazards.h"
#include "generators/packed.h"

namespace opfuzz {
namespace {

constexpr size_t kAcceptedSlots = 192;
constexpr size_t kRefusedSlots = 48;
constexpr size_t kLargestCase = size_t{16} << 10;

// How many different sizes and dtypes there are. The fewer, the more ties hold by themselves.
uint32_t disorder(const Case& input) {
  uint64_t sizes = 0;
  uint32_t dtypes = 0;
  for (const Tensor& tensor : input.tensors) {
    dtypes |= 1U << static_cast<unsigned>(tensor.dtype);
    for (const int64_t size : tensor.shape) sizes |= uint64_t{1} << size % 64;
  }
  uint32_t wild = is_hollow(input) ? 8 : 0;
  if (!input.tensors.empty() && input.tensors[0].dtype != DType::float32) wild += 2;
  for_each_number(input, [&](const Number& number) {
    wild += as_real(number) >= 0 && as_real(number) <= 64 ? 0 : 1;
  });
  return std::popcount(sizes) + std::popcount(dtypes) + wild;
}

}  // namespace

struct Pool::Slot {
  uint32_t start;
  uint32_t size;
  uint32_t room;
};

struct Pool::State {
  struct Refused {
    Slot slot;
    uint32_t cause;
    uint32_t hits;
    uint32_t depth;
    uint32_t disorder;
    uint32_t message_size;
    std::array<char, 240> message;
  };
  uint32_t used;
  uint32_t accepted_count;
  uint32_t refused_count;
  uint64_t reached_count;
  std::array<uint8_t, kAcceptedSlots> place_of_niche;  // from 1; 0 for none
  std::array<Slot, kAcceptedSlots> accepted;
  std::array<Slot, kReachedSlots> reached;
  std::array<bool, kReachedSlots> may_alter;
  std::array<Refused, kRefusedSlots> refused;
};

Pool::Pool(std::span<std::byte> memory, const Signature& signature)
    : state_(reinterpret_cast<State*>(memory.data())),
      arena_(memory.subspan(sizeof(State))),
      signature_(&signature) {}

// A slot that outgrows its room takes a new one. When the arena is full, only what fits is kept.
bool Pool::write(Slot& slot, const Case& input) {
  std::array<std::byte, kLargestCase>
      bytes;  // NOLINT(*-member-init): clearing it costs more than the rest
  const auto size = static_cast<uint32_t>(pack_case(input, bytes));
  if (size == 0) return false;
  if (size > slot.room) {
    const uint32_t room = slot.room == 0 ? size : std::max(size, 2 * slot.room);
    if (state_->used + room > arena_.size()) return false;
    slot = {state_->used, 0, room};
    state_->used += room;
  }
  std::copy_n(bytes.begin(), size, &arena_[slot.start]);
  slot.size = size;
  return true;
}

bool Pool::read(const Slot& slot, Case& result) const {
  return size_t{slot.start} + slot.size <= arena_.size() &&
         unpack_case(arena_.subspan(slot.start, slot.size), *signature_, result);
}

void Pool::keep_accepted(uint64_t niche, const Case& input) {
  uint8_t& place = state_->place_of_niche[niche % kAcceptedSlots];
  if (write(state_->accepted[place > 0 ? place - 1 : state_->accepted_count], input) && place == 0)
    place = static_cast<uint8_t>(++state_->accepted_count);
}

size_t Pool::accepted_count() const { return state_->accepted_count; }

bool Pool::accepted(size_t index, Case& result) const {
  return read(state_->accepted[index], result);
}

void Pool::keep_refused(uint32_t cause, const Case& input, std::string_view message, uint32_t depth,
                        Random& random) {
  using Refused = State::Refused;
  const auto known = std::span(state_->refused).first(state_->refused_count);
  auto entry = std::ranges::find(known, cause, &Refused::cause);
  const uint32_t own_disorder = disorder(input);
  if (entry != known.end()) {
    ++entry->hits;
    // Now and then a messier case is taken, since one check may need several steps.
    if (own_disorder > entry->disorder + (random.one_in(4) ? 1 : 0)) return;
  } else if (known.size() == kRefusedSlots) {
    entry = std::ranges::max_element(known, {}, &Refused::hits);
  }
  Refused& kept = state_->refused[entry - known.begin()];
  if (!write(kept.slot, input)) return;
  if (entry == known.end()) ++state_->refused_count;
  if (kept.cause != cause) {
    kept.cause = cause;
    kept.hits = 1;
    kept.depth = depth;
  }
  kept.disorder = own_disorder;
  kept.message_size = message.copy(kept.message.data(), kept.message.size());
}

size_t Pool::refused_count() const { return state_->refused_count; }

size_t Pool::some_refused(Random& random) {
  const auto wear = [&](size_t i) { return state_->refused[i].hits / (1 + depth(i)); };
  size_t best = random.below(refused_count());
  for (uint64_t rivals = random.below(8); rivals > 0; --rivals) {
    const size_t other = random.below(refused_count());
    if (wear(other) < wear(best)) best = other;
  }
  // An entry that only new blocks told apart is never hit again, and has to wear out too.
  state_->refused[best].hits += random.one_in(4) ? 1 : 0;
  return best;
}

bool Pool::refused(size_t index, Case& result) const {
  return read(state_->refused[index].slot, result);
}

std::string_view Pool::message(size_t index) const {
  const State::Refused& entry = state_->refused[index];
  return {entry.message.data(), entry.message_size};
}

uint32_t Pool::depth(size_t index) const { return state_->refused[index].depth; }

void Pool::keep_reached(const Case& input, bool may_alter) {
  const size_t place = state_->reached_count % kReachedSlots;
  if (!write(state_->reached[place], input)) return;
  state_->may_alter[place] = may_alter;
  ++state_->reached_count;
}

bool Pool::may_alter(uint64_t index) const { return state_->may_alter[index % kReachedSlots]; }

uint64_t Pool::reached_count() const { return state_->reached_count; }

bool Pool::reached(uint64_t index, Case& result) const {
  return read(state_->reached[index % kReachedSlots], result);
}

}  // namespace opfuzz
