#include "fuzz/report/merge.h"

#include <algorithm>
#include <set>

#include "fuzz/findings/severity.h"
#include "fuzz/report/formats.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

void add(Counts& total, const Counts& more) {
  for (const auto& [name, count] : more) total[name] += count;
}

template <class T>
void keep_least(std::optional<T>& least, const std::optional<T>& other) {
  if (other && (!least || *other < *least)) least = other;
}

template <class T>
void unite(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
}

void add(OperatorCounts& total, const OperatorCounts& more) {
  total.tried += more.tried;
  total.accepted += more.accepted;
  total.checked += more.checked;
  total.calls += more.calls;
  total.elements += more.elements;
  total.cpu_seconds += more.cpu_seconds;
  total.time.add(more.time);
  total.probes += more.probes;
  total.unconfirmed += more.unconfirmed;
  total.peak_bytes = std::max(total.peak_bytes, more.peak_bytes);
  // Two runs mostly reach the same blocks, and learn the same rules.
  total.blocks = std::max(total.blocks, more.blocks);
  total.learned_rules = std::max(total.learned_rules, more.learned_rules);
  keep_least(total.opened_at, more.opened_at);
  keep_least(total.seconds_to_finding, more.seconds_to_finding);
  if (total.stopped.empty()) total.stopped = more.stopped;
  add(total.variants, more.variants);
  add(total.refusals, more.refusals);
  add(total.missing_meta_kernels, more.missing_meta_kernels);
  for (const auto& [origin, cases] : more.origins) {
    total.origins[origin].tried += cases.tried;
    total.origins[origin].accepted += cases.accepted;
  }
  for (const auto& [property, verdicts] : more.properties) {
    PropertyCounts& sum = total.properties[property];
    sum.held += verdicts.held;
    sum.failed += verdicts.failed;
    sum.rejected += verdicts.rejected;
    sum.seconds += verdicts.seconds;
    add(sum.skipped, verdicts.skipped);
  }
}

void add(Replayed& total, const Replayed& more) {
  total.passed += more.passed;
  total.failed += more.failed;
  total.skipped += more.skipped;
  total.bad += more.bad;
  for (const Replayed::Cause& cause : more.causes) {
    const auto same = std::ranges::find(total.causes, cause.id, &Replayed::Cause::id);
    if (same == total.causes.end()) {
      total.causes.push_back(cause);
    } else {
      same->group.add(cause.group);
    }
  }
  for (const Replayed::Saved& saved : more.saved) {
    const auto same = std::ranges::find_if(total.saved, [&](const Replayed::Saved& other) {
      return other.id == saved.id && other.fate == saved.fate;
    });
    if (same == total.saved.end()) {
      total.saved.push_back(saved);
    } else {
      same->group.add(saved.group);
      unite(same->now, saved.now);
    }
  }
  std::ranges::stable_sort(total.causes, std::greater(),
                           [](const Replayed::Cause& cause) { return cause.group.cases; });
  std::ranges::stable_sort(total.saved, {}, &Replayed::Saved::fate);
}

void add(Report& total, const Report& more) {
  total.wall_seconds += more.wall_seconds;
  total.cpu_seconds += more.cpu_seconds;
  total.interrupted = total.interrupted || more.interrupted;
  for (const auto& [library, method] : more.coverage) {
    if (!total.coverage.contains(library) || method.starts_with("none"))
      total.coverage[library] = method;
  }
  for (const auto& [name, counts] : more.operators) add(total.operators[name], counts);
  total.left_out.insert(total.left_out.end(), more.left_out.begin(), more.left_out.end());
  unite(total.no_longer_failing, more.no_longer_failing);
  unite(total.unconfirmed_cases, more.unconfirmed_cases);
  unite(total.errors, more.errors);
  add(total.skipped_cases, more.skipped_cases);
  if (more.replay) add(total.replay ? *total.replay : total.replay.emplace(), *more.replay);
}

// What the runs disagree on is listed whole, as in "2.13.0, 2.14.1".
void describe(const std::vector<Run>& runs, Report& report) {
  std::map<std::string, std::set<std::string>> versions;
  std::set<std::string> engines;
  Settings& settings = report.settings;
  settings.command = "replay";
  for (const Run& run : runs) {
    for (const auto& [library, version] : run.versions) versions[library].insert(version);
    if (!run.engine.empty()) engines.insert(run.engine);
    if (run.settings.command == "run") settings.command = "run";
    unite(settings.devices, run.settings.devices);
    unite(settings.dtypes, run.settings.dtypes);
  }
  if (std::ranges::any_of(runs, [](const Run& run) { return run.settings.dtypes.empty(); }))
    settings.dtypes.clear();
  for (const auto& [library, own] : versions) report.versions[library] = join(own, ", ");
  report.engine = join(engines, ", ");
  report.seed = runs[0].seed;
}

// An operator that one run left out, another may have run.
void settle_left_out(Report& report) {
  std::vector<LeftOut>& left_out = report.left_out;
  std::ranges::stable_sort(left_out, {}, &LeftOut::name);
  left_out.erase(std::ranges::unique(left_out, {}, &LeftOut::name).begin(), left_out.end());
  std::erase_if(left_out, [&](const LeftOut& op) { return report.operators.contains(op.name); });
}

