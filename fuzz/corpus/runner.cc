#include "fuzz/corpus/runner.h"

#include <algorithm>

#include "fuzz/engine/precedents.h"
#include "fuzz/properties/contract.h"
#include "fuzz/properties/hazards.h"

namespace opfuzz::corpus {
namespace {

// A damaged heap should not live long.
constexpr size_t kCasesPerWorker = 1024;

}  // namespace

struct Runner::Slot {
  enum class State : uint8_t { referred, off_rule, checking, checked };

  State state;
  bool is_plain;  // it has no [finding] table, and is for the cpu
  const Operator* op;
  Sightings sightings;
  uint64_t new_blocks;
};

// The counts of one operator's consecutive cases.
struct Runner::Row {
  const Operator* op;
  double cpu_seconds;
  Tally tally;
};

struct Runner::Sheet {
  size_t done;       // slots
  size_t cases_run;  // in this worker, with the one that it is on
  size_t row_count;
  std::array<Slot, kCasesPerWorker> slots;
  std::array<Row, kCasesPerWorker> rows;
};

Runner::Runner(Lane& lane, Decoder& decoder, PropertySet properties, Deadline deadline)
    : lane_(lane),
      decoder_(decoder),
      properties_(properties),
      deadline_(deadline),
      sheet_(std::make_unique<Shared<Sheet>>()) {}

Runner::~Runner() = default;

void Runner::check(const Errand& errand, const Decoded& decoded, Workspace& workspace,
                   Slot& slot) const {
  Sheet& sheet = **sheet_;
  const Operator& op = *decoded.op;
  Tally& tally = sheet.rows[sheet.row_count - 1].tally;
  if (!op.inputs.must_refuse_others && breach_of_contract(op, decoded.input)) {
    slot.state = Slot::State::off_rule;
    tally.count_try();
    return tally.count_skip(properties_, kOffRule);
  }
  ++sheet.cases_run;
  slot.state = Slot::State::checking;
  workspace.reset();
  {
    Trial trial(op, decoded.input, workspace);
    const PropertyVerdicts verdicts = check_all(trial, properties_);
    slot.sightings = Sightings::of(verdicts, properties_);
    tally.count_try();
    tally.count(trial, verdicts, properties_);
    slot.state = Slot::State::checked;
  }
  if (errand.trace != nullptr) slot.new_blocks = errand.trace->take_new_blocks();
}

// In the worker.
void Runner::work(const Errand& errand, Stretch stretch) const {
  Sheet& sheet = **sheet_;
  if (errand.trace != nullptr) errand.trace->resume();
  keep_freed_memory();
  std::optional<Workspace> workspace;
  double clock = 0;
  for (size_t i = stretch.begin; i < stretch.end && !lane_.should_stop(); ++i, ++sheet.done) {
    lane_.beat();
    if (errand.is_counted) lane_.tally().count_try();
    Slot& slot = sheet.slots[sheet.done];
    const std::optional<Decoded> decoded = decoder_.try_decoding(errand.inputs[i]);
    if (!decoded) continue;
    slot.op = decoded->op;
    slot.is_plain = !decoded->has_table && decoded->input.device == "cpu";
    const bool is_another = sheet.row_count == 0 || sheet.rows[sheet.row_count - 1].op != slot.op;
    if (is_another) sheet.rows[sheet.row_count++].op = slot.op;
    // A workspace keeps notes on one operator, by which the properties spare some of their checks.
    if (is_another || decoded->has_table || errand.inputs[i].is_suspect ||
        errand.trace != nullptr) {
      workspace.emplace(lane_.limits());
      workspace->before_call = [this](const Call& call) { lane_.announce(call); };
    }
    if (workspace) check(errand, *decoded, *workspace, slot);
    const double now = own_cpu_seconds();
    sheet.rows[sheet.row_count - 1].cpu_seconds += now - clock;
    clock = now;
  }
  lane_.finish();
}

void Runner::add_counts(const Errand& errand, const Ending& ending) {
  Sheet& sheet = **sheet_;
  double seconds_left = ending.cpu_seconds;
  for (size_t r = 0; r < std::min(sheet.row_count, kCasesPerWorker); ++r) {
    Row& row = sheet.rows[r];
    seconds_left -= row.cpu_seconds;
    if (errand.report != nullptr &&
        (errand.is_counted || errand.report->operators.contains(row.op->name))) {
      OperatorCounts& counts = errand.report->operators[row.op->name];
      if (errand.is_counted) row.tally.add_to(counts, *row.op, properties_);
      counts.cpu_seconds += row.cpu_seconds + (r + 1 == sheet.row_count ? seconds_left : 0);
      counts.peak_bytes = std::max(counts.peak_bytes, ending.peak_bytes);
    }
    row.cpu_seconds = 0;
    row.tally.clear();
  }
  lane_.tally().clear();
}

// Nothing, if the case has yet to run.
std::optional<Outcome> Runner::outcome_of(const Input& input, const Slot& slot) {
  Outcome outcome{.op = slot.op, .new_blocks = slot.new_blocks};
  if (slot.state == Slot::State::checked && slot.sightings.count == 0 && slot.is_plain)
    return outcome;
  try {
    outcome.decoded = decoder_.decode(input);
  } catch (const InputError& error) {
    return Outcome{Outcome::Kind::bad, error.what()};
  }
  outcome.op = outcome.decoded->op;
  if (outcome.op == nullptr || slot.state == Slot::State::off_rule) {
    outcome.kind = Outcome::Kind::skipped;
    outcome.reason = outcome.op == nullptr ? outcome.decoded->obstacle : std::string(kOffRule);
    return outcome;
  }
  // Its device had yet to be tried, or an earlier case has written over the record.
  const auto is_sound = [&](Sighting sighting) { return is_possible(sighting, *outcome.op); };
  if (slot.state != Slot::State::checked || slot.sightings.count > slot.sightings.items.size() ||
      !std::ranges::all_of(slot.sightings, is_sound))
    return std::nullopt;
  outcome.sightings = slot.sightings;
  if (slot.sightings.count > 0) outcome.kind = Outcome::Kind::failed;
  return outcome;
}

// Nothing, if the case has to be tried again. `is_sure` where nothing else can have caused it.
std::optional<Outcome> Runner::outcome_of_death(const Errand& errand, size_t index,
                                                const Ending& ending, uint16_t variant,
                                                bool is_sure) {
  Outcome outcome{.kind = Outcome::Kind::skipped, .decoded = decoder_.decode(errand.inputs[index])};
  const Operator& op = *(outcome.op = outcome.decoded->op);
  const Sighting sighting{ending.symptom().value_or(Symptom::signal), kCrashProperty,
                          variant < op.variants.size() ? variant : uint16_t{0}};
  const bool is_too_costly =
      sighting.symptom != Symptom::signal && !is_modest(outcome.decoded->input);
  if (!is_sure &&
      (is_too_costly || !errand.is_familiar || !errand.is_familiar(*outcome.decoded, sighting)))
    return std::nullopt;

  Tally tally{};
  tally.count_try();
  const std::string_view excuse = !ending.symptom()
                                      ? "the device refuses by an assertion what the CPU refuses"
                                  : is_too_costly ? kTooCostly
                                                  : kProperties[kCrashProperty].waiver_for(op);
  if (excuse.empty()) {
    outcome.kind = Outcome::Kind::failed;
    outcome.sightings = {1, {sighting}};
    expects_hangs_ = expects_hangs_ || sighting.symptom == Symptom::hang;
    tally.count_failure(kCrashProperty);
    tally.count_skip(PropertySet(properties_).reset(kCrashProperty), "the operator crashed");
  } else {
    outcome.reason = excuse;
    tally.count_skip(properties_, excuse);
  }
  if (errand.report != nullptr && errand.is_counted)
    tally.add_to(errand.report->operators[op.name], op, properties_);
  return outcome;
}

// Gives where the next worker starts.
size_t Runner::run_stretch(const Errand& errand, Stretch stretch, std::vector<Stretch>& retries) {
  Sheet& sheet = **sheet_;
  stretch.end = std::min(stretch.end, stretch.begin + kCasesPerWorker);
  const size_t count = stretch.end - stretch.begin;
  sheet.done = sheet.cases_run = sheet.row_count = 0;
  std::fill_n(sheet.slots.begin(), count, Slot());
  const bool is_impatient = expects_hangs_ && errand.is_familiar && !stretch.is_retry;
  const double patience =
      is_impatient ? patience_for(lane_.limits(), "cpu") : lane_.limits().seconds;
  const Ending ending =
      lane_.run({patience, deadline_.soft, deadline_.hard}, [&] { work(errand, stretch); });
  // Taking an outcome may use the lane.
  const uint16_t variant = lane_.last_variant();
  const std::string message(ending.kind == Ending::Kind::error ? lane_.message() : "");
  add_counts(errand, ending);

  const auto settle = [&](size_t index, const std::optional<Outcome>& outcome, bool is_retry) {
    if (outcome) {
      errand.take(index, *outcome);
    } else if (stretch.is_retry) {
      errand.take(index,
                  {Outcome::Kind::bad,
                   cat("opfuzz itself failed on ", errand.inputs[index].name, ": ",
                       message.empty() ? "a worker ended before the call" : one_line(message))});
    } else if (!is_retry && !retries.empty() && !retries.back().is_retry &&
               retries.back().end == index) {
      ++retries.back().end;
    } else {
      retries.push_back({index, index + 1, is_retry});
    }
  };
  const size_t done = std::min(sheet.done, count);
  for (size_t k = 0; k < done; ++k) {
    const size_t index = stretch.begin + k;
    const Slot& slot = sheet.slots[k];
    // One that was referred for its device can now run with its neighbours.
    settle(index, outcome_of(errand.inputs[index], slot),
           slot.state != Slot::State::referred || count == 1);
  }
  const bool was_refused = ending.kind == Ending::Kind::refused_on_device;
  if (done == count || (!ending.symptom() && !was_refused && ending.kind != Ending::Kind::error))
    return stretch.begin + done;

  const size_t last = stretch.begin + done;
  const Slot& slot = sheet.slots[done];
  if (ending.kind == Ending::Kind::error || slot.state == Slot::State::referred) {
    settle(last, std::nullopt, true);
  } else if (slot.state == Slot::State::checking) {
    const bool is_sure =
        was_refused || (ending.symptom() == Symptom::hang ? !is_impatient : sheet.cases_run == 1);
    settle(last, outcome_of_death(errand, last, ending, variant, is_sure), true);
  } else {
    // The case was counted, and the worker died as it freed its tensors.
    Errand uncounted = errand;
    uncounted.is_counted = false;
    std::optional<Outcome> outcome = outcome_of_death(uncounted, last, ending, variant, true);
    settle(last, outcome, true);
  }
  return last + 1;
}

void Runner::run(const Errand& errand) {
  std::vector<Stretch> stretches{{0, errand.inputs.size()}};
  while (!stretches.empty() && !was_interrupted() && Clock::now() < deadline_.soft) {
    const Stretch stretch = stretches.back();
    stretches.pop_back();
    if (stretch.begin == stretch.end) continue;
    std::vector<Stretch> retries;
    stretches.push_back({run_stretch(errand, stretch, retries), stretch.end, stretch.is_retry});
    // They go first, so that later deaths like theirs are familiar.
    stretches.insert(stretches.end(), retries.rbegin(), retries.rend());
  }
}

}  // namespace opfuzz::corpus
