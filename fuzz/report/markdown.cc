// For a job summary, or to paste a finding from into a bug report.
#include <algorithm>

#include "fuzz/findings/severity.h"
#include "fuzz/report/escape.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/totals.h"
#include "fuzz/report/words.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// GitHub drops a job summary of over 1 MiB. The parts have their own limits, which add up to less.
constexpr size_t kAccountsBytes = 400 << 10;
constexpr size_t kLongTableBytes = 140 << 10;  // there is one
constexpr size_t kTableBytes = 30 << 10;       // there are up to 14
constexpr size_t kMostAccounts = 50;
constexpr size_t kLongestRepro = 8 << 10;
constexpr size_t kLongestText = 400;
constexpr size_t kMostSkipCauses = 15;

using Row = std::vector<std::string>;

std::string words(std::string_view text) { return markdown_words(clipped(text, kLongestText)); }
std::string code(std::string_view text) { return markdown_code(clipped(text, kLongestText)); }

std::string title_of(const Entry& entry) {
  const std::string start = entry.family + ": ";
  if (!entry.title.starts_with(start)) return words(entry.title);
  return cat(code(entry.family), ": ", words(entry.title.substr(start.size())));
}

// A column whose name ends in a colon holds numbers.
std::string table(const std::string& heading, const Row& columns, const std::vector<Row>& rows,
                  size_t limit = kTableBytes) {
  if (rows.empty()) return "";
  std::string text = cat("\n## ", heading, "\n\n|");
  for (const std::string& column : columns)
    text += cat(" ", column.substr(0, column.find(':')), " |");
  text +=
      cat("\n|",
          join(columns, "",
               [](const std::string& column) { return column.ends_with(':') ? "--:|" : "---|"; }),
          "\n");
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string line = cat("| ", join(rows[i], " | ", markdown_cell), " |\n");
    if (text.size() + line.size() > limit)
      return cat(text, "\nAnd ", grouped(rows.size() - i), " more, in `report.html`.\n");
    text += line;
  }
  return text;
}

template <class Range, class Show>
std::vector<Row> rows_of(const Range& items, Show show) {
  std::vector<Row> rows;
  rows.reserve(items.size());
  for (const auto& item : items) rows.push_back(show(item));
  return rows;
}

std::string duplicates_of(const Entry& entry, const Record& record) {
  std::string list;
  for (const Entry* other : record.duplicates_of(entry))
    list += cat("- ", title_of(*other), " (", code(other->id), ")\n");
  return list.empty() ? "" : "\nProbably of the same cause:\n\n" + list;
}

std::string account_of(const Entry& entry) {
  std::string text = cat("\n### ", title_of(entry), "\n\nSeverity **", entry.severity,
                         "**, found by ", code(entry.property), " on ", code(entry.device));
  if (!entry.dtypes.empty()) text += " in " + words(join(entry.dtypes, ", "));
  text += ".";
  if (!entry.change_note.empty()) text += cat(" New: ", words(entry.change_note), ".");
  if (!entry.fully_shrunk) text += " The case is not fully shrunk.";
  text += "\n\n";
  const bool is_whole = !entry.repro.empty() && entry.repro.size() <= kLongestRepro;
  const std::string& program = is_whole ? entry.repro : entry.snippet;
  if (!program.empty()) {
    text += markdown_fence(clipped(program, kLongestRepro),
                           entry.repro_path.extension() == ".py" ? "python" : "cpp") +
            "\n";
  }
  if (!is_whole) text += cat("The whole repro is ", code(entry.repro_path.string()), ".\n\n");
  std::string outcome = entry.detail.empty() ? "" : clipped(entry.detail, kLongestText) + "\n";
  if (entry.picture && entry.picture->marks.size() > 1)
    outcome += "\n" + picture_text(*entry.picture);
  if (!outcome.empty()) text += markdown_fence(outcome, "text") + "\n";
  return text + markdown_fence(entry.replay_command(), "sh");
}

std::vector<const Entry*> by_severity(const Record& record, std::string_view standing) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : record.findings) {
    if (entry.standing() == standing && entry.duplicate_of.empty()) entries.push_back(&entry);
  }
  std::ranges::stable_sort(entries, {}, [](const Entry* entry) {
    return std::ranges::find(kSeverities, entry->severity);
  });
  return entries;
}

std::string findings_table(const std::string& heading, std::span<const Entry* const> entries,
                           size_t limit = kTableBytes) {
  return table(heading, {"Severity", "Finding"},
               rows_of(entries, [](const Entry* e) { return Row{e->severity, title_of(*e)}; }),
               limit);
}

