#include "fuzz/engine/confirm.h"

#include <cstring>
#include <malloc.h>

#include "fuzz/engine/message.h"
#include "fuzz/findings/picture.h"
#include "fuzz/findings/wording.h"
#include "fuzz/properties/hazards.h"

namespace opfuzz {
namespace {

struct Account {
  std::string title;
  std::string detail;
  Repro repro;
  std::string right_answer;  // as the reference call gave it
  std::string picture;
};

std::string death_words(const Ending& ending, const Limits& limits) {
  if (ending.kind == Ending::Kind::timed_out)
    return cat("still running after ", float_text(limits.seconds), " s");
  if (ending.kind == Ending::Kind::out_of_memory)
    return cat("uses more than ", limits.bytes >> 20, " MiB");
  if (ending.signal == 0) return "calls exit()";
  return cat("dies by signal ", ending.signal, " (", strsignal(ending.signal), ")");
}

// Every fork starts with the supervisor's heap. This gives later blocks other neighbours.
std::vector<std::string> stir_heap() {
  constexpr size_t kBlocks = 2000;
  mallopt(M_PERTURB, 0xa5);
  std::vector<std::string> blocks(kBlocks);
  for (size_t i = 0; i < kBlocks; ++i) blocks[i].assign(16 + i * 37 % 2048, 'Z');
  for (size_t i = 0; i < kBlocks; i += 2) std::string().swap(blocks[i]);
  return blocks;
}

// Which failure an observation is for. A fatal one is never a verdict.
struct Expectation {
  Symptom symptom;
  std::function<bool(Sighting)> matches;
};

Expectation expectation_of(const Operator& op, const Finding& known) {
  return {known.symptom, [&](Sighting other) {
            return other.symptom == known.symptom && known.key.covers(op, known.input, other);
          }};
}

// An Account, as a child sends it.
std::string write_account(const Operator& op, const Finding& finding, const Failure& failure,
                          const Limits& limits, bool with_picture) {
  const std::string title =
      finding.key.is_missing_check() ? finding.title : title_of(op, failure, finding.key.features);
  const Repro repro = op.repro(failure, title, limits);
  const Number& right = failure.reference_is_wrong ? failure.got : failure.expected;
  return pack({title, detail_of(failure, repro.result_name), repro.file_name, repro.source,
               repro.snippet, failure.symptom == Symptom::values ? to_text(right) : "",
               with_picture ? encode(picture_of(failure, repro.result_name)) : "",
               repro.needs_python ? "python" : ""});
}

std::optional<Account> read_account(std::string_view message) {
  const std::vector<std::string> fields = unpack(message);
  if (fields.size() != 8) return std::nullopt;
  return Account{fields[0],
                 fields[1],
                 {fields[2], fields[3], fields[4], "", !fields[7].empty()},
                 fields[5],
                 fields[6]};
}

const Failure* find_failure(const PropertyVerdicts& verdicts, PropertySet chosen,
                            const Expectation& expected) {
  const Sightings sightings = Sightings::of(verdicts, chosen);
  const Sighting* found = std::ranges::find_if(sightings, expected.matches);
  return found != sightings.end() ? &*verdicts[found->property].failure : nullptr;
}

std::optional<Account> observe(Examination& examination, const Expectation& expected,
                               const Finding& finding, bool on_another_heap, double call_seconds) {
  Lane& lane = examination.lane;
  const Operator& op = examination.op;
  const auto tell = [&](const Failure& failure) {
    lane.set_message(write_account(op, finding, failure, lane.limits(), !on_another_heap));
  };
  const Ending ending = examination.run(call_seconds, [&] {
    const std::vector<std::string> ballast =
        on_another_heap ? stir_heap() : std::vector<std::string>();
    Workspace workspace(lane.limits());
    workspace.before_call = [&](const Call& call) {
      // A call that kills the process has to be written down before it is made.
      if (is_fatal(expected.symptom)) tell({expected.symptom, &call});
      // A property may enlarge a modest case, and such a call has cause to be slow.
      if (is_fatal(expected.symptom) && expected.symptom != Symptom::signal &&
          !is_modest(*call.input))
        lane.set_message("");
      lane.announce(call);
    };
    Trial trial(op, finding.input, workspace);
    const PropertyVerdicts verdicts = check_all(trial, examination.properties);
    // A worker makes this call even where every chosen property skips without it.
    if (is_fatal(expected.symptom)) trial.plain();
    lane.set_message("");
    if (const Failure* failure = find_failure(verdicts, examination.properties, expected))
      tell(*failure);
  });
  std::optional<Account> account = read_account(lane.message());
  const bool died_so = ending.symptom() == expected.symptom &&
                       lane.last_variant() < op.variants.size() &&
                       expected.matches({expected.symptom, kCrashProperty, lane.last_variant()});
  if (!account || (ending.kind != Ending::Kind::finished && !died_so)) return std::nullopt;
  if (died_so) account->detail = death_words(ending, {call_seconds, lane.limits().bytes});
  return account;
}

void take_words(Account account, Finding& finding) {
  finding.title = std::move(account.title);
  finding.detail = std::move(account.detail);
  finding.repro = std::move(account.repro);
  finding.picture = std::move(account.picture);
}

}  // namespace

bool confirm(Examination& examination, Sighting sighting, Finding& finding) {
  const auto matches = [&](Sighting other) {
    return other.symptom == sighting.symptom && other.property == sighting.property &&
           (!is_fatal(other.symptom) || other.variant == sighting.variant);
  };
  const Expectation expected{sighting.symptom, matches};
  const double call_seconds = examination.lane.limits().seconds;
  std::optional<Account> account = observe(examination, expected, finding, false, call_seconds);
  if (!account) return false;
  // What hangs on the heap's contents would not show in the repro, which has another heap again.
  if (sighting.symptom != Symptom::hang && sighting.symptom != Symptom::runaway) {
    const std::optional<Account> second =
        observe(examination, expected, finding, true, call_seconds);
    if (!second || second->right_answer != account->right_answer) return false;
  }
  take_words(std::move(*account), finding);
  return true;
}

bool confirm_known(Examination& examination, Finding& finding, double call_seconds) {
  std::optional<Account> account =
      observe(examination, expectation_of(examination.op, finding), finding, false, call_seconds);
  if (account) take_words(std::move(*account), finding);
  return account.has_value();
}

double confirm_together(std::span<Claim> claims, Lane& lane, Deadline deadline) {
  const Watch watch{patience_for(lane.limits(), "cpu"), deadline.soft, deadline.hard};
  const Ending ending = lane.run(watch, [&] {
    std::vector<std::string> accounts;
    for (const Claim& claim : claims) {
      const Operator& op = *claim.op;
      Workspace workspace(lane.limits());
      workspace.before_call = [&](const Call& call) { lane.announce(call); };
      Trial trial(op, claim.finding.input, workspace);
      const PropertyVerdicts verdicts = check_all(trial, claim.properties);
      const Failure* failure =
          find_failure(verdicts, claim.properties, expectation_of(op, claim.finding));
      accounts.push_back(failure != nullptr
                             ? write_account(op, claim.finding, *failure, lane.limits(), true)
                             : "");
      lane.set_message(pack(accounts));
    }
  });
  const std::vector<std::string> accounts = unpack(lane.message());
  for (size_t i = 0; i < std::min(accounts.size(), claims.size()); ++i) {
    std::optional<Account> account = read_account(accounts[i]);
    claims[i].is_confirmed = account.has_value();
    if (account) take_words(std::move(*account), claims[i].finding);
  }
  return ending.cpu_seconds;
}

}  // namespace opfuzz
