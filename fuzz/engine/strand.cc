#include "fuzz/engine/strand.h"

#include <algorithm>

#include "fuzz/properties/hazards.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr uint64_t kFirstBackOff = 32;
// So many cases take about as long as several calls that have to be stopped.
constexpr uint64_t kCasesPerCostlyOne = 50'000;
// Each death costs a process. An operator that dies this often is not going to show anything else.
constexpr uint64_t kFreeDeaths = 100;
constexpr uint64_t kCasesPerDeath = 100;

constexpr std::string_view kKnownCrash = "the case would repeat a crash that was already found";
constexpr std::string_view kTooCostly =
    "the case asks for more time or memory than the limits allow";

bool is_alike(Sighting a, Sighting b) { return a.symptom == b.symptom && a.variant == b.variant; }

// Most valid calls of some operators have these, so they are too little to avoid a case by.
bool is_commonplace(const Feature& feature) {
  return feature.oddity == Oddity::broadcast || feature.oddity == Oddity::mixed_dtypes;
}

// A crash in integer division says nothing about floats.
bool shows_in_kind_of(const Finding& finding, const Case& input) {
  const auto dtype = leading_dtype(input);
  return !dtype || finding.symptom != Symptom::signal ||
         std::ranges::any_of(finding.dtypes, [&](DType other) {
           return info(other).category == info(*dtype).category;
         });
}

}  // namespace

// Which case a worker is on. It is in shared memory, so that a crash names its case.
struct Strand::Progress {
  uint64_t next_case;
  bool is_checking;
  bool has_suspect;
  Sighting suspect;
  std::array<uint8_t, kMaxChoices> choices;
};

// The part of a slice that runs in the child.
class Strand::Worker {
 public:
  Worker(const Strand& strand, Lane& lane, const Session& session, Progress& progress,
         SliceEnd until)
      : strand_(strand),
        lane_(lane),
        session_(session),
        progress_(progress),
        until_(until),
        workspace_(lane.limits()) {
    workspace_.before_call = [&lane](const Call& call) { lane.announce(call); };
  }

  void run() {
    if (!strand_.generator_) {
      for (;;) {
        check(strand_.cases_[progress_.next_case]);
        finish_if_over();
      }
    }
    const Generator& generator = *strand_.generator_;
    Pool pool(strand_.pool_memory_, generator.choice_count());
    Case input;
    session_.engine.drive({generator.choice_count(), mix(strand_.seed_, progress_.next_case), pool,
                           [&](std::span<const uint8_t> choices) {
                             std::ranges::copy(choices, progress_.choices.begin());
                             generator.generate(choices, input);
                             const Feedback feedback = check(input);
                             pool.learn(choices, feedback);
                             finish_if_over();
                             return feedback;
                           }});
  }

 private:
  Feedback check(const Case& input) {
    Tally& tally = lane_.tally();
    const uint64_t number = progress_.next_case++;
    tally.count_try();
    lane_.beat();
    if (const std::string_view reason = strand_.reason_to_avoid(input, number); !reason.empty()) {
      tally.count_skip(session_.properties, reason);
      return {};
    }
    progress_.is_checking = true;
    workspace_.reset();
    Trial trial(*strand_.op_, input, workspace_);
    const PropertyVerdicts verdicts = check_all(trial, session_.properties);
    progress_.is_checking = false;
    tally.count(trial, verdicts, session_.properties);
    if (const auto suspect =
            strand_.unexplained(input, Sightings::of(verdicts, session_.properties), number)) {
      progress_.suspect = *suspect;
      progress_.has_suspect = true;
    }
    return Feedback::of(trial);
  }

  void finish_if_over() const {
    if (progress_.has_suspect ||
        progress_.next_case >= std::min(strand_.quota_, until_.case_number) ||
        lane_.should_stop() || (until_.time != kNever && Clock::now() >= until_.time)) {
      lane_.finish();
    }
  }

  const Strand& strand_;
  Lane& lane_;
  const Session& session_;
  Progress& progress_;
  SliceEnd until_;
  Workspace workspace_;
};

