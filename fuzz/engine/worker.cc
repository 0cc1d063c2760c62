#include "fuzz/engine/worker.h"

#include <algorithm>
#include <unistd.h>
#include <utility>

#include "generators/packed.h"

namespace opfuzz {
namespace {

constexpr std::string_view kNothingProduced = "the operator that its inputs come from gave none";
constexpr std::string_view kWarmingUp =
    "it was not yet known whether the operator checks its arguments";
// Reading the constants off a trace takes about as long as ten cases.
constexpr uint64_t kCasesPerHintRefresh = 200;
// A slice on an accelerator lasts at least so many times as long as its first case did.
constexpr int kStartsPerSlice = 5;
// One large case takes as long as hundreds of small ones, and most faults show on a small one.
constexpr int64_t kLargeCase = 1000;
constexpr double kLargeShare = 0.25;
constexpr std::string_view kLargeShareSpent = "large cases had spent their share of the time";

Origin origin_of(const Supply& supply) {
  switch (supply.plan().way) {
    case Way::types: return Origin::types;
    case Way::rule: return supply.is_learned(supply.plan()) ? Origin::learned : Origin::rules;
    case Way::chain: return Origin::chains;
    case Way::seed: return Origin::corpus;
    default: return Origin::mutation;
  }
}

PropertySet applying(const Operator& op, PropertySet chosen) {
  for (size_t p = 0; p < kProperties.size(); ++p)
    chosen[p] = chosen[p] && kProperties[p].obstacle_for(op).empty();
  return chosen;
}

}  // namespace

Source::Source(Supply own, Schooling schooling, uint64_t quota) : supply(std::move(own)) {
  tutors.emplace_back(supply, schooling, quota);
  for (Supply& producer : supply.producers())
    tutors.emplace_back(producer, std::min(schooling, Schooling::where_needed), quota);
}

Worker::Worker(const Operator& op, const Precedents& precedents, PropertySet properties, Lane& lane,
               Progress& progress, SliceEnd until)
    : op_(op),
      precedents_(precedents),
      properties_(properties),
      lane_(lane),
      progress_(progress),
      until_(until),
      workspace_(lane.limits()),
      clock_(progress.time) {
  keep_freed_memory();
  workspace_.before_call = [this](const Call& call) {
    if (overdue_at_ != kNever && Clock::now() > overdue_at_) throw Overdue();
    lane_.announce(call);
  };
  progress.allowance.resume(applying(op, properties), op.traits.third_party);
}

uint64_t Worker::begin_case() {
  lane_.tally().count_try();
  lane_.beat();
  return progress_.next_case++;
}

void Worker::judge(Trial& trial, uint64_t case_number) {
  if (progress_.case_seconds) {
    trial.plain();
    overdue_at_ = clock_.last_lap() + seconds(*progress_.case_seconds);
  }
  const PropertyVerdicts verdicts = check_all(trial, properties_, &progress_.allowance);
  overdue_at_ = kNever;
  progress_.is_checking = false;
  lane_.tally().count(trial, verdicts, properties_);
  if (const auto suspect = precedents_.unexplained(
          trial.input(), Sightings::of(verdicts, properties_), case_number)) {
    progress_.suspect = *suspect;
    progress_.has_suspect = true;
  }
}

bool Worker::is_over() const {
  return progress_.has_suspect || progress_.next_case >= until_.case_number ||
         lane_.should_stop() || clock_.last_lap() >= std::min(until_.time, until_.time_if_closed);
}

std::string_view Worker::reason_to_skip(uint64_t case_number) const {
  if (progress_.large_debt.value_or(0) > 0 && input_.largest_tensor() > kLargeCase)
    return kLargeShareSpent;
  return precedents_.reason_to_avoid(input_, case_number);
}

void Worker::account_for(Feedback::Kind kind) {
  using Use = CaseClock::Use;
  const bool was_run = kind != Feedback::Kind::not_run;
  const double seconds = clock_.lap(kind == Feedback::Kind::accepted ? Use::accepted
                                    : was_run                        ? Use::rejected
                                                                     : Use::other);
  if (!progress_.large_debt) return;
  const bool was_large = was_run && input_.largest_tensor() > kLargeCase;
  *progress_.large_debt += (was_large ? seconds : 0) - kLargeShare * seconds;
}

void Worker::pay_for_start() {
  if (!starting_since_ || until_.time == kNever) return;
  until_.time =
      std::max(until_.time, *starting_since_ + kStartsPerSlice * (Clock::now() - *starting_since_));
  until_.time_if_closed = kNever;
  starting_since_.reset();
}

void Worker::refresh_hints(Source& source) {
  if (!hints_due_at_ || progress_.next_case < *hints_due_at_ || !source.trace) return;
  hints_due_at_.reset();
  Constants constants = source.trace->constants();
  Hints hints{.integers = std::move(constants.integers), .reals = std::move(constants.reals)};
  if (std::ranges::any_of(op_.signature, [](const Parameter& p) {
        return p.type == Type::text && !p.closed_words;
      }))
    hints.words = source.trace->words();
  source.supply.set_code_hints(std::move(hints));
}

void Worker::note_case(const Supply& supply, std::span<const uint8_t> choices, const Case& input) {
  std::ranges::copy(choices, progress_.choices.begin());
  progress_.packed_size = supply.generator() != nullptr ? 0 : pack_case(input, progress_.packed);
  progress_.is_checking = true;
  progress_.is_screening = false;
}

void Worker::take_up(Supply& supply, Batch::Member& member) {
  supply.return_to(member.plan);
  note_case(supply, member.choices, member.input);
  member.entry->size = 0;
}

// If the wait hangs or kills, no case is named, and the next worker tries each by itself.
void Worker::wait_for_batch(Supply& supply) {
  const bool was_checking = std::exchange(progress_.is_checking, false);
  progress_.is_waiting = true;
  lane_.beat();
  if (const Call* failed = batch_->collect()) {
    if (Batch::Member* member = batch_->member_of(*failed)) {
      take_up(supply, *member);
      progress_.is_waiting = false;
      lane_.announce(*failed);
    }
    if (failed->refused_on_device) _exit(kRefusedOnDeviceStatus);
    std::abort();
  }
  progress_.is_waiting = false;
  progress_.is_checking = was_checking;
}

void Worker::judge_batch(Supply& supply) {
  wait_for_batch(supply);
  for (Batch::Member& member : batch_->members()) {
    if (progress_.has_suspect) return;
    take_up(supply, member);
    lane_.beat();
    batch_->workspace().calls = std::move(member.calls);
    judge(member.trial, member.entry->number);
    lane_.tally().count_origin(member.entry->origin, member.trial.plain().returned());
  }
  batch_->clear();
}

void Worker::judge_backlog(Supply& supply) {
  input_ = {.op = op_.name, .device = supply.scope().device};
  for (Backlog::Entry& entry : progress_.backlog.entries) {
    const size_t size = std::min(std::exchange(entry.size, 0), entry.packed.size());
    if (!unpack_case(std::span(entry.packed).first(size), op_.signature, input_)) continue;
    // Lessons may have changed what its own plan would generate.
    supply.return_to({Way::guess});
    note_case(supply, {}, input_);
    lane_.beat();
    if (!refusal_by_host()) {
      workspace_.reset();
      Trial trial(op_, input_, workspace_);
      judge(trial, entry.number);
      lane_.tally().count_origin(entry.origin, trial.plain().returned());
    }
    if (progress_.has_suspect || lane_.should_stop()) return;
  }
}

std::optional<Feedback> Worker::refusal_by_host() {
  if (!progress_.asks_host_first) return std::nullopt;
  const Case on_host = on_device(op_.signature, input_, kHost);
  workspace_.reset();
  Trial trial(op_, on_host, workspace_);
  if (trial.plain().status != Status::refused) return std::nullopt;
  progress_.is_checking = false;
  PropertyVerdicts verdicts;
  verdicts.fill(rejected());
  lane_.tally().count(trial, verdicts, properties_);
  return kept(Feedback::of(trial));
}

std::optional<Feedback> Worker::launch(const Supply& supply, std::span<const uint8_t> choices,
                                       uint64_t case_number) {
  // Such a case is looked into by way of what came just before it.
  const Way way = supply.plan().way;
  if (!batch_ || progress_.is_screening || way == Way::chain || way == Way::seed)
    return std::nullopt;
  Batch::Member* member =
      batch_->launch(input_, case_number, origin_of(supply), applying(op_, properties_));
  if (member == nullptr) return std::nullopt;
  member->plan = supply.plan();
  member->choices.assign(choices.begin(), choices.end());
  progress_.is_checking = false;
  return Feedback::of(member->trial);
}

Feedback Worker::check_now(const Source& source, uint64_t case_number) {
  Tally& tally = lane_.tally();
  workspace_.reset();
  Trial trial(op_, input_, workspace_);
  if (progress_.is_screening && probe(trial).is_unsafe()) {
    progress_.is_checking = false;
    tally.count_skip(properties_, kScreened);
    return Feedback::of_overrun();
  }
  if (source.tutors[0].is_warming_up() && trial.plain().returned()) {
    progress_.is_checking = false;
    PropertyVerdicts verdicts;
    verdicts.fill(skipped(kWarmingUp));
    tally.count(trial, verdicts, properties_);
  } else {
    judge(trial, case_number);
  }
  return kept(Feedback::of(trial));
}

// Its message then outlives the trial.
Feedback Worker::kept(Feedback feedback) {
  feedback.message = message_.assign(feedback.message);
  return feedback;
}

Feedback Worker::step(Source& source, std::span<const uint8_t> choices, Random& random) {
  Supply& supply = source.supply;
  const uint64_t number = begin_case();
  const bool has_case = supply.next(choices, random, workspace_, input_);
  const std::string_view reason = has_case ? reason_to_skip(number) : kNothingProduced;
  if (!reason.empty()) {
    lane_.tally().count_skip(properties_, reason);
    account_for(Feedback::Kind::not_run);
    return {};
  }
  // What a producer has reached is no news about this case.
  if (source.trace && supply.plan().way == Way::chain) source.trace->take_new_blocks();
  note_case(supply, choices, input_);
  progress_.is_screening = source.tutors[0].screens(input_);

  const std::optional<Feedback> refusal = refusal_by_host();
  const std::optional<Feedback> launched = refusal ? std::nullopt : launch(supply, choices, number);
  Feedback feedback = refusal ? *refusal : launched ? *launched : check_now(source, number);
  if (!launched)
    lane_.tally().count_origin(origin_of(supply), feedback.kind == Feedback::Kind::accepted);
  pay_for_start();
  if (source.trace) feedback.new_blocks = source.trace->take_new_blocks();
  if (feedback.new_blocks > 0 && source.is_guided && !hints_due_at_)
    hints_due_at_ = number + kCasesPerHintRefresh;
  supply.learn(input_, feedback, random);
  feedback.message = {};
  account_for(feedback.kind);
  if (supply.opened_at()) until_.time_if_closed = kNever;
  // An engine can learn nothing from a case that its choices did not make.
  return supply.generator() != nullptr ? feedback : Feedback();
}

void Worker::prepare_for_device(Supply& supply) {
  const std::string& device = supply.scope().device;
  if (is_accelerator(device)) starting_since_ = Clock::now();
  if (!has_own_memory(device)) return;
  batch_.emplace(op_, lane_.limits(), progress_.backlog);
  batch_->workspace().before_call = workspace_.before_call;
  // A failure of the device has to be put down to the right case.
  workspace_.before_call = [this, &supply](const Call& call) {
    if (has_own_memory(call.input->device)) wait_for_batch(supply);
    lane_.announce(call);
  };
  if (progress_.backlog.count() == 0) return;
  judge_backlog(supply);
  if (is_over()) lane_.finish();
}

void Worker::generate(Source& source, const Engine& engine, uint64_t seed) {
  if (source.trace) source.trace->resume();
  if (source.is_guided) hints_due_at_ = 0;
  prepare_for_device(source.supply);
  Random random(mix(seed, 1));
  engine.drive({source.supply.types().choice_count(), seed, [&](std::span<const uint8_t> choices) {
                  refresh_hints(source);
                  const Feedback feedback = step(source, choices, random);
                  const uint64_t reached = source.supply.pool().reached_count();
                  const bool ends =
                      std::ranges::any_of(source.tutors, &Tutor::is_due) ||
                      reached - source.reached_kept.value_or(reached) == Pool::kReachedSlots ||
                      is_over();
                  if (batch_ && !progress_.has_suspect && (ends || batch_->is_full())) {
                    judge_batch(source.supply);
                    clock_.lap(CaseClock::Use::accepted);
                    if (source.trace) source.trace->take_new_blocks();
                  }
                  if (!ends && !progress_.has_suspect) return feedback;
                  clock_.settle();
                  lane_.finish();
                }});
}

}  // namespace opfuzz
