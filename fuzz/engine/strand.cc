#include "fuzz/engine/strand.h"

#include <algorithm>
#include <utility>

#include "fuzz/engine/inner_faults.h"
#include "fuzz/properties/hazards.h"
#include "generators/packed.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// Each death costs a process. An operator that dies this often is not going to show anything else.
constexpr uint64_t kFreeDeaths = 100;
constexpr uint64_t kCasesPerDeath = 100;
// Charged in full, one early finding would cost an operator its whole share of a short run.
constexpr double kExaminationShare = 0.2;
// One failure is shrunk for so much of the time that is left, or for so many seconds if that is
// more.
constexpr double kShrinkingShare = 0.05;
constexpr double kLeastShrinkingSeconds = 3;
// A case may take so long, or as long as all of the strand's earlier ones if that is more.
constexpr double kLeastCaseSeconds = 0.4;

Clock::time_point end_of_shrinking(Clock::time_point end_of_run) {
  if (end_of_run == kNever) return kNever;
  const double allowed =
      std::max(kLeastShrinkingSeconds, -seconds_since(end_of_run) * kShrinkingShare);
  return std::min(end_of_run, Clock::now() + seconds(allowed));
}

}  // namespace

Strand::Strand(std::unique_ptr<Source> source, uint64_t seed, uint64_t quota)
    : op_(&source->supply.op()),
      source_(std::move(source)),
      precedents_(*op_),
      seed_(seed),
      quota_(quota) {}

// Nothing, if the operator has written over the record of it.
std::optional<Suspect> Strand::last_case(const Progress& progress) const {
  const Supply& supply = source_->supply;
  const auto choices = std::span(progress.choices).first(supply.types().choice_count());
  Suspect suspect{{.op = op_->name, .device = device()},
                  progress.suspect,
                  &supply,
                  {choices.begin(), choices.end()}};
  const Way way = supply.plan().way;
  suspect.is_chained = way == Way::chain || (way == Way::seed && !op_->inputs.chains.empty());
  if (const Generator* generator = supply.generator()) {
    generator->generate(choices, suspect.input);
  } else if (progress.packed_size > progress.packed.size() ||
             !unpack_case(std::span(progress.packed).first(progress.packed_size), op_->signature,
                          suspect.input)) {
    return std::nullopt;
  }
  return suspect;
}

void Strand::after_death(const Ending& ending, Suspect suspect, Lane& lane, Session& session) {
  suspect.sighting = {ending.symptom().value_or(Symptom::signal), kCrashProperty,
                      lane.last_variant()};
  const bool crashed = suspect.sighting.symptom == Symptom::signal;
  if (!crashed && !is_modest(suspect.input)) {
    precedents_.note_costly(suspect.input, next_case_);
    return lane.tally().count_skip(session.properties, kTooCostly);
  }
  if (const std::string_view waiver = kProperties[kCrashProperty].waiver_for(*op_); !waiver.empty())
    return lane.tally().count_skip(session.properties, waiver);
  const bool is_new =
      precedents_.unexplained(suspect.input, {1, {suspect.sighting}}, next_case_).has_value();
  const bool confirmed = is_new ? look_into(suspect, allowance_->under_way(), lane, session)
                                : precedents_.explains(suspect.input, suspect.sighting);
  if (!crashed && !confirmed)
    return lane.tally().count_skip(
        session.properties, "the call was stopped for being slow, and not confirmed as a hang");
  lane.tally().count_failure(kCrashProperty);
  lane.tally().count_skip(PropertySet(session.properties).reset(kCrashProperty),
                          "the operator crashed");
}

void Strand::take_allowance(const Allowance& used, Session& session) {
  for (size_t p = 0; p < kProperties.size(); ++p) {
    const double more = used.seconds(p) - allowance_->seconds(p);
    if (more > 0)
      session.report.operators[op_->name].properties[std::string(kProperties[p].name)].seconds +=
          more;
  }
  allowance_ = used;
}

