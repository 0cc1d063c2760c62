// Which findings are new, unchanged or fixed since an earlier run.
#include <algorithm>

#include "fuzz/report/merge.h"
#include "fuzz/report/words.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// With this many failures to expect, a fault that is still there goes unseen once in twenty runs.
constexpr double kEnoughFailures = 3;

using Causes = std::map<std::string, std::vector<Finding>>;  // by family

Causes causes_of(const Record& record) {
  Causes causes;
  for (const Entry& entry : record.findings) causes[entry.family].push_back(entry.cause());
  return causes;
}

// Two runs may shrink one fault to cases that need more or less.
bool is_related(const Finding& a, const Finding& b) {
  return a.key.text() == b.key.text() || a.subsumes(b) || b.subsumes(a);
}

// With no feature to go by, a finding stands only for its own dtypes.
bool hangs_on_dtypes(const Finding& finding) {
  return finding.key.features.empty() && !is_minor(finding.symptom) &&
         !finding.key.is_missing_check();
}

// How `now` reaches further than the earlier findings of its cause; empty if it does not.
std::string growth_words(const Finding& now, const std::vector<const Finding*>& earlier) {
  if (!hangs_on_dtypes(now)) return "";
  std::vector<DType> added = now.dtypes;
  bool was_unconditional = false;
  for (const Finding* before : earlier) {
    if (!before->key.features.empty()) continue;
    was_unconditional = true;
    std::erase_if(added,
                  [&](DType dtype) { return std::ranges::count(before->dtypes, dtype) > 0; });
  }
  if (!was_unconditional) {
    return cat(
        "in the baseline it failed only when ",
        join(earlier[0]->key.features, " and ", [](const Feature& f) { return describe(f); }));
  }
  if (added.empty()) return "";
  return cat("in the baseline it did not fail in ",
             join(added, ", ", [](DType dtype) { return info(dtype).name; }));
}

// Why no run of `record` was set to look where the finding is; empty if one was.
std::string outside_of_runs(const Entry& entry, const Record& record) {
  std::vector<const Run*> runs;
  runs.reserve(record.runs.size());
  for (const Run& run : record.runs) runs.push_back(&run);
  const auto any_left = [&](auto keeps) {
    std::erase_if(runs, [&](const Run* run) { return !keeps(*run); });
    return !runs.empty();
  };
  const auto has = [](const std::vector<std::string>& list, const std::string& word) {
    return std::ranges::count(list, word) > 0;
  };
  if (!any_left(
          [&](const Run& run) { return std::ranges::binary_search(run.operators, entry.op); }))
    return cat("no case of ", entry.op, " was tried");
  if (!any_left([&](const Run& run) { return has(run.properties, entry.property); }))
    return cat("the property ", entry.property, " was not checked");
  if (!any_left([&](const Run& run) {
        return std::ranges::any_of(run.settings.devices, [&](const std::string& device) {
          return device.substr(0, device.find(':')) == entry.device;
        });
      }))
    return cat("the device ", entry.device, " was not checked");
  std::vector<std::string> untried = entry.dtypes;
  for (const Run* run : runs) {
    const std::vector<std::string>& own = run->settings.dtypes;
    std::erase_if(untried, [&](const std::string& name) { return own.empty() || has(own, name); });
  }
  return untried.empty() ? "" : cat("no case in ", join(untried, ", "), " was tried");
}

// What the runs of `record` could have seen of a finding that is not among theirs.
struct Evidence {
  bool is_checked;
  std::string words;
};

const PropertyCounts* verdicts_on(const Entry& entry, const Report& report) {
  const auto row = report.operators.find(entry.op);
  if (row == report.operators.end()) return nullptr;
  const auto found = row->second.properties.find(entry.property);
  return found != row->second.properties.end() ? &found->second : nullptr;
}

// Whether `cases` are far fewer than it took to find `entry`, and too few at its rate of failures.
bool are_too_few(uint64_t cases, const Entry& entry, const Report& finder) {
  const PropertyCounts* verdicts = verdicts_on(entry, finder);
  if (verdicts == nullptr) return false;
  const uint64_t before = verdicts->held + verdicts->failed;
  return cases < before / 2 && static_cast<double>(cases) * static_cast<double>(verdicts->failed) <
                                   kEnoughFailures * static_cast<double>(before);
}

// `finder` is the report that has the finding.
Evidence evidence_on(const Entry& entry, const Report& finder, const Record& record) {
  const Report& report = record.report;
  if (report.replay && report.settings.command != "run") {
    const auto saved = std::ranges::find(report.replay->saved, entry.id, &Replayed::Saved::id);
    if (saved != report.replay->saved.end() && saved->fate == Fate::not_checked)
      return {false, "its case was not checked: " + saved->reason};
  }
  if (std::string why = outside_of_runs(entry, record); !why.empty()) return {false, why};
  const PropertyCounts* verdicts = verdicts_on(entry, report);
  if (verdicts == nullptr) return {false, cat("the property ", entry.property, " was not checked")};
  const uint64_t cases = cases_checked(entry.property, *verdicts, report.settings);
  if (cases == 0) return {false, cat(entry.property, " skipped or rejected every case")};
  if (verdicts->failed > 0 && report.operators.at(entry.op).unconfirmed > 0)
    return {false, cat(entry.op, " has failures that could not be confirmed")};
  // A replay's cases are not drawn by chance.
  if (report.settings.command == "run" && are_too_few(cases, entry, finder))
    return {false, cat(entry.property, " checked ", counted(cases, "case"), ", too few to tell")};
  return {true, cat("not found in ", counted(cases, "case"), " that ", entry.property, " checked")};
}

std::vector<const Finding*> related_in(const Causes& causes, const Finding& finding) {
  std::vector<const Finding*> related;
  const auto family = causes.find(finding.key.family);
  if (family == causes.end()) return related;
  for (const Finding& other : family->second) {
    if (is_related(finding, other)) related.push_back(&other);
  }
  return related;
}

}  // namespace

void compare_with(const Record& baseline, Record& record) {
  const Causes before = causes_of(baseline);
  for (Entry& entry : record.findings) {
    const Finding cause = entry.cause();
    const std::vector<const Finding*> earlier = related_in(before, cause);
    if (earlier.empty()) {
      const Evidence evidence = evidence_on(entry, record.report, baseline);
      entry.change = "new";
      entry.change_note = evidence.is_checked ? "" : "in the baseline, " + evidence.words;
    } else {
      entry.change_note = growth_words(cause, earlier);
      entry.change = entry.change_note.empty() ? "unchanged" : "new";
    }
  }
  const Causes now = causes_of(record);
  record.baseline = {baseline.report.versions};
  for (Entry entry : baseline.findings) {
    if (!related_in(now, entry.cause()).empty()) continue;
    const Evidence evidence = evidence_on(entry, baseline.report, record);
    entry.change = evidence.is_checked ? "fixed" : "not checked";
    entry.change_note = evidence.words;
    entry.runs.clear();
    entry.duplicate_of.clear();
    (evidence.is_checked ? record.baseline->fixed : record.baseline->not_checked)
        .push_back(std::move(entry));
  }
}

}  // namespace opfuzz