Strand::Strand(const Operator& op, const Scope& scope, uint64_t seed, uint64_t quota,
               std::span<std::byte> pool_memory)
    : op_(&op),
      generator_(std::in_place, op.name, op.signature, scope),
      pool_memory_(pool_memory),
      seed_(seed),
      quota_(quota) {}

Strand::Strand(const Operator& op, std::vector<Case> cases)
    : op_(&op), cases_(std::move(cases)), quota_(cases_.size()) {}

bool Strand::is_explained(const Case& input, Sighting sighting) const {
  return std::ranges::any_of(
      findings_, [&](const Finding& finding) { return finding.explains(*op_, input, sighting); });
}

std::optional<Sighting> Strand::unexplained(const Case& input, const Sightings& sightings,
                                            uint64_t case_number) const {
  for (const Sighting* sighting = sightings.begin(); sighting != sightings.end(); ++sighting) {
    // A lesser symptom of the same kind has the same cause.
    const auto same_kind = [&](Sighting graver) {
      return info(graver.symptom).kind == info(sighting->symptom).kind;
    };
    if (std::any_of(sightings.begin(), sighting, same_kind)) continue;

    const auto defers = [&](const BackOff& wait) {
      return is_alike(wait.sighting, *sighting) && case_number < wait.until_case;
    };
    if (!is_explained(input, *sighting) && std::ranges::none_of(back_offs_, defers))
      return *sighting;
  }
  return std::nullopt;
}

std::string_view Strand::reason_to_avoid(const Case& input, uint64_t case_number) const {
  if (!generator_) return {};
  for (const Finding& finding : findings_) {
    if (is_fatal(finding.symptom) && !std::ranges::all_of(finding.key.features, is_commonplace) &&
        shows_in_kind_of(finding, input) && finding.key.has_features_of(input)) {
      return kKnownCrash;
    }
  }
  for (const auto& [features, until_case] : costly_) {
    if (case_number < until_case &&
        std::ranges::all_of(
            features, [&](const Feature& feature) { return has_feature(input, feature); }))
      return kTooCostly;
  }
  return {};
}

Suspect Strand::last_case(const Progress& progress) const {
  if (!generator_) return {cases_[next_case_ - 1], progress.suspect};
  ChoiceBytes choices(
      progress.choices.begin(),
      progress.choices.begin() + static_cast<ptrdiff_t>(generator_->choice_count()));
  return {generator_->generate(choices), progress.suspect, &*generator_, std::move(choices)};
}

void Strand::after_death(const Ending& ending, Suspect suspect, Lane& lane, Session& session) {
  ++deaths_;
  if (generator_) Pool(pool_memory_, generator_->choice_count()).count_crash();
  suspect.sighting = {ending.symptom().value_or(Symptom::signal), kCrashProperty,
                      lane.last_variant()};
  const bool crashed = suspect.sighting.symptom == Symptom::signal;
  if (!crashed && !is_modest(suspect.input)) {
    lane.tally().count_skip(session.properties, kTooCostly);
    std::vector<Feature> features = features_of(suspect.input);
    std::erase_if(features, [](const Feature& f) {
      return f.oddity != Oddity::huge && f.oddity != Oddity::extreme && f.oddity != Oddity::large;
    });
    if (!features.empty())
      costly_.push_back({std::move(features), next_case_ + kCasesPerCostlyOne});
    return;
  }
  const bool is_new = unexplained(suspect.input, {1, {suspect.sighting}}, next_case_).has_value();
  const bool confirmed =
      is_new ? look_into(suspect, lane, session) : is_explained(suspect.input, suspect.sighting);
  if (!crashed && !confirmed)
    return lane.tally().count_skip(
        session.properties, "the call was stopped for being slow, and not confirmed as a hang");
  lane.tally().count_failure(kCrashProperty);
  lane.tally().count_skip(PropertySet(session.properties).reset(kCrashProperty),
                          "the operator crashed");
}