void Strand::charge(const Examination& examination, double TimeSpent::* part, Session& session) {
  OperatorCounts& counts = session.report.operators[op_->name];
  counts.cpu_seconds += examination.cpu_seconds;
  counts.time.*part += examination.cpu_seconds;
  cpu_seconds_ += kExaminationShare * examination.cpu_seconds;
}

// Gives whether the failure was confirmed. `property` made the call that failed or died.
bool Strand::look_into(const Suspect& suspect, size_t property, Lane& lane, Session& session) {
  Examination examination{lane, *op_, needed_for(property, session.properties), session.deadline};
  if (session.shares_time && !is_fatal(suspect.sighting.symptom))
    examination.deadline.soft = end_of_shrinking(session.deadline.soft);
  std::optional<Finding> finding = investigate(examination, suspect);
  const auto same_cause = [&](const Finding& other) { return other.subsumes(*finding); };
  const bool is_news = finding && std::ranges::none_of(precedents_.findings, same_cause);
  if (finding && session.catalog != nullptr && !op_->traits.third_party)
    finding->through = inner_faults(examination, *session.catalog, *finding);
  charge(examination, &TimeSpent::findings, session);
  if (!is_news || !finding->explains(*op_, suspect.input, suspect.sighting))
    precedents_.back_off(suspect.sighting, next_case_);
  if (!finding) {
    ++session.report.operators[op_->name].unconfirmed;
    if (!examination.passed_alone)
      session.report.unconfirmed_cases.push_back(session.book.save_unconfirmed(suspect.input));
    return false;
  }
  OperatorCounts& counts = session.report.operators[op_->name];
  if (!counts.seconds_to_finding) counts.seconds_to_finding = counts.cpu_seconds;
  session.book.add(*finding, *op_);
  learn_of(*finding);
  if (finding->key.is_missing_check()) source_->tutors[0].start_over_unchecked();
  return true;
}

void Strand::keep_early_crash(const Progress& progress, const Lane& lane) {
  const Sighting sighting{Symptom::signal, kCrashProperty, lane.last_variant()};
  const std::optional<Suspect> suspect =
      is_possible(sighting, *op_) ? last_case(progress) : std::nullopt;
  if (suspect && !suspect->is_chained && kProperties[kCrashProperty].waiver_for(*op_).empty())
    early_crash_ = {suspect->input, sighting};
}

void Strand::hold_lessons(Lane& lane, Session& session) {
  for (Tutor& tutor : source_->tutors) {
    if (!tutor.is_due() || was_interrupted() || Clock::now() >= session.deadline.soft) continue;
    const bool is_own = &tutor == source_->tutors.data();
    Examination examination{lane, *op_, session.properties & without_guises(), session.deadline};
    const std::optional<Case> mismatch =
        tutor.teach(examination, source_->trace && source_->is_guided ? source_->trace->words()
                                                                      : std::vector<std::string>());
    session.report.operators[op_->name].probes += examination.questions;
    if (is_own && session.corpus != nullptr)
      session.corpus->keep_rules(*op_, source_->supply.learned());
    if (is_own && mismatch) {
      if (const auto finding = report_missing_check(examination, *mismatch))
        session.book.add(*finding, *op_);
    }
    charge(examination, &TimeSpent::lessons, session);
    if (!is_own) continue;
    // The learned rule avoids that crash, so it might not come again.
    const std::optional<Suspect> crash = std::exchange(early_crash_, std::nullopt);
    if (crash && !source_->supply.is_unchecked()) look_into(*crash, kCrashProperty, lane, session);
  }
}

void Strand::read_corpus(Corpus& corpus) {
  Supply& supply = source_->supply;
  supply.add_seeds(corpus.seeds_for(*op_));
  source_->reached_kept = 0;
  if (op_->inputs.binding) return;
  for (auto& rule : corpus.rules_for(*op_)) supply.add_learned(std::move(rule));
}

