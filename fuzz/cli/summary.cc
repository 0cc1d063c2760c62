#include "fuzz/cli/summary.h"

#include <algorithm>
#include <cmath>

#include "fuzz/report/escape.h"
#include "fuzz/report/totals.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// Longer lists are cut here; report.json has them whole.
constexpr size_t kMostRows = 8;
constexpr ptrdiff_t kMostReasons = 2;
constexpr size_t kMostFindings = 40;
constexpr size_t kLongestRow = 110;
constexpr size_t kWhole = std::string::npos;
constexpr size_t kColumn = 13;
constexpr size_t kNameColumn = 14;

std::string right_aligned(const std::string& text) {
  return std::string(kColumn - std::min(kColumn - 1, text.size()), ' ') + text;
}

std::string section(const std::string& heading, const std::vector<std::string>& rows,
                    size_t most = kMostRows, size_t width = kLongestRow) {
  if (rows.empty()) return "";
  std::string text = cat("\n", heading, "\n");
  for (size_t i = 0; i < std::min(rows.size(), most); ++i) {
    text += cat("  ", one_line(clipped(rows[i], width)), "\n");
  }
  return rows.size() > most
             ? cat(text, "  and ", grouped(rows.size() - most), " more, in report.json\n")
             : text;
}

std::vector<std::string> count_rows(const Counts& counts) {
  std::vector<std::string> rows;
  rows.reserve(counts.size());
  for (const auto& [text, count] : most_first(counts))
    rows.push_back(cat(right_aligned(grouped(count)), "  ", text));
  return rows;
}

std::string verdict_table(const std::vector<PropertyTotal>& totals) {
  const bool is_timed =
      std::ranges::any_of(totals, [](const PropertyTotal& total) { return total.passed_over > 0; });
  std::string rows;
  for (const PropertyTotal& total : totals) {
    const std::array counts{total.held, total.failed, total.skipped, total.rejected,
                            total.passed_over};
    if (counts == decltype(counts){}) continue;
    std::string name = "  " + one_line(total.name);
    name.resize(std::max(name.size(), kNameColumn), ' ');
    rows += cat(name,
                join(std::span(counts).first(is_timed ? 5 : 4), "",
                     [](uint64_t count) { return right_aligned(grouped(count)); }),
                "\n");
  }
  if (rows.empty()) return "";
  return cat("\n", std::string(kNameColumn, ' '), right_aligned("held"), right_aligned("failed"),
             right_aligned("skipped"), right_aligned("rejected"),
             is_timed ? right_aligned("passed over") : "", "\n", rows);
}

// The refusal that holds back the most operators comes first: one rule may well open them all.
std::vector<std::string> by_refusal(
    const std::map<std::string, std::vector<std::string>>& operators) {
  std::vector<std::pair<std::string, std::vector<std::string>>> sorted(operators.begin(),
                                                                       operators.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& entry) { return entry.second.size(); });
  std::vector<std::string> rows;
  rows.reserve(sorted.size());
  for (const auto& [refusal, names] : sorted)
    rows.push_back(cat(names[0], names.size() > 1 ? cat(" and ", names.size() - 1, " more") : "",
                       ": ", refusal));
  return rows;
}

// Each property's commonest reasons, so that one property's do not crowd out the others'.
std::string skipped_checks(const std::vector<PropertyTotal>& totals) {
  std::vector<std::string> rows;
  for (const PropertyTotal& total : totals) {
    Counts skips;
    for (const auto& [reason, count] : total.reasons) {
      if (reason != kNeedsPython) skips[cat(total.name, ": ", reason)] = count;
    }
    const std::vector<std::string> own = count_rows(skips);
    for (std::ptrdiff_t k = 0; k < std::ssize(own); ++k) {
      // A whole mode of differentiation that goes unchecked is always worth its line.
      if (k < kMostReasons || own[k].ends_with(" has no formula")) rows.push_back(own[k]);
    }
  }
  return section("Skipped checks, by each property's commonest reasons:", rows, rows.size());
}

std::string left_to_python(const std::vector<PropertyTotal>& totals) {
  const auto needs_python = [](const PropertyTotal& total) {
    return total.reasons.contains(std::string(kNeedsPython));
  };
  if (std::ranges::none_of(totals, needs_python)) return "";
  return "\nLeft out, since they need --python: wrapper, compile, fake tensors, Python's Meta "
         "kernels,"
         "\nand Python's own forms of each call.\n";
}

std::string missing_meta_kernels(const Report& report) {
  Counts skips;
  for (const auto& [name, counts] : report.operators) {
    for (const auto& [kernel, count] : counts.missing_meta_kernels) skips[kernel] += count;
  }
  return section("Missing Meta kernels, by the skips that they caused:", count_rows(skips));
}

