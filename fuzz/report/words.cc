#include "fuzz/report/words.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "fuzz/report/record.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr size_t kMostShardsNamed = 10;

void note_mixed_versions(const std::vector<Run>& runs, std::vector<std::string>& cautions) {
  std::map<std::string, Counts> uses;
  for (const Run& run : runs) {
    for (const auto& [library, version] : run.versions) ++uses[library][version];
  }
  for (const auto& [library, versions] : uses) {
    if (versions.size() == 1) continue;
    cautions.push_back(cat(
        "The runs used different versions of ", library, ": ",
        join(versions, ", ",
             [](const auto& use) { return cat(use.first, " (", counted(use.second, "run"), ")"); }),
        "."));
  }
}

void note_missing_shards(const std::vector<Run>& runs, std::vector<std::string>& cautions) {
  std::map<uint64_t, std::set<uint64_t>> present;  // by the number of shards
  for (const Run& run : runs) {
    const std::string& shard = run.settings.shard;
    const char* end = shard.data() + shard.size();
    uint64_t index = 0;
    uint64_t count = 0;
    const char* slash = std::from_chars(shard.data(), end, index).ptr;
    if (slash != end) std::from_chars(slash + 1, end, count);
    if (index >= 1 && index <= count) present[count].insert(index);
  }
  for (const auto& [count, indices] : present) {
    std::vector<uint64_t> named;
    for (uint64_t index = 1; index <= count && named.size() < kMostShardsNamed; ++index) {
      if (!indices.contains(index)) named.push_back(index);
    }
    if (named.empty()) continue;
    cautions.push_back(cat("Missing shards, of ", count, ": ", join(named, ", "),
                           count - indices.size() > named.size() ? " and more." : "."));
  }
}

}  // namespace

std::string grouped(uint64_t count) {
  std::string digits = cat(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
  return cat(grouped(count), " ", noun, count == 1 ? "" : "s");
}

std::string shell_word(const std::string& word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=/.,:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string versions_words(const Versions& versions) {
  return join(versions, ", ",
              [](const auto& entry) { return cat(entry.first, " ", entry.second); });
}

std::string findings_words(const Record& record) {
  const auto count = [&](std::string_view standing) -> uint64_t {
    return std::ranges::count_if(record.findings, [&](const Entry& entry) {
      return entry.standing() == standing && entry.duplicate_of.empty();
    });
  };
  std::string words = counted(count("new"), "new finding");
  const auto add = [&](uint64_t number, std::string_view what, bool even_if_none) {
    if (number > 0 || even_if_none) words += cat(", ", grouped(number), " ", what);
  };
  if (record.baseline) {
    add(record.baseline->fixed.size(), "fixed", true);
    add(count("unchanged"), "unchanged", true);
    add(record.baseline->not_checked.size(), "not checked", false);
  }
  add(count("known"), "known", false);
  add(count("advice"), "of advice", false);
  const auto is_duplicate = [](const Entry& entry) { return !entry.duplicate_of.empty(); };
  if (const uint64_t duplicates = std::ranges::count_if(record.findings, is_duplicate))
    words += ", " + counted(duplicates, "duplicate");
  return words;
}

std::string effort_words(const Record& record) {
  const Report& report = record.report;
  uint64_t tried = 0;
  uint64_t accepted = 0;
  for (const auto& [name, counts] : report.operators) {
    tried += counts.tried;
    accepted += counts.accepted;
  }
  return cat(report.interrupted ? "Interrupted. " : "", "Tried ", counted(tried, "case"), " on ",
             counted(report.operators.size(), "operator"), " in ",
             float_text(std::round(report.wall_seconds * 10) / 10), " s",
             record.runs.size() > 1 ? cat(" over ", record.runs.size(), " runs") : "", "; ",
             grouped(accepted), " were accepted.");
}

std::string replay_words(const Replayed& replay) {
  return cat("Replayed ", counted(replay.passed + replay.failed + replay.skipped, "case"), ": ",
             grouped(replay.passed), " passed, ", grouped(replay.failed), " failed",
             replay.skipped > 0 ? cat(", ", grouped(replay.skipped), " skipped") : "",
             replay.bad > 0 ? cat("; ", counted(replay.bad, "file"), " could not be read") : "",
             ".");
}

std::string_view fate_words(Fate fate) {
  switch (fate) {
    case Fate::fails_differently: return "fails in a new way";
    case Fate::still_fails: return "still fails";
    case Fate::fixed: return "fixed";
    case Fate::not_checked: break;
  }
  return "not checked";
}

std::vector<std::string> cautions_of(const Record& record) {
  std::vector<std::string> cautions;
  note_mixed_versions(record.runs, cautions);
  if (record.runs.size() > 1) note_missing_shards(record.runs, cautions);
  const auto missing =
      std::ranges::count_if(record.findings, [](const Entry& e) { return e.repro.empty(); });
  if (missing > 0)
    cautions.push_back(cat("The repro of ", counted(missing, "finding"), " is missing."));
  return cautions;
}

}  // namespace opfuzz
