#include "fuzz/engine/campaign.h"

#include <algorithm>
#include <bit>

#include "fuzz/coverage/scheduler.h"
#include "fuzz/engine/known_cases.h"
#include "fuzz/engine/plan.h"
#include "fuzz/findings/files.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

struct Slicing {
  double shortest;  // in seconds
  double usual;     // an operator's share is not cut into shorter ones
  double longest;
  double rounds;
};
// A worker costs some milliseconds to start, and a damaged heap should not live long.
constexpr Slicing kSlicing{0.015, 0.15, 1, 3};
// A fork of Python copies each page that holds an object it touches, which costs ten times that.
constexpr Slicing kSlicingInPython{0.05, 0.5, 4, 1.5};
// Of an equal share, so that the last operators get theirs although findings take time too.
constexpr double kFirstRound = 0.7;
// Among many, an operator that accepts nothing gets so much of an equal share.
constexpr double kClosedShare = 0.25;
// Fewer operators do not pay for the library's warming up.
constexpr size_t kManyStrands = 50;
constexpr uint64_t kFirstSliceCases = 512;
// An operator whose first cases crash or hang is charged only so much for them.
constexpr double kEarlyShare = 0.25;
constexpr double kDeviceStartSeconds = 120;

double slice_of(double share, const Slicing& slicing) {
  const double slice =
      std::max(share / slicing.rounds, std::min(kFirstRound * share, slicing.usual));
  return std::clamp(slice, slicing.shortest, slicing.longest);
}

uint64_t cases_tried(const Report& report) {
  uint64_t total = 0;
  for (const auto& [name, counts] : report.operators) total += counts.tried;
  return total;
}

// Whether only a property that was not chosen can fail in its way. A wrong value shows under many,
// and a wrong Meta kernel under `compile` too.
bool is_out_of_reach(const Finding& known, PropertySet chosen) {
  const auto* property = std::ranges::find(kProperties, known.property, &Property::name);
  return property != kProperties.end() && property->share > 0 &&
         !chosen[property - kProperties.begin()] && (chosen & ~without_guises()).none() &&
         known.key.kind != info(Symptom::values).kind && !is_minor(known.symptom);
}

void expect_all(KnownCases& known_cases, const std::vector<Strand>& strands, Session& session) {
  std::map<std::string, const Strand*> by_family;
  for (const Strand& strand : strands) by_family.emplace(strand.op().family, &strand);
  for (KnownFinding& known : session.book.known()) {
    const auto entry = by_family.find(known.finding.key.family);
    if (entry != by_family.end() &&
        known_cases.concerns(known, entry->first, entry->second->device()) &&
        !is_out_of_reach(known.finding, session.properties))
      known_cases.expect(known);
  }
}

// Each known finding's case runs before its family's first slice. With only some properties chosen,
// one is listed only if they come across it.
void teach(KnownCases& known_cases, Strand& strand, Lane& lane, Session& session) {
  for (KnownFinding& known : session.book.known()) {
    if (!known_cases.concerns(known, strand.op().family, strand.device()) ||
        is_out_of_reach(known.finding, session.properties))
      continue;
    const Finding* finding = known_cases.check(known, lane);
    if (finding == nullptr || !session.properties.all()) continue;
    known_cases.list(known);
    strand.learn_of(*finding);
  }
}

// Gives each free lane the strand that the scheduler names, until none is left or time is up.
void run_strands(std::vector<Strand>& strands, Session& session, const LaneOptions& lanes,
                 KnownCases& known, const std::function<SliceEnd(const Strand&)>& slice_end,
                 const std::function<void(uint64_t)>& tick) {
  for (const Strand& strand : strands)
    Tally().add_to(session.report.operators[strand.op().name], strand.op(), session.properties);
  Scheduler scheduler(strands.size());
  const auto work = [&](Lane& lane) {
    known.check_expected(lane);
    while (!scheduler.empty() && !is_over(session)) {
      const size_t index = scheduler.take();
      Strand& strand = strands[index];
      if (!scheduler.has_run(index)) teach(known, strand, lane, session);
      if (strand.is_done()) continue;
      const double seconds_before = strand.cpu_seconds();
      const uint64_t blocks_before = strand.blocks();
      strand.run_slice(lane, session, slice_end(strand));
      const bool is_closed = strands.size() >= kManyStrands && strand.is_closed();
      const double share = is_closed                                ? 1 / kClosedShare
                           : strand.cases_done() < kFirstSliceCases ? kEarlyShare
                                                                    : 1;
      if (!strand.is_done())
        scheduler.put_back(index, share * (strand.cpu_seconds() - seconds_before),
                           strand.blocks() - blocks_before);
    }
  };
  run_lanes(lanes, work,
            [&](uint64_t under_way) { tick(cases_tried(session.report) + under_way); });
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
  session.book.record_versions(campaign.catalog);
  StrandFactory factory(campaign, lanes.count, session);
  std::vector<Strand> strands = factory.make_strands();
  const auto list_entered = [&] {
    if (!campaign.entered_file.empty())
      write_atomically(campaign.entered_file, factory.coverage().entered_functions());
  };
  list_entered();  // a path that cannot be written is refused before any time is spent
  double total_cases = 0;
  for (const Strand& strand : strands) total_cases += static_cast<double>(strand.cases_left());

  const Budget& budget = campaign.budget;
  session.shares_findings = session.shares_time = !budget.cases;
  session.catalog = &campaign.catalog;
  const bool are_many = strands.size() >= kManyStrands;
  if (are_many) {
    for (const auto& backend : campaign.catalog.backends()) backend->warm_up();
  }
  const Slicing& slicing = campaign.catalog.has_python() ? kSlicingInPython : kSlicing;
  const double usual_seconds = slice_of(
      budget.seconds.value_or(0) * lanes.count / static_cast<double>(strands.size()), slicing);
  KnownCases known_cases(campaign.catalog, session);
  // A shorter run does not get to every family.
  if (are_many && session.shares_time && usual_seconds > slicing.shortest)
    expect_all(known_cases, strands, session);
  size_t not_begun = strands.size();
  const auto slice_end = [&](const Strand& strand) -> SliceEnd {
    if (!budget.seconds) return {};
    // With a number of cases too, slices must not depend on the clock, so they grow by case number.
    if (budget.cases)
      return {.case_number = std::max(kFirstSliceCases, 2 * std::bit_floor(strand.cases_done()))};
    double slice_seconds = usual_seconds;
    // Where findings have put the first round behind, the rest of it hurries, so that none is left
    // out.
    if (are_many && strand.cases_done() == 0 && not_begun > 0) {
      const double share =
          -seconds_since(session.deadline.soft) * lanes.count / static_cast<double>(not_begun--);
      slice_seconds = std::clamp(kFirstRound * share, slicing.shortest, usual_seconds);
    }
    const double if_closed = are_many && strand.is_closed() ? kClosedShare : 1;
    return {.time = Clock::now() + seconds(slice_seconds),
            .time_if_closed = Clock::now() + seconds(if_closed * slice_seconds)};
  };
  run_strands(strands, session, lanes, known_cases, slice_end, [&](uint64_t cases) {
    const double of_time = budget.seconds ? seconds_since(budget.start) / *budget.seconds : 0;
    progress(cases, std::max(static_cast<double>(cases) / total_cases, of_time));
  });
  list_entered();
}

std::optional<std::string> device_error(Backend& backend, const std::string& device,
                                        const LaneOptions& lanes) {
  if (device == "cpu") return std::nullopt;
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
