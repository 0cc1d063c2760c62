#include "fuzz/cli/commands.h"

#include <iostream>
#include <random>
#include <sched.h>
#include <sys/resource.h>

#include "fuzz/cli/inputs.h"
#include "fuzz/cli/summary.h"
#include "fuzz/cli/terminal.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr double kDefaultSeconds = 60;

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

double cpu_seconds_of(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return cpu_seconds_in(usage);
}

// Loading libraries before main() is part of the budget, and nearly all of it is CPU time.
Clock::time_point process_start() { return Clock::now() - seconds(cpu_seconds_of(RUSAGE_SELF)); }

LaneOptions lane_options(const Options& options) {
  LaneOptions lanes{options.jobs > 0 ? options.jobs : usable_cores(), {}, options.verbose};
  if (options.timeout_seconds) lanes.limits.seconds = *options.timeout_seconds;
  if (options.memory_mib) lanes.limits.bytes = *options.memory_mib << 20;
  return lanes;
}

Scope scope_of(const Options& options) {
  Scope scope;
  if (options.max_elements) scope.max_elements = *options.max_elements;
  for (const std::string& name : options.dtypes) scope.dtypes.push_back(parse_dtype(name));
  std::ranges::sort(scope.dtypes);
  return scope;
}

std::vector<KnownFinding> known_findings(const Options& options) {
  if (options.no_known && !options.known.empty())
    throw InputError("--known and --no-known contradict each other");
  if (!options.known.empty())
    return read_known_findings({options.known.begin(), options.known.end()});
  if (options.no_known || !fs::is_directory(OPFUZZ_SHIPPED_KNOWN)) return {};
  return read_known_findings({OPFUZZ_SHIPPED_KNOWN});
}

// In a replay, a saved crash that is now refused has been checked, and is fixed.
bool is_checked(const OperatorCounts& counts, bool is_replay) {
  return std::ranges::any_of(counts.properties, [&](const auto& entry) {
    const auto& [name, verdicts] = entry;
    return verdicts.held + verdicts.failed > 0 ||
           (is_replay && name == kProperties[kCrashProperty].name && verdicts.rejected > 0);
  });
}

// What `opfuzz replay` needs to see a finding of this run again.
std::string replay_flags(const Options& options) {
  std::string flags = join(options.libraries, "",
                           [](const std::string& path) { return " --load " + shell_word(path); });
  for (const std::string& path : options.rule_files) flags += " --rules " + shell_word(path);
  if (options.timeout_seconds)
    flags += cat(" --timeout ", float_text(*options.timeout_seconds), "s");
  if (options.memory_mib) flags += cat(" --memory ", *options.memory_mib);
  return flags;
}

std::string why_nothing_was_checked(const Report& report) {
  if (!report.skipped_cases.empty()) return report.skipped_cases.begin()->first;
  if (report.operators.empty())
    return report.left_out.empty()
               ? "there was no operator or case to run"
               : cat(report.left_out[0].name, " is left out: ", report.left_out[0].reason);
  const bool any_tried =
      std::ranges::any_of(report.operators, [](const auto& row) { return row.second.tried > 0; });
  return any_tried ? "every case was rejected or skipped, as the summary explains"
                   : "the run ended before its first case";
}

// What `run`, `replay` and `shrink` do alike. Everything that can be wrong with the options is
// found before the output folder is touched.
class Checking {
 public:
  explicit Checking(const Options& options)
      : budget{process_start(), options.seconds, options.cases},
        lanes(lane_options(options)),
        scope(scope_of(options)),
        catalog(load_catalog(options.libraries, options.rule_files)),
        options_(options),
        properties_(parse_properties(options.properties)),
        known_(known_findings(options)) {
    report.versions = catalog.versions();
    for (const std::string& device : options.devices) {
      if (const auto problem = device_error(catalog, device, lanes))
        throw InputError(cat("cannot use the device ", quote(device), ": ", *problem));
    }
  }

  Session& begin() {
    book_.emplace(options_.out, std::move(known_));
    terminal_.emplace(*book_, replay_flags(options_));
    book_->on_finding = [this](const Finding& finding) { terminal_->show_finding(finding); };
    catch_interrupts();
    return session_.emplace(Session{*book_, report, properties_, budget.deadline()});
  }

  ProgressCallback progress() {
    return [this](uint64_t cases, double share) { terminal_->show_progress(cases, share); };
  }

