#include "fuzz/engine/campaign.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "fuzz/coverage/scheduler.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// A fixed number of cases is cut into strands of this many, whatever the number of cores.
constexpr uint64_t kCasesPerStrand = 50'000;
constexpr uint64_t kMostStrands = 64;
constexpr size_t kCasesPerReplayStrand = 500;
// A worker costs a few milliseconds to start, and a damaged heap should not live long.
constexpr double kShortestSlice = 0.015;
constexpr double kLongestSlice = 1;
constexpr double kRounds = 3;
constexpr uint64_t kFirstSliceCases = 512;
// What an operator needs before its lessons, or its breakpoints, pay for themselves.
constexpr double kSecondsForLessons = 0.15;
constexpr double kSecondsForCoverage = 0.5;
constexpr uint64_t kCasesForCoverage = 10'000;
constexpr double kDeviceStartSeconds = 120;

uint64_t cases_tried(const Report& report) {
  uint64_t total = 0;
  for (const auto& [name, counts] : report.operators) total += counts.tried;
  return total;
}

bool is_over(const Session& session) {
  return was_interrupted() || Clock::now() >= session.deadline.soft;
}

// Each known finding's case runs before its family's first slice. Only one that still fails hides
// failures like it.
class KnownCases {
 public:
  // With `lists`, one that still fails is listed whether or not the run comes across it.
  KnownCases(const Catalog& catalog, Session& session, bool lists)
      : catalog_(catalog), session_(session), lists_(lists) {}

  void teach(Strand& strand, Lane& lane) {
    for (KnownFinding& known : session_.book.known()) {
      const Key& key = known.finding.key;
      const Operator* op = catalog_.find(known.file.input.op);
      if (op == nullptr || key.family != strand.op().family ||
          !strand.device().starts_with(key.device))
        continue;
      if (checking_.insert(&known).second) {
        std::optional<Finding> finding = check(known, *op, lane);
        results_[&known] = std::move(finding);
      }
      while (!results_.contains(&known) && !was_interrupted()) lane.pause();
      if (lists_ && results_.contains(&known) && results_[&known])
        strand.learn_of(*results_[&known]);
    }
  }

 private:
  std::optional<Finding> check(KnownFinding& known, const Operator& op, Lane& lane) {
    Case input;
    try {
      input = bind_arguments(known.file, op.signature);
    } catch (const InputError&) {
      return std::nullopt;  // written for a release of the library with another schema
    }
    Examination examination{lane, op, PropertySet().set(), session_.deadline};
    std::optional<Finding> finding = recheck(examination, input, known.finding.key);
    known.still_fails = finding.has_value();
    if (finding) {
      finding->key = known.finding.key;
      if (lists_) session_.book.add(*finding, op);
    } else if (!is_over(session_)) {
      std::vector<std::string>& ids = session_.report.no_longer_failing;
      ids.insert(std::ranges::lower_bound(ids, known.finding.key.id()), known.finding.key.id());
    }
    return finding;
  }

  const Catalog& catalog_;
  Session& session_;
  bool lists_;
  std::set<const KnownFinding*> checking_;
  std::map<const KnownFinding*, std::optional<Finding>> results_;
};

// Gives each free lane the strand that the scheduler names, until none is left or time is up.
void run_strands(std::vector<Strand>& strands, Session& session, const LaneOptions& lanes,
                 KnownCases known, const std::function<SliceEnd(const Strand&)>& slice_end,
                 const std::function<void(uint64_t)>& tick) {
  for (const Strand& strand : strands)
    Tally().add_to(session.report.operators[strand.op().name], strand.op(), session.properties);
  Scheduler scheduler(strands.size());
  const auto work = [&](Lane& lane) {
    while (!scheduler.empty() && !is_over(session)) {
      const size_t index = scheduler.take();
      Strand& strand = strands[index];
      if (!scheduler.has_run(index)) known.teach(strand, lane);
      if (strand.is_done()) continue;
      const double seconds_before = strand.cpu_seconds();
      const uint64_t blocks_before = strand.blocks();
      strand.run_slice(lane, session, slice_end(strand));
      if (!strand.is_done())
        scheduler.put_back(index, strand.cpu_seconds() - seconds_before,
                           strand.blocks() - blocks_before);
    }
  };
  run_lanes(lanes, work,
            [&](uint64_t under_way) { tick(cases_tried(session.report) + under_way); });
}

