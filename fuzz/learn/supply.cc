#include "fuzz/learn/supply.h"

#include <algorithm>
#include <utility>

#include "fuzz/learn/alter.h"
#include "fuzz/properties/hazards.h"
#include "generators/mutate.h"
#include "generators/packed.h"
#include "generators/redress.h"
#include "ops/chain.h"

namespace opfuzz {
namespace {

constexpr size_t kStateBytes = 4096;
constexpr size_t kProducedBytes = size_t{64} << 10;
constexpr size_t kOwnBytes = kStateBytes + kProducedBytes + Pool::kBytes;
constexpr uint64_t kCasesPerBreach = 16;
constexpr size_t kChainedExamples = 8;
constexpr int kProducerTries = 16;
// An operator that gave no new block in so many cases, or in the last tenth of its cases, gets only
// a little more guidance.
constexpr uint64_t kPatientCases = 2000;
// A case with a tensor of ten times as many is gone on from a tenth as often.
constexpr double kUsualElements = 128;
constexpr uint64_t kLongStrand = 5000;  // in cases
constexpr uint64_t kDressesInARow = 16;

size_t chain_count(const Operator& op) {
  return std::min(op.inputs.chains.size(), Ledger::kMostAlternatives);
}

bool is_within(const Scope& scope, const Case& input) {
  return input.largest_tensor() <= scope.max_elements &&
         (scope.dtypes.empty() || std::ranges::all_of(input.tensors, [&](const Tensor& tensor) {
            return std::ranges::count(scope.dtypes, tensor.dtype) > 0 ||
                   (!is_inexact(tensor.dtype) && &tensor != input.tensors.data());
          }));
}

}  // namespace

struct Supply::State {
  Ledger ledger;
  Plan plan;
  bool is_producing;
  uint64_t steps;
  uint64_t opened_at;  // 0 for not yet
  uint64_t last_yield;
  uint64_t seeds_used;
  uint64_t dresses;
  size_t dressed;  // the place among the accepted cases
  size_t produced_size;
};

size_t Supply::bytes_needed(const Operator& op) { return kOwnBytes * (1 + chain_count(op)); }

Supply::Supply(const Catalog& catalog, const Operator& op, const Scope& scope, Steering steering,
               std::span<std::byte> memory, bool is_producer)
    : op_(&op),
      steering_(steering),
      state_(reinterpret_cast<State*>(memory.data())),
      produced_(memory.subspan(kStateBytes, kProducedBytes)),
      pool_(memory.subspan(kStateBytes + kProducedBytes, Pool::kBytes), op.signature),
      types_(op.name, op.signature, scope) {
  static_assert(sizeof(State) <= kStateBytes);
  if (!steering.rules && !op.inputs.binding) return;
  for (const auto& rule : op.inputs.rules) add_rule(rule);
  given_rules_ = rules_.size();
  for (size_t i = 0; i < chain_count(op) && !is_producer; ++i) {
    producers_.emplace_back(catalog, *catalog.find(op.inputs.chains[i]->producer), scope,
                            Steering{.guidance = false},
                            memory.subspan((1 + i) * kOwnBytes, kOwnBytes), true);
  }
}

void Supply::add_rule(std::shared_ptr<const Rule> rule) {
  generators_.emplace_back(op_->name, op_->signature, scope(), rule);
  rules_.push_back(std::move(rule));
}

void Supply::add_learned(std::shared_ptr<const Rule> rule) {
  if (rules_.size() >= Ledger::kMostAlternatives) return;
  state_->ledger.forget({Way::rule, static_cast<uint8_t>(rules_.size())});
  add_rule(std::move(rule));
}

void Supply::forget_learned(bool all) {
  constexpr double kStale = 0.1;
  std::vector<std::shared_ptr<const Rule>> kept;
  for (size_t i = given_rules_; i < rules_.size() && !all; ++i) {
    if (ledger().acceptance({Way::rule, static_cast<uint8_t>(i)}) > kStale)
      kept.push_back(rules_[i]);
  }
  if (kept.size() == learned().size()) return;
  rules_.resize(given_rules_);
  generators_.erase(generators_.begin() + static_cast<ptrdiff_t>(given_rules_), generators_.end());
  for (auto& rule : kept) add_learned(std::move(rule));
}

void Supply::add_seeds(std::vector<Case> seeds) {
  seeds_ = std::move(seeds);
  std::erase_if(seeds_, [&](const Case& seed) { return !is_within(scope(), seed); });
  for (Case& seed : seeds_) seed.device = scope().device;
}

void Supply::drop_used_seeds() {
  if (state_->seeds_used >= seeds_.size()) seeds_ = {};
}

Plan Supply::plan() const { return state_->plan; }
const Ledger& Supply::ledger() const { return state_->ledger; }
uint64_t Supply::steps() const { return state_->steps; }

void Supply::return_to(Plan plan) {
  state_->plan = plan;
  state_->is_producing = false;
}

std::optional<uint64_t> Supply::opened_at() const {
  return state_->opened_at > 0 ? std::optional(state_->opened_at) : std::nullopt;
}

bool Supply::is_bound() const {
  // A third party's backward operator is called by autograd alone, and seldom checks anything.
  if (op_->traits.third_party && !producers_.empty()) return true;
  return (op_->inputs.binding || is_unchecked_) && (!rules_.empty() || !producers_.empty());
}

double Supply::given_acceptance() const {
  double best = 0;
  for (size_t i = 0; i < std::min(given_rules_, Ledger::kMostAlternatives); ++i)
    best = std::max(best, ledger().acceptance({Way::rule, static_cast<uint8_t>(i)}));
  for (size_t i = 0; i < producers_.size(); ++i)
    best = std::max(best, ledger().acceptance({Way::chain, static_cast<uint8_t>(i)}));
  return best;
}

const Generator* Supply::generator() const {
  if (plan().way == Way::types) return &types_;
  return plan().way == Way::rule && plan().index < generators_.size() ? &generators_[plan().index]
                                                                      : nullptr;
}

std::optional<std::pair<const Supply*, Case>> Supply::producer_case() const {
  if (plan().way != Way::chain) return std::nullopt;
  const Supply& producer = producers_[plan().index];
  Case input{.op = producer.op().name, .device = scope().device};
  if (!unpack_case(produced_.first(state_->produced_size), producer.op().signature, input))
    return std::nullopt;
  return std::pair(&producer, std::move(input));
}

bool Supply::count_death() {
  const bool was_producing = std::exchange(state_->is_producing, false);
  if (was_producing) producers_[plan().index].count_death();
  state_->ledger.record_crash(plan());
  return was_producing;
}

Stock Supply::stock() const {
  const bool remembers = steering_.learning;
  return {.rules = rules_.size(),
          .chains = producers_.size(),
          .may_break_rules = !is_bound(),
          .is_open = remembers && state_->opened_at > 0,
          .has_accepted = remembers && pool_.accepted_count() > 0,
          .has_refused = remembers && pool_.refused_count() > 0,
          .has_reached = remembers && steering_.guidance && pool_.reached_count() > 0,
          .still_yields =
              state_->steps < state_->last_yield + std::max(kPatientCases, state_->steps / 10)};
}

bool Supply::follow_chain(size_t index, Random& random, Workspace& workspace, Case& input) {
  Supply& producer = producers_[index];
  std::array<uint8_t, kMaxChoices> buffer{};
  const auto choices = std::span(buffer).first(producer.types_.choice_count());
  Case given;
  bool followed = false;
  state_->is_producing = true;
  for (int tries = kProducerTries; tries > 0 && !followed; --tries) {
    redraw(choices, random);
    if (!producer.next(choices, random, workspace, given)) continue;
    workspace.reset();
    Trial trial(producer.op(), given, workspace);
    const bool overran = probe(trial).is_unsafe();
    producer.learn(given, overran ? Feedback::of_overrun() : Feedback::of(trial), random);
    followed =
        !overran && follow(*op_->inputs.chains[index], trial.plain(), input, scope().max_elements);
  }
  state_->is_producing = false;
  state_->produced_size = pack_case(given, produced_);
  return followed;
}

// One structure takes one path through the library, which is faster while the processor still has
// it cached. So in a long strand, each gets several dresses in a row.
size_t Supply::some_accepted(Way way, Random& random) {
  if (way != Way::redressed || state_->steps < kLongStrand)
    return random.below(pool_.accepted_count());
  if (state_->dresses++ % kDressesInARow == 0)
    state_->dressed = random.below(pool_.accepted_count());
  return state_->dressed;
}

// Takes a case from the pool, and alters it as the way says.
bool Supply::recall(Plan plan, Random& random, Case& input) {
  static const Hints no_hints;
  // The framework's constants are mostly thresholds for large tensors, which are slow.
  const bool tries_constants =
      steering_.guidance && (op_->traits.third_party || plan.way == Way::frontier);
  const Hints* hints = tries_constants && random.one_in(4) ? &code_hints_ : &no_hints;
  Hints said;
  if (plan.way == Way::frontier) {
    const size_t index = pool_.some_refused(random);
    if (!pool_.refused(index, input)) return false;
    depth_ = pool_.depth(index) + 1;
    said = read_hints(pool_.message(index), op_->signature);
    if (hints == &no_hints) hints = &said;
  } else if (plan.way == Way::reached) {
    // The latest are the deepest.
    const uint64_t kept = std::min<uint64_t>(pool_.reached_count(), Pool::kReachedSlots);
    const uint64_t age =
        random.below(1 + random.below(random.one_in(2) ? kept : std::min<uint64_t>(kept, 8)));
    const uint64_t index = pool_.reached_count() - 1 - age;
    if (!pool_.may_alter(index) || !pool_.reached(index, input) ||
        random.unit() * static_cast<double>(input.largest_tensor()) > kUsualElements)
      return false;
    hints = random.one_in(4) ? &no_hints : &code_hints_;
  } else if (!pool_.accepted(some_accepted(plan.way, random), input)) {
    return false;
  }
  for (Tensor& tensor : input.tensors) tensor.same_as = -1;
  if (plan.way != Way::redressed) alter(input, op_->signature, scope(), *hints, random);
  return true;
}

bool Supply::make(Plan plan, std::span<const uint8_t> choices, Random& random, Workspace& workspace,
                  Case& input) {
  state_->plan = plan;
  depth_ = 0;
  if (const Generator* own = generator()) {
    own->generate(choices, input);
    return true;
  }
  if (plan.way == Way::chain) {
    types_.generate(choices, input);
    return follow_chain(plan.index, random, workspace, input);
  }
  input.op = op_->name;
  input.device = scope().device;
  Refill refill = Refill::none;
  if (plan.way == Way::seed) {
    input = seeds_[state_->seeds_used++];
  } else if (plan.way == Way::guess) {
    guess(input, op_->signature, scope(), random);
  } else if (!recall(plan, random, input)) {
    return false;
  } else if (plan.way == Way::redressed) {
    refill = static_cast<Refill>(plan.index);
  } else if (plan.way != Way::frontier && random.one_in(2)) {
    refill = ledger().acceptance({Way::redressed}) > 0.9 ? Refill::free : Refill::alike;
  }
  if (plan.way != Way::seed) redress(input, op_->signature, scope(), refill, choices);
  if (!is_bound() || (plan.way == Way::seed && rules_.empty())) return true;
  return !rules_.empty() && breach_of(rules_, input).has_value() == (plan.way == Way::off_rule);
}

bool Supply::next(std::span<const uint8_t> choices, Random& random, Workspace& workspace,
                  Case& input) {
  ++state_->steps;
  const Stock own = stock();
  Plan plan = ledger().choose(own, random);
  if (state_->seeds_used < seeds_.size()) {
    plan = {Way::seed};
  } else if (op_->inputs.must_refuse_others && own.has_accepted && random.one_in(kCasesPerBreach)) {
    plan = {Way::off_rule};
  } else if (plan.way == Way::guess && !steering_.learning) {
    plan = {Way::types};
  }
  if (make(plan, choices, random, workspace, input)) return true;
  // No call was made, so this costs little. A chain is told, so that it is not asked for ever.
  if (plan.way == Way::chain) state_->ledger.record(plan, false);
  plan = ledger().choose({.rules = own.rules,
                          .chains = own.rules == 0 && is_bound() ? own.chains : 0,
                          .may_break_rules = own.may_break_rules && own.rules == 0},
                         random);
  if (plan.way == Way::guess) plan = {Way::types};
  return make(plan, choices, random, workspace, input);
}

void Supply::learn(const Case& input, const Feedback& feedback, Random& random) {
  const Plan own = plan();
  if (feedback.new_blocks > 0) state_->last_yield = state_->steps;
  if (feedback.kind == Feedback::Kind::not_run || own.way == Way::off_rule) return;
  const bool accepted = feedback.kind == Feedback::Kind::accepted;
  state_->ledger.record(own, accepted);
  // What a producer returned is valid only as it is, and its consumer trusts that.
  const bool is_chained = own.way == Way::chain || (own.way == Way::seed && !producers_.empty());
  if (accepted && feedback.new_blocks > 0)
    pool_.keep_reached(input, !is_chained && (feedback.cheap || random.one_in(4)));
  if (accepted && state_->opened_at == 0 && !is_hollow(input)) state_->opened_at = state_->steps;
  // A third party's operator needs an example for the lesson that looks for its missing checks.
  const bool is_example = op_->traits.third_party && pool_.accepted_count() < kChainedExamples;
  if (own.way == Way::redressed || (is_chained && !is_example)) return;
  if (!accepted && feedback.cheap) {
    // One message may stand for several checks, which only their blocks tell apart.
    const bool got_further =
        steering_.guidance && feedback.new_blocks > 0 && own.way == Way::frontier;
    pool_.keep_refused(
        static_cast<uint32_t>(feedback.niche + (got_further ? state_->steps : 0)) | 1, input,
        feedback.message, depth_, random);
  } else if (accepted && !is_hollow(input) && !feedback.gave_nothing &&
             (feedback.cheap || pool_.accepted_count() == 0)) {
    pool_.keep_accepted(feedback.niche, input);
  }
}

}  // namespace opfuzz
