#include "fuzz/engine/pool.h"

#include <algorithm>
#include <bit>

#include "fuzz/engine/tally.h"
#include "generators/mutate.h"

namespace opfuzz {
namespace {

constexpr size_t kAcceptedSlots = 192;
constexpr size_t kRefusedSlots = 32;
constexpr int64_t kCheapElements = 512;
// At most one case in this many is refused, once the allowance below is spent. With most niches
// filled, there is less to gain from a refusal.
constexpr uint64_t kCasesPerRefusal = 8;
constexpr uint64_t kCasesPerRefusalWhenFull = 20;
constexpr uint64_t kFreeRefusals = 300;
// With fewer structures than this, varying their values would test too little.
constexpr size_t kEnoughStructures = 12;
constexpr uint64_t kRefusalsPerCrash = 50;

}  // namespace

struct Pool::Shelf {
  uint16_t size;
  std::array<uint16_t, kAcceptedSlots> place_of_niche;  // from 1; 0 for none
};

struct Pool::State {
  uint64_t tried;
  uint64_t refused;
  Shelf accepted;
  Shelf frontier;  // refused, one for each message
};

Feedback Feedback::of(Trial& trial) {
  const Case& input = trial.input();
  const Call& plain = trial.plain();
  const bool small = input.largest_tensor() <= kCheapElements;
  if (!plain.returned())
    return {Kind::refused, refusal_hash(plain.message), small && plain.status != Status::too_large};
  Feedback feedback{Kind::accepted, 0, small};
  for (const Result& result : plain.results)
    feedback.cheap = feedback.cheap && result.values.count() <= 8 * kCheapElements;
  for (const Tensor& tensor : input.tensors) {
    // Operators accept nearly anything about an empty tensor, so those get only a few niches.
    if (tensor.count() == 0)
      return {Kind::accepted, input.tensors[0].shape.size() % 3, feedback.cheap};
    feedback.niche =
        mix(feedback.niche, static_cast<uint64_t>(tensor.dtype) << 16 | tensor.shape.size() << 8 |
                                std::bit_width(static_cast<uint64_t>(tensor.count())) / 2);
  }
  for (const Argument& argument : input.arguments) {
    const auto* number = argument.get<Number>();
    const auto* text = argument.get<std::string>();
    const uint64_t value = text != nullptr     ? hash_text(*text)
                           : number != nullptr ? std::clamp<int64_t>(as_integer(*number), -1, 2)
                                               : 0;
    feedback.niche = mix(feedback.niche, value * 8 + argument.items.size());
  }
  return feedback;
}

size_t Pool::bytes_needed(size_t choice_count) {
  return sizeof(State) + (kAcceptedSlots + kRefusedSlots) * choice_count;
}

Pool::Pool(std::span<std::byte> memory, size_t choice_count)
    : state_(reinterpret_cast<State*>(memory.data())),
      entries_(reinterpret_cast<uint8_t*>(memory.data() + sizeof(State))),
      choice_count_(choice_count) {}

std::span<uint8_t> Pool::slot(const Shelf& shelf, size_t index) const {
  return {entries_ + ((&shelf == &state_->frontier ? kAcceptedSlots : 0) + index) * choice_count_,
          choice_count_};
}

std::span<const uint8_t> Pool::some_entry(const Shelf& shelf, Random& random) const {
  return slot(shelf, random.below(shelf.size));
}

size_t Pool::size() const { return state_->accepted.size + state_->frontier.size; }

std::span<const uint8_t> Pool::entry(size_t index) const {
  return index < state_->accepted.size ? slot(state_->accepted, index)
                                       : slot(state_->frontier, index - state_->accepted.size);
}

bool Pool::may_explore() const {
  const bool is_full = state_->accepted.size > kAcceptedSlots * 3 / 4;
  return state_->refused <=
         kFreeRefusals + state_->tried / (is_full ? kCasesPerRefusalWhenFull : kCasesPerRefusal);
}

void Pool::propose(std::span<uint8_t> bytes, Random& random, const std::function<void()>& fresh) {
  const Shelf& accepted = state_->accepted;
  const Shelf& frontier = state_->frontier;
  // The fewer structures there are, the more cases go to finding others, whatever that costs.
  structure_is_new_ = may_explore() || random.below(kEnoughStructures) >= accepted.size;
  const uint64_t way = random.below(16);
  const bool from_frontier =
      structure_is_new_ && frontier.size > 0 && way >= (accepted.size > 0 ? 15 : 6);
  if (!from_frontier && (accepted.size == 0 || (structure_is_new_ && way < 7))) return fresh();
  const Shelf& source = from_frontier ? frontier : accepted;
  std::ranges::copy(some_entry(source, random), bytes.begin());
  redress(bytes, random);
  if (!structure_is_new_) return;
  if (way % 2 == 0) {
    tweak(bytes, random);
  } else {
    restructure(bytes, some_entry(source, random), random);
  }
}

void Pool::learn(std::span<const uint8_t> bytes, const Feedback& feedback) {
  ++state_->tried;
  state_->refused += feedback.kind == Feedback::Kind::refused ? 1 : 0;
  if (feedback.kind == Feedback::Kind::not_run || !feedback.cheap || !structure_is_new_) return;
  const bool is_accepted = feedback.kind == Feedback::Kind::accepted;
  Shelf& shelf = is_accepted ? state_->accepted : state_->frontier;
  uint16_t& place =
      shelf.place_of_niche[feedback.niche % (is_accepted ? kAcceptedSlots : kRefusedSlots)];
  if (place == 0) place = ++shelf.size;
  std::ranges::copy(bytes, slot(shelf, place - 1).begin());
}

void Pool::count_crash() { state_->refused += kRefusalsPerCrash; }

}  // namespace opfuzz