struct Candidate {
  Entry entry;
  Finding cause;
};

// As in one run, the new stays before the known, then the graver symptom, then the smaller case.
auto rank_of(const Candidate& candidate) {
  const Entry& entry = candidate.entry;
  std::optional<Complexity> size;
  std::string text;
  if (const std::optional<fs::path> path = file_inside(entry.home, entry.case_path)) {
    const Case input = read_case(read_file(*path, kMaxCaseFileBytes), path->string()).input;
    // Without the library its defaults are unknown, so every argument counts.
    size = complexity(input, Signature(input.arguments.size()));
    text = write_case(input);
  }
  return std::tuple(entry.known, !size, candidate.cause.symptom, size, text, !entry.picture);
}

void absorb(Candidate& kept, Candidate other) {
  if (rank_of(other) < rank_of(kept)) std::swap(kept, other);
  unite(kept.cause.dtypes, other.cause.dtypes);
  kept.entry.dtypes.clear();
  for (const DType dtype : kept.cause.dtypes) kept.entry.dtypes.emplace_back(info(dtype).name);
  unite(kept.entry.runs, other.entry.runs);
}

// A known finding never takes in a new one: their runs had different lists.
bool takes_in(const Candidate& wider, const Candidate& narrower) {
  return wider.cause.subsumes(narrower.cause) && (wider.entry.is_new() || !narrower.entry.is_new());
}

std::vector<Entry> merged_findings(const std::vector<const Record*>& records) {
  std::map<std::string, std::map<std::string, Candidate>> families;  // then by key
  for (const Record* record : records) {
    for (const Entry& entry : record->findings) {
      Candidate candidate{entry, entry.cause()};
      if (entry.runs.empty()) candidate.entry.runs = {record->runs[0].id};
      auto& family = families[entry.family];
      const auto [place, is_first] = family.try_emplace(candidate.cause.key.text(), candidate);
      if (!is_first) absorb(place->second, std::move(candidate));
    }
  }
  std::vector<std::pair<std::pair<int, int>, Entry>> ranked;
  for (auto& [name, family] : families) {
    for (auto narrower = family.begin(); narrower != family.end();) {
      const auto wider = std::ranges::find_if(family, [&](const auto& other) {
        return other.first != narrower->first && takes_in(other.second, narrower->second);
      });
      if (wider == family.end()) {
        ++narrower;
        continue;
      }
      unite(wider->second.entry.runs, narrower->second.entry.runs);
      narrower = family.erase(narrower);
    }
    for (auto& [key, candidate] : family)
      ranked.emplace_back(listing_rank(name, candidate.cause.symptom), std::move(candidate.entry));
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& pair) { return pair.first; });
  std::vector<Entry> findings;
  findings.reserve(ranked.size());
  for (auto& [rank, entry] : ranked) findings.push_back(std::move(entry));
  return findings;
}

auto order_of(const Run& run) {
  return std::tuple(run.seed, run.settings.shard.size(), run.settings.shard, run.id);
}

}  // namespace

std::vector<fs::path> drop_repeats(std::vector<RunFolder>& sources) {
  std::ranges::stable_sort(sources, std::greater(),
                           [](const RunFolder& source) { return source.record.runs.size(); });
  std::map<std::string, fs::path> holders;  // by run
  std::vector<fs::path> repeats;
  std::vector<RunFolder> kept;
  for (RunFolder& source : sources) {
    const std::vector<Run>& runs = source.record.runs;
    const auto is_held = [&](const Run& run) { return holders.contains(run.id); };
    if (std::ranges::all_of(runs, is_held)) {
      repeats.push_back(source.folder);
      continue;
    }
    if (const auto shared = std::ranges::find_if(runs, is_held); shared != runs.end()) {
      throw InputError(one_line(cat(holders[shared->id].string(), " and ", source.folder.string(),
                                    " are merged reports that share some of their runs; merge the "
                                    "runs themselves")));
    }
    for (const Run& run : runs) holders[run.id] = source.folder;
    kept.push_back(std::move(source));
  }
  sources = std::move(kept);
  return repeats;
}

Record merged(const std::vector<RunFolder>& sources) {
  std::vector<const Record*> records;
  records.reserve(sources.size());
  for (const RunFolder& source : sources) records.push_back(&source.record);
  std::ranges::sort(records, {}, [](const Record* record) { return order_of(record->runs[0]); });

  Record total;
  if (records.size() == 1) {
    total = {records[0]->report, records[0]->findings, records[0]->runs};
  } else {
    for (const Record* record : records) {
      add(total.report, record->report);
      total.runs.insert(total.runs.end(), record->runs.begin(), record->runs.end());
    }
    std::ranges::sort(total.runs, {}, order_of);
    describe(total.runs, total.report);
    settle_left_out(total.report);
    total.findings = merged_findings(records);
  }
  for (Entry& entry : total.findings) {
    entry.change = entry.change_note = "";
    std::erase(total.report.no_longer_failing, entry.id);
  }
  return total;
}

}  // namespace opfuzz