void Strand::back_off(Sighting sighting) {
  if (!generator_) return;
  auto wait = std::ranges::find_if(
      back_offs_, [&](const BackOff& other) { return is_alike(other.sighting, sighting); });
  if (wait == back_offs_.end()) wait = back_offs_.insert(wait, {sighting, 0, kFirstBackOff});
  wait->until_case = next_case_ + wait->length;
  wait->length = std::min<uint64_t>(4 * wait->length, UINT32_MAX);
}

// Gives whether the failure was confirmed.
bool Strand::look_into(const Suspect& suspect, Lane& lane, Session& session) {
  Examination examination{lane, *op_, session.properties, session.deadline};
  const std::optional<Finding> finding = investigate(examination, suspect);
  OperatorCounts& counts = session.report.operators[op_->name];
  counts.cpu_seconds += examination.cpu_seconds;
  cpu_seconds_ += examination.cpu_seconds;
  if (!finding) {
    ++counts.unconfirmed;
    if (!examination.passed_alone)
      session.report.unconfirmed_cases.push_back(session.book.save_unconfirmed(suspect.input));
    back_off(suspect.sighting);
    return false;
  }
  const auto same_cause = [&](const Finding& other) { return other.subsumes(*finding); };
  if (std::ranges::any_of(findings_, same_cause) ||
      !finding->explains(*op_, suspect.input, suspect.sighting))
    back_off(suspect.sighting);
  const bool is_known = session.book.add(*finding, *op_);
  if (generator_) {
    learn_of(*finding);
  } else if (is_known && finding->input != suspect.input) {
    look_behind(*finding, suspect.input);
  }
  return true;
}

// A given case may hold a second fault, which the known one hides until its features are undone.
void Strand::look_behind(const Finding& known, Case input) {
  bool changed = false;
  for (const Feature& feature : known.key.features) {
    std::vector<Case> others =
        has_feature(input, feature) ? undo(input, feature) : std::vector<Case>();
    if (others.empty()) continue;
    input = std::move(others.front());
    changed = true;
  }
  if (!changed) return;
  cases_.push_back(std::move(input));
  ++quota_;
}

void Strand::run_slice(Lane& lane, Session& session, SliceEnd until) {
  if (session.shares_findings) findings_ = session.book.findings_of(op_->family);
  const Shared<Progress> progress;
  progress->next_case = next_case_;
  const double patience =
      generator_ ? patience_for(lane.limits(), device()) : lane.limits().seconds;
  const Ending ending = lane.run({patience, session.deadline.soft, session.deadline.hard},
                                 [&] { Worker(*this, lane, session, *progress, until).run(); });
  const bool made_progress = progress->next_case > next_case_;
  next_case_ = progress->next_case;
  OperatorCounts& counts = session.report.operators[op_->name];
  counts.cpu_seconds += ending.cpu_seconds;
  cpu_seconds_ += ending.cpu_seconds;

  try {
    if (ending.kind == Ending::Kind::error) throw WorkerError(std::string(lane.message()));
    if (ending.symptom() && !made_progress)
      throw WorkerError("a worker ended before its first case");
    if (progress->has_suspect) {
      look_into(last_case(*progress), lane, session);
    } else if (ending.symptom() && progress->is_checking) {
      after_death(ending, last_case(*progress), lane, session);
    } else if (ending.symptom()) {
      ++counts.unconfirmed;  // some earlier case damaged the heap, and there is no telling which
    } else if (progress->is_checking) {
      lane.tally().count_skip(session.properties, "the run ended during the case");
    }
  } catch (const WorkerError& error) {
    // An operator that is known to crash may have written over anything.
    if (generator_ && deaths_ > 0 && made_progress) {
      ++counts.unconfirmed;
    } else {
      session.report.errors.push_back(
          cat("opfuzz itself failed on ", op_->name, ": ", one_line(error.what())));
      quota_ = next_case_;
    }
  }
  lane.tally().add_to(counts, *op_, session.properties);
  lane.tally().clear();
  if (generator_ && deaths_ > kFreeDeaths + next_case_ / kCasesPerDeath) {
    counts.stopped = "it crashes on too many cases";
    quota_ = next_case_;
  }
}

}  // namespace opfuzz
