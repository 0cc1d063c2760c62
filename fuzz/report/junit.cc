// A suite for each operator, with a test for each property. A test fails only for a new finding.
#include <algorithm>
#include <cmath>

#include "fuzz/report/escape.h"
#include "fuzz/report/formats.h"
#include "fuzz/report/totals.h"
#include "fuzz/report/words.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// libxml2 refuses a text of over 10 MB, and CI servers cut far sooner.
constexpr size_t kLongestRepro = 32 << 10;
constexpr size_t kLongestMessage = 2000;

struct Test {
  enum class Kind : uint8_t { passed, failure, error, skipped };
  std::string name;
  Kind kind = Kind::passed;
  std::string message;
  std::string body;
};

std::string seconds_text(double seconds) {
  const long long milliseconds = std::llround(seconds * 1000);
  return cat(milliseconds / 1000, ".", cat(1000 + milliseconds % 1000).substr(1));
}

class Document {
 public:
  void add_suite(const std::string& name, const std::vector<Test>& tests, double seconds = 0) {
    if (tests.empty()) return;
    Tally tally{};
    for (const Test& test : tests) {
      ++tally[static_cast<size_t>(test.kind)];
      ++total_[static_cast<size_t>(test.kind)];
    }
    const std::string suite = xml_attribute(name);
    suites_ += cat("<testsuite name=\"", suite, "\"", attributes(tally, seconds), ">\n");
    for (const Test& test : tests) add_test(suite, test);
    suites_ += "</testsuite>\n";
  }

  std::string text(double seconds) const {
    return cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opfuzz\"",
               attributes(total_, seconds), ">\n", suites_, "</testsuites>\n");
  }

 private:
  using Tally = std::array<uint64_t, 4>;  // by kind

  static std::string attributes(const Tally& tally, double seconds) {
    const auto [passed, failures, errors, skipped] = tally;
    return cat(" tests=\"", passed + failures + errors + skipped, "\" failures=\"", failures,
               "\" errors=\"", errors, "\" skipped=\"", skipped, "\" time=\"",
               seconds_text(seconds), "\"");
  }

  void add_test(const std::string& suite, const Test& test) {
    suites_ += cat(" <testcase classname=\"", suite, "\" name=\"", xml_attribute(test.name),
                   "\" time=\"0\"");
    if (test.kind == Test::Kind::passed && test.body.empty()) {
      suites_ += "/>\n";
      return;
    }
    constexpr auto kTags =
        std::to_array<std::string_view>({"system-out", "failure", "error", "skipped"});
    const std::string_view tag = kTags[static_cast<size_t>(test.kind)];
    suites_ += cat("><", tag);
    if (test.kind != Test::Kind::passed)
      suites_ += cat(" message=\"", xml_attribute(clipped(test.message, kLongestMessage)), "\"");
    suites_ += test.body.empty() ? "/>" : cat(">", xml_text(test.body), "</", tag, ">");
    suites_ += "</testcase>\n";
  }

  std::string suites_;
  Tally total_{};
};

std::string heading_of(const Entry& entry) {
  if (entry.is_new()) return entry.title;
  return cat(entry.standing(), ": ", entry.title,
             entry.known_reason.empty() ? "" : cat(" (", entry.known_reason, ")"));
}

std::string account_of(const Entry& entry) {
  std::string text = cat(heading_of(entry), "\nseverity: ", entry.severity, "\n");
  if (!entry.dtypes.empty()) text += cat("dtypes: ", join(entry.dtypes, " "), "\n");
  if (!entry.duplicate_of.empty())
    text += cat("probably of the same cause as ", entry.duplicate_of, "\n");
  for (const std::string& line : {entry.change_note, entry.detail}) {
    if (!line.empty()) text += line + "\n";
  }
  if (entry.is_new()) {
    if (entry.picture) text += "\n" + picture_text(*entry.picture);
    text += "\n" + (entry.repro.size() <= kLongestRepro
                        ? entry.repro
                        : cat("The repro is long: see ", entry.repro_path.string(), "\n"));
  }
  return cat(text, "\nreplay: ", entry.replay_command(), "\n");
}

Test test_of_findings(const std::string& property, std::vector<const Entry*> entries) {
  std::ranges::stable_partition(entries, &Entry::is_new);
  return {property, entries[0]->is_new() ? Test::Kind::failure : Test::Kind::skipped,
          heading_of(*entries[0]) +
              (entries.size() > 1 ? cat(" (and ", entries.size() - 1, " more)") : ""),
          join(entries, "\n", [](const Entry* entry) { return account_of(*entry); })};
}

