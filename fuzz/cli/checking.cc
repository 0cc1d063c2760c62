#include "fuzz/cli/checking.h"

#include <iostream>
#include <sched.h>
#include <sys/resource.h>

#include "fuzz/cli/catalog_for.h"
#include "fuzz/cli/shipped.h"
#include "fuzz/cli/status.h"
#include "fuzz/cli/summary.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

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
  const fs::path shipped = shipped_corpus() / "known";
  if (options.no_known || !fs::is_directory(shipped)) return {};
  return read_known_findings({shipped});
}

// What `opfuzz replay` needs to see a finding of this run again.
std::string replay_flags(const Options& options) {
  std::string flags = join(options.libraries, "",
                           [](const std::string& path) { return " --load " + shell_word(path); });
  for (const std::string& name : options.modules) flags += " --import " + shell_word(name);
  if (options.python && options.modules.empty()) flags += " --python";
  for (const std::string& name : options.wrappers) flags += " --wrapper " + shell_word(name);
  if (!options.compile_backend.empty()) flags += " --backend " + options.compile_backend;
  for (const std::string& path : options.rule_files) flags += " --rules " + shell_word(path);
  if (options.timeout_seconds)
    flags += cat(" --timeout ", float_text(*options.timeout_seconds), "s");
  if (options.memory_mib) flags += cat(" --memory ", *options.memory_mib);
  return flags;
}

// Each back end that the user loaded operators into has to have it. With none, any one will do.
void require_device(const Catalog& catalog, const std::string& device, const LaneOptions& lanes) {
  const auto is_loaded = [](const auto& backend) { return !backend->loaded.empty(); };
  const bool any_loaded = std::ranges::any_of(catalog.backends(), is_loaded);
  std::optional<std::string> problem;
  for (const auto& backend : catalog.backends()) {
    if (any_loaded && !is_loaded(backend)) continue;
    const std::optional<std::string> own = device_error(*backend, device, lanes);
    if (!own && !any_loaded) return;
    if (!problem) problem = own;
  }
  if (problem) throw InputError(cat("cannot use the device ", quote(device), ": ", *problem));
}

}  // namespace

Checking::Checking(const Options& options)
    : budget{process_start(), options.seconds, options.cases},
      lanes(lane_options(options)),
      scope(scope_of(options)),
      catalog(catalog_for(options)),
      // A script that execs opfuzz leaves it the time of its own children, such as a build.
      inherited_cpu_seconds_(cpu_seconds_of(RUSAGE_CHILDREN)),
      options_(options),
      properties_(parse_properties(options.properties)),
      known_(known_findings(options)) {
  // Imports take seconds, and must leave a short run something.
  if (catalog.has_python() && options.seconds)
    budget.start = std::max(budget.start, Clock::now() - seconds(*options.seconds / 2));
  report.versions = catalog.versions();
  report.settings = {options.command == Options::Command::run ? "run" : "replay",
                     options.shards > 1 ? cat(options.shard + 1, "/", options.shards) : "",
                     options.devices,
                     {},
                     replay_flags(options)};
  for (const DType dtype : scope.dtypes) report.settings.dtypes.emplace_back(info(dtype).name);
  for (const std::string& device : options.devices) require_device(catalog, device, lanes);
}

Session& Checking::begin() {
  book_.emplace(options_.out, std::move(known_));
  terminal_.emplace(*book_, report.settings);
  book_->on_finding = [this](const Finding& finding) { terminal_->show_finding(finding); };
  catch_interrupts();
  return session_.emplace(Session{*book_, report, properties_, budget.deadline()});
}

ProgressCallback Checking::progress() {
  return [this](uint64_t cases, double share) { terminal_->show_progress(cases, share); };
}

ExitStatus Checking::end() {
  report.wall_seconds = seconds_since(start_);
  report.cpu_seconds =
      cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN) - inherited_cpu_seconds_;
  report.interrupted = was_interrupted();
  write_report(report, *book_);
  terminal_->show_summary(report);
  for (const std::string& error : report.errors) std::cerr << "opfuzz: " << error << '\n';
  return status();
}

ExitStatus Checking::status() const {
  const std::vector<const Finding*> findings = book_->findings();
  if (!report.errors.empty()) return kCannotRun;
  if (std::ranges::any_of(findings, &Finding::is_new)) return kNewFinding;
  const bool is_replay = options_.command != Options::Command::run;
  if (is_replay && (!report.unconfirmed_cases.empty() ||
                    (Clock::now() >= budget.deadline().soft && !report.skipped_cases.empty()))) {
    std::cerr << "opfuzz: some cases were not run, or failed and could not be confirmed\n";
    return kCannotRun;
  }
  return status_without_findings(report, options_.strict);
}

}  // namespace opfuzz