struct StrandPlan {
  const Operator* op;
  const Scope* scope;
  uint64_t seed;
  uint64_t quota;
};

std::vector<StrandPlan> plan_strands(const Campaign& campaign, int lanes) {
  const std::optional<uint64_t>& cases = campaign.budget.cases;
  const size_t operators = std::max<size_t>(campaign.operators.size(), 1);
  const uint64_t copies = cases ? std::clamp<uint64_t>(*cases / kCasesPerStrand, 1, kMostStrands)
                                : (lanes + operators - 1) / operators;
  std::vector<StrandPlan> plans;
  for (const Operator* op : campaign.operators) {
    for (const Scope& scope : campaign.scopes) {
      if (!op->has_kernel(scope.device)) continue;
      for (uint64_t copy = 0; copy < copies; ++copy) {
        const uint64_t quota =
            cases ? *cases / copies + (copy < *cases % copies ? 1 : 0) : UINT64_MAX;
        plans.push_back({op, &scope, mix(mix(campaign.seed, hash_text(op->name)), copy), quota});
      }
    }
  }
  // A run too short for every operator should not always reach the same ones.
  std::ranges::sort(plans, {}, &StrandPlan::seed);
  return plans;
}

Coverage coverage_of(const Catalog& catalog) {
  std::vector<std::string> own;
  std::vector<std::string> framework;
  for (const auto& backend : catalog.backends()) {
    for (const auto& [space, paths] : backend->code) {
      std::vector<std::string>& list = space == "aten" ? framework : own;
      std::ranges::copy_if(paths, std::back_inserter(list), [&](const std::string& path) {
        return std::ranges::count(list, path) == 0;
      });
    }
  }
  return Coverage(own, framework);
}

void note_methods(const Coverage& coverage, Report& report) {
  for (const auto& [path, method, why_none] : coverage.libraries()) {
    report.coverage[fs::path(path).filename()] =
        method == CoverageMethod::none        ? "none: " + why_none
        : method == CoverageMethod::sanitizer ? "sanitizer"
                                              : "breakpoints";
  }
}

// Makes the strands, and owns the memory that they share with their workers.
class Sources {
 public:
  Sources(const Campaign& campaign, const std::vector<StrandPlan>& plans, int lanes,
          Session& session)
      : campaign_(campaign),
        coverage_(coverage_of(campaign.catalog)),
        // One mapping for all, since every fork copies the list of mappings.
        memory_(bytes_needed(plans)),
        unused_(memory_.bytes()) {
    const Budget& budget = campaign.budget;
    // With a number of cases, nothing may depend on the number of lanes.
    const double seconds = budget.cases || !budget.seconds
                               ? INFINITY
                               : *budget.seconds * lanes / static_cast<double>(plans.size());
    const bool keeps = session.corpus != nullptr;
    schooling_ = !campaign.steering.learning     ? Schooling::none
                 : keeps                         ? Schooling::always
                 : seconds >= kSecondsForLessons ? Schooling::where_needed
                                                 : Schooling::third_party;
    covers_all_ = keeps || (seconds >= kSecondsForCoverage &&
                            budget.cases.value_or(UINT64_MAX) >= kCasesForCoverage);
    if (campaign.covers) note_methods(coverage_, session.report);
  }

  std::unique_ptr<Source> make(const StrandPlan& plan) {
    auto source =
        std::make_unique<Source>(Supply(campaign_.catalog, *plan.op, *plan.scope,
                                        campaign_.steering, take(Supply::bytes_needed(*plan.op))),
                                 schooling_, plan.quota);
    if (campaign_.covers && coverage_.covers_anything() &&
        (covers_all_ || plan.op->traits.third_party)) {
      source->trace.emplace(coverage_, take(Trace::bytes_needed(coverage_)));
      source->is_guided = campaign_.steering.guidance;
    }
    return source;
  }

 private:
  size_t bytes_needed(const std::vector<StrandPlan>& plans) const {
    size_t bytes = 0;
    for (const StrandPlan& plan : plans)
      bytes += Supply::bytes_needed(*plan.op) + Trace::bytes_needed(coverage_);
    return bytes;
  }
  std::span<std::byte> take(size_t bytes) {
    return std::exchange(unused_, unused_.subspan(bytes)).first(bytes);
  }