  ExitStatus end() {
    report.wall_seconds = seconds_since(budget.start);
    report.cpu_seconds =
        cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN) - inherited_cpu_seconds_;
    report.interrupted = was_interrupted();
    write_report(report, *book_);
    terminal_->show_summary(report);
    for (const std::string& error : report.errors) std::cerr << "opfuzz: " << error << '\n';
    return status();
  }

  Budget budget;
  LaneOptions lanes;
  Scope scope;
  Catalog catalog;
  Report report;

 private:
  ExitStatus status() const {
    const std::vector<const Finding*> findings = book_->findings();
    if (!report.errors.empty()) return kCannotRun;
    if (std::ranges::any_of(findings, &Finding::is_new)) return kNewFinding;
    const auto any_operator = [&](auto test) {
      return std::ranges::any_of(report.operators,
                                 [&](const auto& row) { return test(row.second); });
    };
    const bool is_replay = options_.command != Options::Command::run;
    if (is_replay && (!report.unconfirmed_cases.empty() ||
                      (Clock::now() >= budget.deadline().soft && !report.skipped_cases.empty()))) {
      std::cerr << "opfuzz: some cases were not run, or failed and could not be confirmed\n";
      return kCannotRun;
    }
    if (!any_operator(
            [&](const OperatorCounts& counts) { return is_checked(counts, is_replay); })) {
      std::cerr << "opfuzz: nothing was checked: " << why_nothing_was_checked(report) << '\n';
      return kCannotRun;
    }
    if (options_.strict &&
        any_operator([](const OperatorCounts& counts) { return counts.accepted == 0; })) {
      std::cerr << "opfuzz: an operator accepted no case, and --strict is set\n";
      return kNewFinding;
    }
    return kNoNewFinding;
  }

  // A script that execs opfuzz leaves it the time of its own children, such as a build.
  double inherited_cpu_seconds_ = cpu_seconds_of(RUSAGE_CHILDREN);
  const Options& options_;
  PropertySet properties_;
  std::vector<KnownFinding> known_;
  std::optional<Book> book_;
  std::optional<Terminal> terminal_;
  std::optional<Session> session_;
};

Campaign plan_campaign(const Options& options, Checking& checking) {
  Campaign campaign{
      checking.catalog, {}, {}, checking.budget, options.seed.value_or(std::random_device()())};
  const auto is_on = [&](const char* part) {
    return std::ranges::count(options.disabled, part) == 0;
  };
  campaign.covers = is_on("coverage");
  campaign.steering = {is_on("rules"), is_on("learning"), is_on("guidance") && campaign.covers};
  for (const std::string& device :
       options.devices.empty() ? std::vector<std::string>{"cpu"} : options.devices) {
    campaign.scopes.push_back(checking.scope);
    campaign.scopes.back().device = device;
  }
  const Selection selection = checking.catalog.select(options.operands);
  // By family, so that one cause is found in one shard.
  const auto is_ours = [&](const std::string& family) {
    return hash_text(family) % options.shards == options.shard;
  };
  for (const LeftOut& op : selection.left_out) {
    if (is_ours(base_name(op.name))) checking.report.left_out.push_back(op);
  }
  for (const Operator* op : selection.operators) {
    if (!is_ours(op->family)) continue;
    if (std::ranges::any_of(campaign.scopes,
                            [&](const Scope& scope) { return op->has_kernel(scope.device); })) {
      campaign.operators.push_back(op);
    } else {
      checking.report.left_out.push_back(
          {op->name, "it has no kernel for dense tensors on " +
                         join(campaign.scopes, " or ", std::mem_fn(&Scope::device))});
    }
  }
  return campaign;
}

std::vector<Case> read_operands(const Options& options, Checking& checking) {
  return read_inputs(options.operands,
                     {checking.catalog, checking.scope, options.devices, checking.lanes},
                     checking.report);
}

}  // namespace

ExitStatus run_command(const Options& options) {
  const Engine engine = find_engine(options.engine);
  Checking checking(options);
  if (!options.seconds && !options.cases) checking.budget.seconds = kDefaultSeconds;
  const Campaign campaign = plan_campaign(options, checking);
  checking.report.seed = campaign.seed;
  checking.report.engine = engine.name;
  std::optional<Corpus> corpus;
  if (options.corpus) {
    if (!fs::exists(*options.corpus)) make_folder(*options.corpus);
    corpus.emplace(*options.corpus, checking.report);
  }
  Session& session = checking.begin();
  session.engine = engine;
  session.corpus = corpus ? &*corpus : nullptr;
  std::cerr << "Fuzzing " << counted(campaign.operators.size(), "operator") << " with "
            << counted(checking.lanes.count, "worker") << ", seed " << campaign.seed << " ("
            << join(checking.report.versions, ", ",
                    [](const auto& v) { return cat(v.first, " ", v.second); })
            << ")\n\n";
  run_campaign(campaign, session, checking.lanes, checking.progress());
  return checking.end();
}

ExitStatus replay_command(const Options& options) {
  Checking checking(options);
  std::vector<Case> cases = read_operands(options, checking);
  replay_cases(checking.catalog, std::move(cases), checking.begin(), checking.lanes,
               checking.progress());
  return checking.end();
}

ExitStatus shrink_command(const Options& options) {
  Checking checking(options);
  std::vector<Case> cases = read_operands(options, checking);
  const Report& report = checking.report;
  if (!report.errors.empty()) throw InputError(report.errors[0]);
  if (!report.skipped_cases.empty())
    throw InputError(
        cat("cannot run ", options.operands[0], ": ", report.skipped_cases.begin()->first));
  if (cases.size() != 1)
    throw InputError(
        cat("shrink takes one case, and ", options.operands[0], " gives ", cases.size()));
  Session& session = checking.begin();
  session.shrinks_freely = true;
  replay_cases(checking.catalog, std::move(cases), session, checking.lanes, checking.progress());
  const ExitStatus status = checking.end();
  for (const Finding* finding : session.book.findings()) {
    std::cout << "Smallest case: "
              << (session.book.out() / Book::folder_of(*finding) / "case.toml").string() << '\n';
  }
  if (session.book.findings().empty() && status == kNoNewFinding)
    std::cout << "The case does not fail, so there is nothing to shrink.\n";
  return status;
}

}  // namespace opfuzz
