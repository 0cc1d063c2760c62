#include "fuzz/engine/campaign.h"

#include <algorithm>
#include <set>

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
constexpr double kDeviceStartSeconds = 120;

uint64_t cases_tried(const Report& report) {
  uint64_t total = 0;
  for (const auto& [name, counts] : report.operators) total += counts.tried;
  return total;
}

bool is_over(const Session& session) {
  return was_interrupted() || Clock::now() >= session.deadline.soft;
}

// Each known finding's case runs before its family's first slice. Only one that still fails is
// listed, and hides failures like it.
class KnownCases {
 public:
  KnownCases(const Catalog& catalog, Session& session) : catalog_(catalog), session_(session) {}

  void teach(Strand& strand, const std::string& device, Lane& lane) {
    for (const KnownFinding& known : session_.book.known()) {
      const Operator* op = catalog_.find(known.file.input.op);
      if (op == nullptr || known.finding.key.family != strand.op().family ||
          !device.starts_with(known.finding.key.device))
        continue;
      if (checking_.insert(&known).second) results_[&known] = check(known, *op, lane);
      while (!results_.contains(&known) && !was_interrupted()) lane.pause();
      if (results_.contains(&known) && results_[&known]) strand.learn_of(*results_[&known]);
    }
  }

 private:
  std::optional<Finding> check(const KnownFinding& known, const Operator& op, Lane& lane) {
    Case input;
    try {
      input = bind_arguments(known.file, op.signature);
    } catch (const InputError&) {
      return std::nullopt;  // written for a release of the library with another schema
    }
    Examination examination{lane, op, session_.properties, session_.deadline};
    std::optional<Finding> finding = recheck(examination, input, known.finding.key);
    if (finding) {
      finding->key = known.finding.key;
      session_.book.add(*finding, op);
    } else if (session_.properties.all() && !is_over(session_)) {
      session_.report.no_longer_failing.push_back(known.finding.key.id());
    }
    return finding;
  }

  const Catalog& catalog_;
  Session& session_;
  std::set<const KnownFinding*> checking_;
  std::map<const KnownFinding*, std::optional<Finding>> results_;
};

// Gives each free lane the strand that has had the least time, until none is left or time is up.
void run_strands(std::vector<Strand>& strands, Session& session, const LaneOptions& lanes,
                 std::optional<double> slice_seconds,
                 const std::function<void(size_t, Lane&)>& before_first_slice,
                 const std::function<void(uint64_t)>& tick) {
  std::set<std::pair<double, size_t>> waiting;
  for (size_t i = 0; i < strands.size(); ++i) waiting.emplace(-1, i);
  const auto work = [&](Lane& lane) {
    while (!waiting.empty() && !is_over(session)) {
      const auto [used, index] = waiting.extract(waiting.begin()).value();
      Strand& strand = strands[index];
      if (used < 0 && before_first_slice) before_first_slice(index, lane);
      if (strand.is_done()) continue;
      strand.run_slice(lane, session,
                       slice_seconds ? Clock::now() + seconds(*slice_seconds) : kNever);
      if (!strand.is_done()) waiting.emplace(strand.cpu_seconds(), index);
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
  size_t pool_bytes;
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
      const size_t pool_bytes =
          Pool::bytes_needed(Generator(op->name, op->signature, scope).choice_count());
      for (uint64_t copy = 0; copy < copies; ++copy) {
        const uint64_t quota =
            cases ? *cases / copies + (copy < *cases % copies ? 1 : 0) : UINT64_MAX;
        plans.push_back(
            {op, &scope, mix(mix(campaign.seed, hash_text(op->name)), copy), quota, pool_bytes});
      }
    }
  }
  // A run too short for every operator should not always reach the same ones.
  std::ranges::sort(plans, {}, &StrandPlan::seed);
  return plans;
}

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
  size_t pool_bytes = 0;
  double total_cases = 0;
  for (const StrandPlan& plan : plans) {
    pool_bytes += plan.pool_bytes;
    total_cases += static_cast<double>(plan.quota);
  }
  // One mapping for all pools, since every fork copies the list of mappings.
  const SharedMemory pools(pool_bytes);
  std::span<std::byte> unused = pools.bytes();
  std::vector<Strand> strands;
  strands.reserve(plans.size());
  for (const StrandPlan& plan : plans) {
    strands.emplace_back(*plan.op, *plan.scope, plan.seed, plan.quota,
                         unused.first(plan.pool_bytes));
    unused = unused.subspan(plan.pool_bytes);
    Tally().add_to(session.report.operators[plan.op->name], *plan.op, session.properties);
  }

  const Budget& budget = campaign.budget;
  session.shares_findings = !budget.cases;
  std::optional<double> slice;
  if (budget.seconds && !budget.cases) {
    slice = std::clamp(*budget.seconds * lanes.count / kRounds /
                           static_cast<double>(std::max<size_t>(strands.size(), 1)),
                       kShortestSlice, kLongestSlice);
  }
  KnownCases known(campaign.catalog, session);
  run_strands(
      strands, session, lanes, slice,
      [&](size_t index, Lane& lane) {
        known.teach(strands[index], plans[index].scope->device, lane);
      },
      [&](uint64_t cases) {
        progress(cases,
                 std::max(static_cast<double>(cases) / total_cases,
                          budget.seconds ? seconds_since(budget.start) / *budget.seconds : 0));
      });
  std::ranges::sort(session.report.no_longer_failing);
}

void replay_cases(const Catalog& catalog, std::vector<Case> cases, Session& session,
                  const LaneOptions& lanes, const ProgressCallback& progress) {
  const auto total = static_cast<double>(cases.size());
  std::map<std::string, std::vector<std::vector<Case>>> batches;
  for (Case& input : cases) {
    auto& own = batches[input.op];
    if (own.empty() || own.back().size() == kCasesPerReplayStrand) own.emplace_back();
    own.back().push_back(std::move(input));
  }
  std::vector<Strand> strands;
  for (auto& [name, own] : batches) {
    for (std::vector<Case>& batch : own)
      strands.emplace_back(*catalog.find(name), std::move(batch));
  }
  run_strands(strands, session, lanes, std::nullopt, {},
              [&](uint64_t done) { progress(done, static_cast<double>(done) / total); });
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