std::string new_findings(const Record& record) {
  const std::vector<const Entry*> entries = by_severity(record, "new");
  if (entries.empty()) return "";
  std::string text = "\n## New findings\n";
  size_t told = 0;
  for (; told < std::min(entries.size(), kMostAccounts); ++told) {
    const std::string account = account_of(*entries[told]) + duplicates_of(*entries[told], record);
    if (text.size() + account.size() > kAccountsBytes) break;
    text += account;
  }
  return text +
         findings_table("More new findings", std::span(entries).subspan(told), kLongTableBytes);
}

std::string other_findings(const Record& record) {
  std::string text;
  if (record.baseline) {
    const auto row = [](const Entry& e) { return Row{title_of(e), words(e.change_note)}; };
    text += table("Fixed", {"Finding", "Evidence"}, rows_of(record.baseline->fixed, row));
    text += table("Not checked", {"Finding", "Why"}, rows_of(record.baseline->not_checked, row));
  }
  const auto known_row = [](const Entry* e) { return Row{title_of(*e), words(e->known_reason)}; };
  return text + findings_table("Unchanged", by_severity(record, "unchanged")) +
         table("Known findings", {"Finding", "Reason"},
               rows_of(by_severity(record, "known"), known_row)) +
         table("Known findings that no longer fail", {"Finding"},
               rows_of(record.report.no_longer_failing,
                       [](const std::string& id) { return Row{code(id)}; })) +
         findings_table("Advice", by_severity(record, "advice"));
}

std::string saved_findings(const Report& report) {
  if (!report.replay) return "";
  const auto row = [](const Replayed::Saved& saved) {
    return Row{
        std::string(fate_words(saved.fate)), words(saved.title.empty() ? saved.id : saved.title),
        saved.fate == Fate::fails_differently ? code(join(saved.now, ", ")) : words(saved.reason)};
  };
  return table("Saved findings", {"Outcome", "Finding", "Now"}, rows_of(report.replay->saved, row));
}

std::string checks(const Report& report) {
  const std::vector<PropertyTotal> totals = totals_of(report);
  std::vector<std::pair<uint64_t, Row>> causes;
  for (const PropertyTotal& total : totals) {
    for (const auto& [reason, count] : total.reasons)
      causes.emplace_back(count, Row{grouped(count), words(total.name), words(reason)});
  }
  std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.first; });
  causes.resize(std::min(causes.size(), kMostSkipCauses));
  std::vector<Row> unchecked;
  for (const auto& [name, counts] : report.operators) {
    if (counts.accepted > 0) continue;
    unchecked.push_back(
        {code(name), counts.tried == 0 ? "no case was tried" : words(commonest_refusal(counts))});
  }
  const auto total_row = [](const PropertyTotal& total) {
    return Row{words(total.name), grouped(total.held), grouped(total.failed),
               grouped(total.skipped + total.passed_over), grouped(total.rejected)};
  };
  const auto skip_row = [](const auto& skip) {
    return Row{grouped(skip.second), words(skip.first)};
  };
  return table("Checks", {"Property", "Held:", "Failed:", "Skipped:", "Rejected:"},
               rows_of(totals, total_row)) +
         table("The commonest causes of skips", {"Checks:", "Property", "Cause"},
               rows_of(causes, [](const auto& cause) { return cause.second; })) +
         table("Operators that accepted no case", {"Operator", "Commonest refusal"}, unchecked) +
         table("Cases not replayed", {"Cases:", "Why"},
               rows_of(most_first(report.skipped_cases), skip_row));
}

std::string head(const Record& record) {
  const Report& report = record.report;
  const bool is_empty = record.findings.empty() && !has_checked_anything(report);
  std::string text =
      cat("# opfuzz: ", is_empty ? "nothing was checked" : findings_words(record), "\n\n",
          effort_words(record), report.replay ? " " + replay_words(*report.replay) : "",
          "\n\nVersions: ", code(versions_words(report.versions)), ".");
  if (record.runs.size() == 1 && report.settings.command == "run")
    text += cat(" Seed ", report.seed, ".");
  if (!report.settings.shard.empty()) text += cat(" Shard ", code(report.settings.shard), ".");
  if (record.baseline)
    text += cat(" Baseline: ", code(versions_words(record.baseline->versions)), ".");
  const auto row = [](const std::string& line) { return Row{words(line)}; };
  return text + "\n" + table("Errors", {"Error"}, rows_of(report.errors, row)) +
         table("Cautions", {"Caution"}, rows_of(cautions_of(record), row));
}

}  // namespace

std::string report_markdown(const Record& record) {
  return head(record) + saved_findings(record.report) + new_findings(record) +
         other_findings(record) + checks(record.report);
}

}  // namespace opfuzz
