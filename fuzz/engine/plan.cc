#include "fuzz/engine/plan.h"

#include <algorithm>
#include <utility>

namespace opfuzz {
namespace {

// A fixed number of cases is cut into strands of this many, whatever the number of cores.
constexpr uint64_t kCasesPerStrand = 50'000;
constexpr uint64_t kMostStrands = 64;
// What an operator needs before its lessons, or its breakpoints, pay for themselves.
constexpr double kSecondsForLessons = 0.15;
constexpr double kSecondsForCoverage = 2;
constexpr uint64_t kCasesForCoverage = 100'000;
// For so few, the breakpoints cost less than a second in all.
constexpr size_t kFewStrands = 12;
constexpr size_t kMostSorted = 100;

// Some of the framework's branches go by addresses, which differ from one worker to the next. A
// number of cases has to give the same findings every time, so there its blocks steer nothing.
bool may_follow_framework(const Campaign& campaign) { return !campaign.budget.cases; }

bool has_third_party(const Campaign& campaign) {
  return std::ranges::any_of(campaign.operators,
                             [](const Operator* op) { return op->traits.third_party; });
}

void note_methods(const Coverage& coverage, Report& report) {
  for (const auto& [path, method, why_none] : coverage.libraries()) {
    report.coverage[fs::path(path).filename()] =
        method == CoverageMethod::none        ? "none: " + why_none
        : method == CoverageMethod::sanitizer ? "sanitizer"
                                              : "breakpoints";
  }
}

}  // namespace

Coverage coverage_of(const Catalog& catalog, bool with_framework) {
  std::vector<std::string> own;
  std::vector<std::string> framework;
  for (const auto& backend : catalog.backends()) {
    for (const auto& [space, paths] : backend->code) {
      std::vector<std::string>& list = space == "aten" ? framework : own;
      for (const std::string& path : paths) {
        if (std::ranges::count(list, path) == 0) list.push_back(path);
      }
    }
  }
  if (!with_framework) framework.clear();
  return Coverage(own, framework);
}

std::vector<StrandFactory::StrandPlan> StrandFactory::plan_strands(const Campaign& campaign,
                                                                   int lanes) {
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
  // With a number of cases, a strand runs to its end. Dear ones go first, so that no lane is left
  // with one while the others are idle. Among many, findings decide which are dear.
  if (!campaign.budget.seconds && plans.size() <= kMostSorted)
    std::ranges::stable_sort(plans, std::greater(),
                             [](const StrandPlan& plan) { return plan.op->variants.size(); });
  return plans;
}

StrandFactory::StrandFactory(const Campaign& campaign, int lanes, Session& session)
    : campaign_(campaign),
      plans_(plan_strands(campaign, lanes)),
      coverage_(coverage_of(campaign.catalog,
                            may_follow_framework(campaign) || !has_third_party(campaign))),
      memory_(bytes_needed()),
      unused_(memory_.bytes()) {
  const Budget& budget = campaign.budget;
  const double seconds =
      budget.seconds.value_or(INFINITY) * lanes / static_cast<double>(plans_.size());
  // With a number of cases, which ones they are must not depend on the number of lanes.
  const bool has_time_for_lessons = budget.cases || seconds >= kSecondsForLessons;
  const bool keeps = session.corpus != nullptr;
  schooling_ = !campaign.steering.learning ? Schooling::none
               : keeps                     ? Schooling::always
               : has_time_for_lessons      ? Schooling::where_needed
                                           : Schooling::third_party;
  const bool can_afford =
      seconds >= kSecondsForCoverage && budget.cases.value_or(UINT64_MAX) >= kCasesForCoverage;
  const bool is_asked = keeps || !campaign.entered_file.empty();
  covers_framework_ = (is_asked || can_afford || plans_.size() <= kFewStrands) &&
                      (may_follow_framework(campaign) || !has_third_party(campaign));
  if (campaign.covers && (covers_framework_ || has_third_party(campaign)))
    note_methods(coverage_, session.report);
}

size_t StrandFactory::bytes_needed() const {
  size_t bytes = 0;
  for (const StrandPlan& plan : plans_)
    bytes += Supply::bytes_needed(*plan.op) + Trace::bytes_needed(coverage_);
  return bytes;
}

std::span<std::byte> StrandFactory::take(size_t bytes) {
  return std::exchange(unused_, unused_.subspan(bytes)).first(bytes);
}

std::vector<Strand> StrandFactory::make_strands() {
  std::vector<Strand> strands;
  strands.reserve(plans_.size());
  for (const auto& [op, scope, seed, quota] : plans_) {
    const bool is_own = op->traits.third_party;
    Steering steering = campaign_.steering;
    steering.guidance = steering.guidance && (is_own || may_follow_framework(campaign_));
    auto source = std::make_unique<Source>(
        Supply(campaign_.catalog, *op, *scope, steering, take(Supply::bytes_needed(*op))),
        schooling_, quota);
    if (campaign_.covers && coverage_.covers_anything() && (is_own || covers_framework_)) {
      source->trace.emplace(coverage_, take(Trace::bytes_needed(coverage_)));
      source->is_guided = steering.guidance;
    }
    strands.emplace_back(std::move(source), seed, quota);
  }
  return strands;
}

}  // namespace opfuzz