  const Campaign& campaign_;
  Coverage coverage_;
  SharedMemory memory_;
  std::span<std::byte> unused_;
  Schooling schooling_;
  bool covers_all_;
};

}  // namespace

Deadline Budget::deadline() const {
  if (!seconds) return {};
  // What is held back is for the last findings to be confirmed, and for the report.
  return {start + opfuzz::seconds(*seconds - std::min(*seconds * 0.1, 1.0)),
          start + opfuzz::seconds(*seconds - std::min(*seconds * 0.02, 0.3))};
}

void run_campaign(const Campaign& campaign, Session& session, const LaneOptions& lanes,
                  const ProgressCallback& progress) {
  const std::vector<StrandPlan> plans = plan_strands(campaign, lanes.count);
  Sources sources(campaign, plans, lanes.count, session);
  double total_cases = 0;
  std::vector<Strand> strands;
  strands.reserve(plans.size());
  for (const StrandPlan& plan : plans) {
    total_cases += static_cast<double>(plan.quota);
    strands.emplace_back(sources.make(plan), plan.seed, plan.quota);
  }

  const Budget& budget = campaign.budget;
  session.shares_findings = !budget.cases;
  const auto slice_end = [&](const Strand& strand) -> SliceEnd {
    if (!budget.seconds) return {};
    // With a number of cases too, slices must not depend on the clock, so they grow by case number.
    if (budget.cases)
      return {.case_number = std::max(kFirstSliceCases, 2 * std::bit_floor(strand.cases_done()))};
    const double share =
        *budget.seconds * lanes.count / kRounds / static_cast<double>(strands.size());
    return {.time = Clock::now() + seconds(std::clamp(share, kShortestSlice, kLongestSlice))};
  };
  // With only some properties chosen, a known finding is listed only if they come across it.
  run_strands(strands, session, lanes, {campaign.catalog, session, session.properties.all()},
              slice_end, [&](uint64_t cases) {
                const double of_time =
                    budget.seconds ? seconds_since(budget.start) / *budget.seconds : 0;
                progress(cases, std::max(static_cast<double>(cases) / total_cases, of_time));
              });
}

void replay_cases(const Catalog& catalog, std::vector<Case> cases, Session& session,
                  const LaneOptions& lanes, const ProgressCallback& progress) {
  const auto total = static_cast<double>(cases.size());
  std::map<std::pair<std::string, std::string>, std::vector<std::vector<Case>>> batches;
  for (Case& input : cases) {
    auto& own = batches[{input.op, input.device}];
    if (own.empty() || own.back().size() == kCasesPerReplayStrand) own.emplace_back();
    own.back().push_back(std::move(input));
  }
  std::vector<Strand> strands;
  for (auto& [place, own] : batches) {
    for (std::vector<Case>& batch : own)
      strands.emplace_back(*catalog.find(place.first), std::move(batch));
  }
  run_strands(
      strands, session, lanes, {catalog, session, false}, [](const Strand&) { return SliceEnd(); },
      [&](uint64_t done) { progress(done, static_cast<double>(done) / total); });
  for (const Strand& strand : strands) {
    if (!strand.is_done())
      session.report.skipped_cases["the run ended first"] += strand.cases_left();
  }
}

std::optional<std::string> device_error(const Catalog& catalog, const std::string& device,
                                        const LaneOptions& lanes) {
  if (device == "cpu") return std::nullopt;
  if (catalog.backends().empty()) return "this build has no back end";
  Backend& backend = *catalog.backends()[0];
  backend.load_device_support(device);
  std::optional<std::string> problem;
  run_lanes({1, {kDeviceStartSeconds, INT64_MAX}, lanes.verbose}, [&](Lane& lane) {
    const Ending ending = lane.run({kDeviceStartSeconds}, [&] {
      lane.set_message(backend.device_error(device).value_or(""));
    });
    if (ending.symptom()) problem = "the process that tried it crashed or hung";
    if (!lane.message().empty()) problem = one_line(lane.message());
  });
  return problem;
}

}  // namespace opfuzz
