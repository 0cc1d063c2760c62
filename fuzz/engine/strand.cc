#include "fuzz/engine/strand.h"

#include <algorithm>

#include "fuzz/properties/hazards.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr uint64_t kFirstBackOff = 32;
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
         Clock::time_point until)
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
    if (const std::string_view reason = strand_.reason_to_avoid(input); !reason.empty()) {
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
    if (progress_.has_suspect || progress_.next_case >= strand_.quota_ || lane_.should_stop() ||
        (until_ != kNever && Clock::now() >= until_)) {
      lane_.finish();
    }
  }

  const Strand& strand_;
  Lane& lane_;
  const Session& session_;
  Progress& progress_;
  Clock::time_point until_;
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

std::optional<Sighting> Strand::unexplained(const Case& input, const Sightings& sightings,
                                            uint64_t case_number) const {
  for (const Sighting* sighting = sightings.begin(); sighting != sightings.end(); ++sighting) {
    // A lesser symptom of the same kind has the same cause.
    const auto same_kind = [&](Sighting graver) {
      return info(graver.symptom).kind == info(sighting->symptom).kind;
    };
    if (std::any_of(sightings.begin(), sighting, same_kind)) continue;
    const auto explains = [&](const Finding& finding) {
      return finding.explains(*op_, input, *sighting);
    };
    const auto defers = [&](const BackOff& wait) {
      return is_alike(wait.sighting, *sighting) && case_number < wait.until_case;
    };
    if (std::ranges::none_of(findings_, explains) && std::ranges::none_of(back_offs_, defers))
      return *sighting;
  }
  return std::nullopt;
}

std::string_view Strand::reason_to_avoid(const Case& input) const {
  if (!generator_) return {};
  for (const Finding& finding : findings_) {
    if (is_fatal(finding.symptom) && !std::ranges::all_of(finding.key.features, is_commonplace) &&
        shows_in_kind_of(finding, input) && finding.key.has_features_of(input)) {
      return kKnownCrash;
    }
  }
  for (const std::vector<Feature>& features : too_costly_) {
    if (std::ranges::all_of(features,
                            [&](const Feature& feature) { return has_feature(input, feature); }))
      return kTooCostly;
  }
  return {};
}

std::optional<Sighting> Strand::after_death(const Ending& ending, const Case& input, Lane& lane,
                                            PropertySet properties) {
  ++deaths_;
  if (generator_) Pool(pool_memory_, generator_->choice_count()).count_crash();
  const Sighting sighting{ending.symptom().value_or(Symptom::signal), kCrashProperty,
                          lane.last_variant()};
  if (sighting.symptom != Symptom::signal && !is_modest(input)) {
    lane.tally().count_skip(properties, kTooCostly);
    std::vector<Feature> features = features_of(input);
    std::erase_if(features, [](const Feature& f) {
      return f.oddity != Oddity::huge && f.oddity != Oddity::extreme && f.oddity != Oddity::large;
    });
    if (!features.empty()) too_costly_.push_back(std::move(features));
    return std::nullopt;
  }
  lane.tally().count_failure(kCrashProperty);
  lane.tally().count_skip(properties.reset(kCrashProperty), "the operator crashed");
  return unexplained(input, {1, {sighting}}, next_case_);
}

void Strand::back_off(Sighting sighting) {
  if (!generator_) return;
  auto wait = std::ranges::find_if(
      back_offs_, [&](const BackOff& other) { return is_alike(other.sighting, sighting); });
  if (wait == back_offs_.end()) wait = back_offs_.insert(wait, {sighting, 0, kFirstBackOff});
  wait->until_case = next_case_ + wait->length;
  wait->length = std::min<uint64_t>(4 * wait->length, UINT32_MAX);
}

void Strand::look_into(Suspect suspect, Lane& lane, Session& session) {
  Examination examination{lane, *op_, session.properties, session.deadline};
  std::optional<Finding> finding = investigate(examination, suspect);
  OperatorCounts& counts = session.report.operators[op_->name];
  counts.cpu_seconds += examination.cpu_seconds;
  cpu_seconds_ += examination.cpu_seconds;
  if (!finding) {
    ++counts.unconfirmed;
    return back_off(suspect.sighting);
  }
  const auto same_cause = [&](const Finding& other) { return other.subsumes(*finding); };
  if (std::ranges::any_of(findings_, same_cause) ||
      !finding->explains(*op_, suspect.input, suspect.sighting))
    back_off(suspect.sighting);
  if (generator_) learn_of(*finding);
  session.book.add(std::move(*finding), *op_);
}

void Strand::run_slice(Lane& lane, Session& session, Clock::time_point until) {
  if (session.shares_findings) findings_ = session.book.findings_of(op_->family);
  const Shared<Progress> progress;
  progress->next_case = next_case_;
  const double patience =
      generator_ ? patience_for(lane.limits(), generator_->scope().device) : lane.limits().seconds;
  const Ending ending = lane.run({patience, session.deadline.soft, session.deadline.hard},
                                 [&] { Worker(*this, lane, session, *progress, until).run(); });
  const bool made_progress = progress->next_case > next_case_;
  next_case_ = progress->next_case;

  Suspect suspect;
  std::optional<Sighting> sighting;
  if (made_progress && (progress->has_suspect || ending.symptom())) {
    if (generator_) {
      suspect.generator = &*generator_;
      suspect.choices.assign(
          progress->choices.begin(),
          progress->choices.begin() + static_cast<ptrdiff_t>(generator_->choice_count()));
    }
    suspect.input = generator_ ? generator_->generate(suspect.choices) : cases_[next_case_ - 1];
    if (progress->has_suspect) {
      sighting = progress->suspect;
    } else if (progress->is_checking) {
      sighting = after_death(ending, suspect.input, lane, session.properties);
    } else {
      // Some earlier case damaged the heap, and there is no telling which.
      ++session.report.operators[op_->name].unconfirmed;
    }
  } else if (progress->is_checking) {
    lane.tally().count_skip(session.properties, "the run ended during the case");
  }

  OperatorCounts& counts = session.report.operators[op_->name];
  lane.tally().add_to(counts, *op_, session.properties);
  lane.tally().clear();
  counts.cpu_seconds += ending.cpu_seconds;
  cpu_seconds_ += ending.cpu_seconds;
  if (generator_ && deaths_ > kFreeDeaths + next_case_ / kCasesPerDeath) {
    counts.stopped = "it crashes on too many cases";
    quota_ = next_case_;
  }
  try {
    if (ending.kind == Ending::Kind::error) throw WorkerError(std::string(lane.message()));
    if (!made_progress && ending.symptom())
      throw WorkerError("a worker ended before its first case");
    if (sighting) {
      suspect.sighting = *sighting;
      look_into(std::move(suspect), lane, session);
    }
  } catch (const WorkerError& error) {
    session.report.errors.push_back(
        cat("opfuzz itself failed on ", op_->name, ": ", one_line(error.what())));
    quota_ = next_case_;
  }
}

}  // namespace opfuzz
