// The commands that look after corpora and known findings.
#include <iostream>

#include "fuzz/cli/catalog_for.h"
#include "fuzz/cli/checking.h"
#include "fuzz/cli/commands.h"
#include "fuzz/cli/summary.h"
#include "fuzz/corpus/accept.h"
#include "fuzz/corpus/minimise.h"
#include "fuzz/corpus/store.h"

namespace opfuzz {
namespace {

constexpr double kSecondsPerLogLine = 10;

ExitStatus name_errors(const Report& report) {
  for (const std::string& error : report.errors) std::cerr << "opfuzz: " << error << '\n';
  return report.errors.empty() ? kNoNewFinding : kCannotRun;
}

void show_added(const corpus::Store::Counts& added, const std::string& out) {
  std::cout << "Added " << counted(added.cases, "case") << " and "
            << counted(added.rules, "learned rule") << " to " << one_line(out) << ", and left out "
            << counted(added.duplicates, "duplicate") << ".\n";
  if (added.unread > 0) {
    std::cout << "Kept " << counted(added.unread, "bad file") << " in "
              << one_line((fs::path(out) / "unread").string()) << ".\n";
  }
}

// A link that is kept must not lose the file that it leads to.
void remove_dropped(const corpus::Minimised& result, Report& report) {
  std::set<fs::path> linked;
  std::error_code error;
  for (const corpus::Entry& entry : result.kept) {
    if (fs::is_symlink(entry.path, error)) linked.insert(fs::canonical(entry.path, error));
  }
  for (const corpus::Entry& entry : result.dropped) {
    if (!linked.empty() && linked.contains(fs::canonical(entry.path, error))) continue;
    fs::remove(entry.path, error);
    if (error) report.errors.push_back(cat("cannot remove ", entry.name, ": ", error.message()));
  }
}

void refuse_unless_sound(const Options& options) {
  std::error_code ignored;
  if (options.in_place && (options.operands.size() != 1 || !fs::is_directory(options.operands[0])))
    throw InputError("--in-place takes one folder; for anything else, use --out");
  for (const std::string& path : options.operands) {
    if (!options.in_place && fs::equivalent(path, options.out, ignored))
      throw InputError(cat("--out is ", one_line(path), " itself; use --in-place"));
  }
}

}  // namespace

ExitStatus merge_command(const Options& options) {
  corpus::Walk walk(options.operands, options.out);
  const Catalog catalog = catalog_for(options);
  Report report;
  corpus::Store store(options.out, catalog, report);
  while (const std::optional<corpus::Entry> entry = walk.next()) store.add(*entry);
  const corpus::Store::Counts& added = store.added();
  show_added(added, options.out);
  return name_errors(report);
}

ExitStatus minimise_command(const Options& options) {
  corpus::Walk walk(options.operands, options.out);
  refuse_unless_sound(options);
  Checking checking(options);
  Report& report = checking.report;
  std::optional<corpus::Store> store;
  if (!options.in_place) store.emplace(options.out, checking.catalog, report);
  corpus::Decoder decoder(checking.catalog, checking.scope, checking.lanes);
  catch_interrupts();
  Clock::time_point last_line = Clock::now();
  const auto progress = [&](uint64_t done, uint64_t all) {
    if (seconds_since(last_line) < kSecondsPerLogLine) return;
    last_line = Clock::now();
    std::cerr << grouped(done) << " of " << counted(all, "operator") << '\n';
  };
  const corpus::Minimised result =
      corpus::minimise(std::move(walk), decoder, parse_properties(options.properties),
                       checking.lanes, report, progress);
  uint64_t kept = 0;
  for (const auto& [reason, count] : result.kept_for) kept += count;
  if (kept == 0) report.errors.emplace_back("there was no case to minimise");
  if (was_interrupted()) report.errors.emplace_back("interrupted: the other cases were all kept");
  if (store) {
    for (const corpus::Entry& entry : result.kept) store->add(entry);
  } else {
    remove_dropped(result, report);
  }
  std::cout << "Kept " << grouped(kept) << " of " << counted(kept + result.dropped.size(), "case")
            << ", and all " << counted(result.blocks, "block") << ":\n";
  for (const auto& [reason, count] : result.kept_for)
    std::cout << "  " << grouped(count) << ": " << reason << '\n';
  if (store) show_added(store->added(), options.out);
  return name_errors(report);
}

ExitStatus accept_command(const Options& options) {
  const std::vector<corpus::Accepted> accepted =
      corpus::accept({options.operands, options.from, options.known.at(0), options.reason,
                      options.shows_on, options.fault});
  for (const auto& [id, path, was_known, versions] : accepted) {
    std::cout << (was_known ? "Updated " : "Accepted ") << id << ": " << one_line(path.string())
              << (versions.empty() ? " (on no recorded version; see --shows-on)"
                                   : cat(" (", one_line(join(versions, ", ")), ")"))
              << '\n';
  }
  std::cout << "Give --known " << shell_word(options.known[0]) << " to run and replay.\n";
  return kNoNewFinding;
}

}  // namespace opfuzz