void Strand::note_what_was_reached(Session& session) {
  Supply& supply = source_->supply;
  OperatorCounts& counts = session.report.operators[op_->name];
  counts.learned_rules = std::max(counts.learned_rules, supply.learned().size());
  if (const auto opened_at = supply.opened_at())
    counts.opened_at = std::min(*opened_at, counts.opened_at.value_or(UINT64_MAX));
  if (source_->trace) {
    blocks_ = source_->trace->blocks();
    counts.blocks = std::max(counts.blocks.value_or(0), blocks_);
  }
  if (!source_->reached_kept) return;
  supply.drop_used_seeds();
  Case input{.op = op_->name, .device = device()};
  for (uint64_t& kept = *source_->reached_kept; kept < supply.pool().reached_count(); ++kept) {
    if (supply.pool().reached(kept, input)) session.corpus->keep_case(input);
  }
}

void Strand::after_worker(const Ending& ending, const Progress& progress, Lane& lane,
                          Session& session) {
  const bool died = ending.symptom().has_value() && !progress.has_suspect;
  const bool was_refused = ending.kind == Ending::Kind::refused_on_device;
  asks_host_first_ = asks_host_first_ || was_refused;
  // The next worker tries the cases of the backlog one by one, which names the one that did it.
  if (progress.is_waiting && (died || was_refused)) {
    ++deaths_;
    source_->supply.return_to({});
    return;
  }
  if (was_refused) {
    ++deaths_;
    source_->supply.count_death();
    return lane.tally().count_skip(session.properties,
                                   "the device refuses by an assertion what the CPU refuses");
  }
  if (died && source_->supply.count_death()) {
    ++deaths_;
    source_->tutors[1 + source_->supply.plan().index].count_death();
    return lane.tally().count_skip(session.properties,
                                   "the operator that its inputs come from crashed");
  }
  deaths_ += died && progress.is_checking ? 1 : 0;
  if (died && progress.is_checking && progress.is_screening &&
      ending.symptom() == Symptom::signal) {
    if (!early_crash_ && !source_->supply.is_unchecked()) keep_early_crash(progress, lane);
    source_->tutors[0].count_death();
    return lane.tally().count_skip(session.properties, kScreened);
  }
  const Sighting sighting = died ? Sighting{.variant = lane.last_variant()} : progress.suspect;
  const bool has_case = progress.has_suspect || (died && progress.is_checking);
  const std::optional<Suspect> suspect =
      has_case && is_possible(sighting, *op_) ? last_case(progress) : std::nullopt;
  if (suspect && died) {
    after_death(ending, *suspect, lane, session);
  } else if (suspect) {
    look_into(*suspect, sighting.property, lane, session);
  } else if (died || progress.has_suspect) {
    // Some earlier case damaged the heap, and there is no telling which.
    ++session.report.operators[op_->name].unconfirmed;
  } else if (progress.is_checking) {
    lane.tally().count_skip(session.properties, "the run ended during the case");
  }
}

// An error of opfuzz's own comes again when its case runs alone, and is thrown from here. One that
// does not is the work of an earlier case, which damaged the heap, and counts as a death.
void Strand::put_error_down_to_damage(const Progress& progress, Lane& lane, Session& session) {
  if (const std::optional<Suspect> suspect = last_case(progress)) {
    Examination examination{lane, *op_, session.properties, session.deadline};
    Prober::run(examination, device(), false, [&](Prober& prober) {
      prober.ask(suspect->input, true);
      return std::string();
    });
    charge(examination, &TimeSpent::findings, session);
  }
  ++deaths_;
}