std::string gaps_in_coverage(const Report& report) {
  Counts refusals;
  std::map<std::string, std::vector<std::string>> never_accepted;  // by their commonest refusal
  std::vector<std::string> only_empty;
  std::vector<std::string> never_tried;
  std::vector<std::string> stopped;
  std::vector<std::string> unconfirmed;
  for (const auto& [name, counts] : report.operators) {
    const auto commonest = std::ranges::max_element(counts.refusals, {},
                                                    [](const auto& entry) { return entry.second; });
    const std::string why =
        commonest != counts.refusals.end() ? cat(name, ": ", commonest->first) : name;
    if (counts.tried == 0)
      never_tried.push_back(name);
    else if (counts.accepted == 0)
      never_accepted[commonest != counts.refusals.end() ? commonest->first
                                                        : "every case was skipped"]
          .push_back(name);
    else if (commonest != counts.refusals.end())
      refusals[why] = commonest->second;
    if (counts.accepted > 0 && !counts.origins.empty() && !counts.opened_at)
      only_empty.push_back(why);
    if (!counts.stopped.empty()) stopped.push_back(cat(name, ": ", counts.stopped));
    if (counts.unconfirmed > 0) unconfirmed.push_back(cat(name, ": ", counts.unconfirmed));
  }
  std::vector<std::string> uncovered;
  for (const auto& [library, method] : report.coverage) {
    if (method.starts_with("none")) uncovered.push_back(library + method.substr(4));
  }
  Counts left_out;
  for (const LeftOut& op : report.left_out)
    ++left_out[report.left_out.size() <= kMostRows ? cat(op.name, ": ", op.reason) : op.reason];
  return missing_meta_kernels(report) +
         section("Rejected cases, by each operator's commonest refusal:", count_rows(refusals)) +
         section("Operators that accepted no case, so were not checked:",
                 by_refusal(never_accepted)) +
         section("Operators that accepted only cases with an empty tensor:", only_empty) +
         section("Operators that the run ended before:", never_tried) +
         section("Operators that were stopped early:", stopped) +
         section("Operators left out:", count_rows(left_out)) +
         section("Libraries without coverage, where only refusals guide the search:", uncovered) +
         section("Cases not replayed:", count_rows(report.skipped_cases)) +
         section("Failures that did not show again in a fresh process, or not in time:",
                 unconfirmed);
}

std::string time_spent(const Report& report) {
  TimeSpent time;
  for (const auto& [name, counts] : report.operators) time.add(counts.time);
  if (time.accepted == 0 || report.cpu_seconds == 0) return "";
  const auto percent = [&](double part) {
    return cat(std::lround(100 * part / report.cpu_seconds), "%");
  };
  return cat("CPU time: ", percent(time.accepted), " on accepted cases, ", percent(time.rejected),
             " on rejected ones, ", percent(time.findings), " on findings, ", percent(time.lessons),
             " on lessons.\n");
}

std::vector<std::string> titles_of(const std::vector<Entry>& entries,
                                   std::string_view standing = "") {
  std::vector<std::string> titles;
  for (const Entry& entry : entries) {
    if (!standing.empty() && (entry.standing() != standing || !entry.duplicate_of.empty()))
      continue;
    titles.push_back(entry.change_note.empty() ? entry.title
                                               : cat(entry.title, "  [", entry.change_note, "]"));
  }
  return titles;
}

std::string changes_since(const Baseline& baseline, const Record& record) {
  return cat(
      "\nBaseline: ", one_line(versions_words(baseline.versions)),
      "\nNow:      ", one_line(versions_words(record.report.versions)), "\n",
      section("Unchanged since the baseline:", titles_of(record.findings, "unchanged"), kMostRows,
              kWhole),
      section("In the baseline, and not checked now:", titles_of(baseline.not_checked), kMostRows,
              kWhole),
      section("Fixed since the baseline:", titles_of(baseline.fixed), kMostFindings, kWhole));
}

}  // namespace

std::string summary_of(const Record& record, const fs::path& out) {
  const Report& report = record.report;
  const std::vector<PropertyTotal> totals = totals_of(report);
  return cat(effort_words(record), "\n", time_spent(report), verdict_table(totals),
             skipped_checks(totals), left_to_python(totals), gaps_in_coverage(report),
             section("Unconfirmed cases, saved:", report.unconfirmed_cases),
             section("Known findings that no longer fail:", report.no_longer_failing),
             section("Advice:", titles_of(record.findings, "advice"), kMostRows, kWhole),
             section("Known findings:", titles_of(record.findings, "known"), kMostFindings, kWhole),
             record.baseline ? changes_since(*record.baseline, record) : "",
             section("New findings:", titles_of(record.findings, "new"), kMostFindings, kWhole),
             section("Cautions:", cautions_of(record), kMostRows, kWhole), "\n",
             findings_words(record), ". Report: ", one_line((out / "report.json").string()), "\n");
}

}  // namespace opfuzz
