#include "fuzz/engine/tutor.h"

#include <algorithm>

#include "fuzz/engine/message.h"
#include "fuzz/learn/examples.h"
#include "fuzz/learn/lesson.h"
#include "fuzz/properties/hazards.h"
#include "generators/case_file.h"
#include "ops/rules/rule_file.h"

namespace opfuzz {
namespace {

// A lesson costs about as much as this many cases.
constexpr uint64_t kCasesPerLesson = 1000;
// So many cases after the first accepted one give a choice of examples.
constexpr uint64_t kCasesToChoose = 100;
constexpr int kMostLessons = 4;
constexpr size_t kMostRules = 6;
constexpr double kGoodAcceptance = 0.5;
// An operator that accepts nothing without an overrun has a fault to be reported.
constexpr uint64_t kMostScreenedCases = 20'000;
constexpr int kMostScreenedDeaths = 12;
constexpr int kMostLessonDeaths = 100;
constexpr int kMostLessonTimeouts = 2;

}  // namespace

Tutor::Tutor(Supply& supply, Schooling schooling, uint64_t quota)
    : supply_(&supply), schooling_(schooling), quota_(quota) {
  const Operator& op = supply.op();
  if (op.inputs.binding || op.signature.empty() ||
      (schooling == Schooling::third_party && !op.traits.third_party))
    schooling_ = Schooling::none;
  if (!op.traits.third_party) due_at_ = std::min(kCasesPerLesson, quota / 2);
}

bool Tutor::is_warming_up() const {
  return schooling_ != Schooling::none && supply_->op().traits.third_party && lessons_ == 0 &&
         deaths_ < kMostScreenedDeaths &&
         supply_->steps() < std::min(kMostScreenedCases, quota_ / 2);
}

bool Tutor::screens(const Case& input) const {
  return is_warming_up() || (supply_->is_unchecked() && (!supply_->is_bound() || is_hollow(input)));
}

bool Tutor::is_due() const {
  if (schooling_ == Schooling::none || lessons_ == kMostLessons || supply_->steps() < due_at_)
    return false;
  const std::optional<uint64_t> opened_at = supply_->opened_at();
  const bool is_third_party = supply_->op().traits.third_party;
  if (!opened_at || (supply_->pool().accepted_count() == 0 && supply_->producers().empty()) ||
      (supply_->steps() < *opened_at + std::min(kCasesToChoose, quota_ / 4) &&
       deaths_ < kMostScreenedDeaths / 2))
    return false;
  if (lessons_ == 0 && is_third_party) return true;
  if (supply_->is_unchecked() || !supply_->producers().empty())
    return supply_->is_unchecked() && !supply_->is_bound();
  if (supply_->given_acceptance() >= kGoodAcceptance || supply_->learned().size() >= kMostRules)
    return false;
  return supply_->ledger().acceptance({Way::types}) < kGoodAcceptance ||
         (lessons_ == 0 && schooling_ == Schooling::always && supply_->learned().empty());
}

void Tutor::start_over_unchecked() {
  if (schooling_ == Schooling::none || supply_->is_unchecked()) return;
  supply_->mark_unchecked();
  supply_->forget_learned(true);
  lessons_ = 0;
  due_at_ = 0;
}

std::optional<Case> Tutor::teach(Examination& examination, std::vector<std::string> words) {
  const Operator& op = supply_->op();
  const bool looks_for_check = op.traits.third_party && lessons_ == 0;
  ++lessons_;
  due_at_ = 4 * std::max(supply_->steps(), kCasesPerLesson / 2);
  examination.most_deaths = kMostLessonDeaths;
  examination.most_timeouts = kMostLessonTimeouts;
  supply_->forget_learned(looks_for_check);

  const auto procedure = [&](Prober& prober) {
    const Probe probe = [&](const Case& input) { return prober.probe(op, input); };
    const std::vector<std::string> seen = words_seen(*supply_);
    words.insert(words.begin(), seen.begin(), seen.end());
    Lesson lesson(op, probe, words, supply_->is_unchecked());
    const std::vector<Case> examples = choose_examples(*supply_, op.traits.third_party ? 6 : 1);
    const std::optional<Case>& mismatch = lesson.mismatch();
    std::vector<std::shared_ptr<const Rule>> rules;
    try {
      for (const Case& example : examples) {
        if (looks_for_check && !mismatch) lesson.look_for_missing_check(example);
      }
      // What a producer returned is valid, which is more than a rule could say.
      const bool is_chained = !supply_->producers().empty();
      for (const Case& example : examples) {
        if (is_chained || !rules.empty()) break;
        if (auto rule = lesson.generalise(example)) rules.push_back(std::move(rule));
      }
    } catch (const NoMoreProbes&) {  // NOLINT(bugprone-empty-catch): what was learned so far stands
    }
    return pack(
        {mismatch ? write_case(*mismatch) : "", rules.empty() ? "" : rules[0]->toml(op.name)});
  };
  // A child that a probe has damaged may answer anything, or nothing.
  try {
    const auto message = Prober::run(examination, supply_->scope().device, false, procedure);
    const std::vector<std::string> fields = unpack(message.value_or(""));
    if (fields.size() != 2) return std::nullopt;
    if (!fields[0].empty() && !supply_->is_unchecked()) supply_->forget_learned(true);
    if (!fields[1].empty()) {
      for (auto& rule : read_rules_for(op, fields[1], "a learned rule")) {
        const auto is_same = [&](const auto& old) { return old->lines() == rule->lines(); };
        if (std::ranges::none_of(supply_->learned(), is_same))
          supply_->add_learned(std::move(rule));
      }
    }
    if (fields[0].empty()) return std::nullopt;
    supply_->mark_unchecked();
    return bind_arguments(read_case(fields[0], "a mismatched case"), op.signature);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace opfuzz