void Strand::run_slice(Lane& lane, Session& session, SliceEnd until) {
  if (session.shares_findings) precedents_.findings = session.book.findings_of(op_->family);
  if (session.corpus != nullptr && !source_->reached_kept) read_corpus(*session.corpus);
  const Shared<Progress> progress;
  const Backlog& backlog = progress->backlog;
  // Each further worker takes at least one case from the backlog, and may add others.
  bool goes_on = true;
  do {
    goes_on = run_worker(lane, session, until, *progress);
  } while (goes_on && backlog.count() > 0 && !was_interrupted() &&
           Clock::now() < session.deadline.soft);
  for (size_t left = backlog.count(); left > 0; --left)
    lane.tally().count_skip(session.properties, "the run ended during the case");
  lane.tally().add_to(session.report.operators[op_->name], *op_, session.properties);
  lane.tally().clear();
}

// Gives false if the strand has been stopped.
bool Strand::run_worker(Lane& lane, Session& session, SliceEnd until, Progress& progress) {
  progress.next_case = next_case_;
  progress.is_checking = progress.is_screening = progress.is_waiting = progress.has_suspect = false;
  progress.asks_host_first = asks_host_first_;
  const size_t backlog = progress.backlog.count();
  if (!allowance_) allowance_.emplace(session.shares_time ? Allowance::steady_seconds : nullptr);
  progress.allowance = *allowance_;
  progress.time = {};
  progress.large_debt = session.shares_time ? std::optional(large_debt_) : std::nullopt;
  // A third party's every case may be slow, and so is the start of a device or of a compiler.
  if (session.shares_time && !op_->traits.third_party && !has_own_memory(device()) &&
      op_->guises().empty())
    progress.case_seconds = std::max(kLeastCaseSeconds, cpu_seconds_);
  until.case_number = std::min(until.case_number, quota_);
  const double patience = patience_for(lane.limits(), device());
  // What one worker does to a peer could change the next one's findings.
  const Watch watch{patience, session.deadline.soft, session.deadline.hard, session.shares_time};
  const Ending ending = lane.run(watch, [&] {
    Worker worker(*op_, precedents_, session.properties, lane, progress, until);
    worker.generate(*source_, session.engine, mix(seed_, next_case_));
  });
  const bool made_progress = progress.next_case > next_case_ || progress.backlog.count() < backlog;
  next_case_ = progress.next_case;
  OperatorCounts& counts = session.report.operators[op_->name];
  counts.cpu_seconds += ending.cpu_seconds;
  counts.time.add(progress.time);
  // Only accepted cases go to a peer.
  counts.time.accepted += ending.peer_seconds;
  large_debt_ = progress.large_debt.value_or(0);
  counts.peak_bytes = std::max(counts.peak_bytes, ending.peak_bytes);
  cpu_seconds_ += ending.cpu_seconds;
  take_allowance(progress.allowance, session);

  try {
    if (ending.kind == Ending::Kind::error) {
      const std::string message(lane.message());
      if (progress.is_checking) put_error_down_to_damage(progress, lane, session);
      throw WorkerError(message);
    }
    if (ending.symptom() == Symptom::signal && !made_progress)
      throw WorkerError("a worker ended before its first case");
    // On a busy machine, the page faults of a fork can outlast a call's patience.
    if (ending.symptom() && !made_progress) ++deaths_;
    after_worker(ending, progress, lane, session);
    hold_lessons(lane, session);
  } catch (const WorkerError& error) {
    // An operator that is known to crash or to overrun may have written over anything.
    if (made_progress && (deaths_ > 0 || source_->supply.is_unchecked())) {
      ++counts.unconfirmed;
    } else {
      session.report.errors.push_back(
          cat("opfuzz itself failed on ", op_->name, ": ", one_line(error.what())));
      quota_ = next_case_;
      return false;
    }
  }
  note_what_was_reached(session);
  if (deaths_ > kFreeDeaths + next_case_ / kCasesPerDeath) {
    counts.stopped = "it crashes on too many cases";
    quota_ = next_case_;
    return false;
  }
  return made_progress;
}

}  // namespace opfuzz