// Why a property with no finding of its own did not simply hold; empty if it did.
std::string reason_to_skip(const std::string& property, const OperatorCounts& counts,
                           const Settings& settings) {
  const PropertyCounts& verdicts = counts.properties.at(property);
  if (verdicts.failed > 0) {
    return cat(counted(verdicts.failed, "case"),
               " failed, for a finding under another property or overload",
               counts.unconfirmed > 0 ? ", or in a way that could not be confirmed" : "");
  }
  if (cases_checked(property, verdicts, settings) > 0) return "";
  if (!verdicts.skipped.empty()) {
    return join(most_first(verdicts.skipped), "; ", [](const auto& skip) {
      return cat(skip.first, " (", counted(skip.second, "case"), ")");
    });
  }
  return counts.tried == 0 ? "no case was tried"
                           : "every case was rejected: " + commonest_refusal(counts);
}

void add_operators(Document& document, const Record& record) {
  const Report& report = record.report;
  // A finding can be of an operator or a property that has no counts.
  std::map<std::string, std::map<std::string, std::vector<const Entry*>>> cells;
  for (const Entry& entry : record.findings) cells[entry.op][entry.property].push_back(&entry);
  for (const auto& [name, counts] : report.operators) {
    auto& own = cells[name];
    for (const auto& [property, verdicts] : counts.properties) own[property];
  }
  for (const auto& [name, properties] : cells) {
    const auto row = report.operators.find(name);
    std::vector<Test> tests;
    for (const auto& [property, entries] : properties) {
      if (entries.empty()) {
        std::string reason = reason_to_skip(property, row->second, report.settings);
        const Test::Kind kind = reason.empty() ? Test::Kind::passed : Test::Kind::skipped;
        tests.push_back({property, kind, std::move(reason)});
      } else {
        tests.push_back(test_of_findings(property, entries));
      }
    }
    document.add_suite(name, tests, row != report.operators.end() ? row->second.cpu_seconds : 0);
  }
}

std::vector<Test> tests_of_the_run(const Record& record) {
  const Report& report = record.report;
  std::vector<Test> tests;
  tests.reserve(report.errors.size());
  for (const std::string& error : report.errors)
    tests.push_back({cat("error ", tests.size() + 1), Test::Kind::error, error});
  if (record.findings.empty() && !has_checked_anything(report))
    tests.push_back({"something was checked", Test::Kind::error, "nothing was checked"});
  for (const std::string& caution : cautions_of(record))
    tests.push_back({cat("caution ", tests.size() + 1), Test::Kind::skipped, caution});
  for (const auto& [reason, count] : report.skipped_cases)
    tests.push_back({"not replayed: " + reason, Test::Kind::skipped, counted(count, "case")});
  for (const std::string& id : report.no_longer_failing)
    tests.push_back({"no longer fails: " + id});
  return tests;
}

std::vector<Test> tests_of_the_baseline(const Baseline& baseline) {
  std::vector<Test> tests;
  tests.reserve(baseline.fixed.size() + baseline.not_checked.size());
  for (const Entry& entry : baseline.fixed)
    tests.push_back(
        {entry.id, Test::Kind::passed, "", cat("fixed: ", entry.title, "\n", entry.change_note)});
  for (const Entry& entry : baseline.not_checked)
    tests.push_back(
        {entry.id, Test::Kind::skipped, "not checked: " + entry.change_note, entry.title});
  return tests;
}

// One that still fails is a failure under its operator already, unless it is known.
std::vector<Test> tests_of_saved_findings(const Replayed& replay) {
  std::vector<Test> tests;
  tests.reserve(replay.saved.size());
  for (const Replayed::Saved& saved : replay.saved) {
    std::string outcome(fate_words(saved.fate));
    if (saved.fate == Fate::fails_differently) outcome += ": " + join(saved.now, ", ");
    if (!saved.reason.empty()) outcome += ": " + saved.reason;
    tests.push_back({saved.id, saved.fate == Fate::fixed ? Test::Kind::passed : Test::Kind::skipped,
                     outcome,
                     cat(saved.title, "\n", outcome, "\n", join(saved.group.files, "\n"))});
  }
  return tests;
}

}  // namespace

std::string junit_xml(const Record& record) {
  Document document;
  document.add_suite("opfuzz", tests_of_the_run(record));
  add_operators(document, record);
  if (record.baseline) document.add_suite("baseline", tests_of_the_baseline(*record.baseline));
  if (record.report.replay)
    document.add_suite("saved findings", tests_of_saved_findings(*record.report.replay));
  std::vector<Test> left_out;
  left_out.reserve(record.report.left_out.size());
  for (const auto& [name, reason] : record.report.left_out)
    left_out.push_back({name, Test::Kind::skipped, reason});
  document.add_suite("left out", left_out);
  return document.text(record.report.wall_seconds);
}

}  // namespace opfuzz
