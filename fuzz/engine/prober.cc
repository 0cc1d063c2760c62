#include "fuzz/engine/prober.h"

#include <algorithm>

#include "fuzz/properties/hazards.h"

namespace opfuzz {
namespace {

// Far longer than a case of the usual size takes. A suspected hang then gets the full limit.
constexpr double kPatienceSeconds = 0.3;
// After each, the device has to start again.
constexpr int kMostDeathsOnAccelerator = 40;

uint8_t gravity_of(const Failure& failure) {
  if (!is_against_right_answer(failure.symptom)) return 0;
  const Complex got = as_complex(failure.got);
  const Complex expected = as_complex(failure.expected);
  const double share = magnitude(got - expected) / std::max(magnitude(got), magnitude(expected));
  return share < 0.001 ? 0 : share < 0.1 ? 1 : 2;
}

}  // namespace

Sightings Sightings::of(const PropertyVerdicts& verdicts, PropertySet chosen) {
  Sightings all;
  for (size_t p = 0; p < kProperties.size(); ++p) {
    if (!chosen[p] || !verdicts[p].is_failed()) continue;
    const Failure& failure = *verdicts[p].failure;
    all.items[all.count++] = {failure.symptom, static_cast<uint8_t>(p),
                              static_cast<uint16_t>(failure.call->variant->index),
                              failure.reference_is_wrong, gravity_of(failure)};
  }
  if (all.count > 1) {
    std::sort(all.items.begin(), all.items.begin() + all.count, [](Sighting a, Sighting b) {
      return std::pair(a.symptom, a.property) < std::pair(b.symptom, b.property);
    });
  }
  return all;
}

Ending Examination::run(double call_seconds, const std::function<void()>& work) {
  const Ending ending = lane.run({call_seconds, deadline.soft, deadline.hard}, work);
  cpu_seconds += ending.cpu_seconds;
  if (ending.kind == Ending::Kind::error) throw WorkerError(std::string(lane.message()));
  return ending;
}

// A GPU may take seconds to load or compile a kernel.
double patience_for(const Limits& limits, const std::string& device) {
  return is_accelerator(device) ? limits.seconds : std::min(kPatienceSeconds, limits.seconds);
}

struct Prober::Journal {
  size_t answered;
  size_t run_in_this_process;
  bool running;
  bool is_modest;  // the case that is running
  bool give_up;
  std::array<Answer, kMostQuestions> answers;
};

Prober::Prober(Examination& examination, Journal& journal)
    : examination_(examination), journal_(journal), workspace_(examination.lane.limits()) {
  workspace_.before_call = [&lane = examination.lane](const Call& call) { lane.announce(call); };
}

Answer Prober::journaled(const Operator& op, const Case& input, bool required,
                         const std::function<void(Trial&, Answer&)>& run) {
  examination_.lane.beat();
  if (asked_ < journal_.answered) return journal_.answers[asked_++];
  if (asked_ >= journal_.answers.size()) return {.out_of_time = true};
  Answer answer{.out_of_time = !required && (journal_.give_up || examination_.lane.should_stop())};
  if (!answer.out_of_time) {
    ++journal_.run_in_this_process;
    journal_.running = true;
    workspace_.reset();
    {
      Trial trial(op, input, workspace_);
      run(trial, answer);
    }
    journal_.running = false;
  }
  journal_.answers[asked_++] = answer;
  journal_.answered = asked_;
  return answer;
}

Answer Prober::ask(const Operator& op, const Case& input, bool required) {
  return journaled(op, input, required, [&](Trial& trial, Answer& answer) {
    journal_.is_modest = is_modest(input);
    answer.sightings =
        Sightings::of(check_all(trial, examination_.properties), examination_.properties);
    answer.accepted = trial.plain().returned();
  });
}

Reply Prober::probe(const Operator& op, const Case& input) {
  const Answer answer = journaled(
      op, input, false, [](Trial& trial, Answer& own) { own.reply = opfuzz::probe(trial); });
  if (answer.out_of_time) throw NoMoreProbes();
  return answer.reply;
}

void Prober::look_at(const Operator& op, const Case& input,
                     const std::function<void(const Call&)>& look) {
  if (!probe(op, input).is_clean()) return;
  workspace_.reset();
  Trial trial(op, input, workspace_);
  look(trial.plain());
}

std::optional<std::string> Prober::run(Examination& examination, const std::string& device,
                                       bool verify_deaths, const Procedure& procedure) {
  const Shared<Journal> journal;
  Lane& lane = examination.lane;
  const int most_deaths = is_accelerator(device)
                              ? std::min(examination.most_deaths, kMostDeathsOnAccelerator)
                              : examination.most_deaths;
  double patience = patience_for(lane.limits(), device);
  for (int timeouts = 0, deaths = 0;;) {
    journal->run_in_this_process = 0;
    journal->running = false;
    const Ending ending = examination.run(patience, [&] {
      Prober prober(examination, *journal);
      lane.set_message(procedure(prober));
    });
    if (ending.kind == Ending::Kind::refused_on_device && journal->running &&
        journal->answered < journal->answers.size()) {
      journal->answers[journal->answered++] = {.reply = {Outcome::refused}};
      // The device takes as long to start again as a call may take.
      journal->give_up = journal->give_up || ++timeouts >= examination.most_timeouts;
      continue;
    }
    const std::optional<Symptom> symptom = ending.symptom();
    if (!symptom) examination.questions += journal->answered;
    if (!symptom)
      return ending.kind == Ending::Kind::finished ? std::optional(std::string(lane.message()))
                                                   : std::nullopt;
    if (journal->answered > journal->answers.size() - (journal->running ? 1 : 0))
      return std::nullopt;  // the operator has written over the journal
    if (journal->run_in_this_process == 0) {
      if (symptom == Symptom::signal)
        throw WorkerError("a worker ended while it was shrinking, before any call");
      // The procedure's own work on a large case has outlasted a call's patience.
      if (patience == lane.limits().seconds) return std::nullopt;
      patience = lane.limits().seconds;
      continue;
    }
    if (!journal->running ||
        (verify_deaths && symptom == Symptom::signal && journal->run_in_this_process > 1))
      continue;
    Answer& answer = journal->answers[journal->answered++] = {};
    if (symptom == Symptom::signal || journal->is_modest)
      answer.sightings = {1, {{{*symptom, kCrashProperty, lane.last_variant()}}}};
    if (symptom == Symptom::signal ? ++deaths == most_deaths
                                   : ++timeouts == examination.most_timeouts)
      journal->give_up = true;
  }
}

}  // namespace opfuzz
