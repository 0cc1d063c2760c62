// Writes a report's files again, merges reports, and compares them.
#include <iostream>

#include "fuzz/cli/commands.h"
#include "fuzz/cli/status.h"
#include "fuzz/cli/summary.h"
#include "fuzz/report/duplicates.h"
#include "fuzz/report/merge.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

bool is_same_folder(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

// A run's own report.json stays as it is, with any fields that this release does not know.
bool is_in_place(const Options& options) {
  return options.operands.size() == 1 && !options.baseline &&
         (options.out.empty() ||
          is_same_folder(options.out, folder_of_report(options.operands[0])));
}

void refuse_to_overwrite(const Options& options, const fs::path& out) {
  std::vector<std::string> inputs = options.operands;
  if (options.baseline) inputs.push_back(*options.baseline);
  for (const std::string& input : inputs) {
    if (!is_same_folder(out, folder_of_report(input))) continue;
    throw InputError(one_line(cat("the report would replace that in ", input,
                                  ", which it is made from; name another folder with --out")));
  }
}

// Every report is read before `out` is touched.
Record combine(const Options& options, const fs::path& out) {
  refuse_to_overwrite(options, out);
  std::vector<RunFolder> sources;
  sources.reserve(options.operands.size());
  for (const std::string& path : options.operands)
    sources.push_back({folder_of_report(path), read_record(path)});
  for (const fs::path& folder : drop_repeats(sources))
    std::cerr << "opfuzz: the run in " << one_line(folder.string())
              << " is named twice, and counts once\n";
  Record record = merged(sources);
  if (options.baseline) compare_with(read_record(*options.baseline), record);
  mark_duplicates(record);
  copy_files(sources, out, record);
  return record;
}

ExitStatus status_of(const Record& record, bool strict) {
  const Report& report = record.report;
  for (const std::string& error : report.errors) std::cerr << "opfuzz: " << one_line(error) << '\n';
  if (!report.errors.empty()) return kCannotRun;
  if (record.has_new_finding()) return kNewFinding;
  if (report.settings.command != "run" &&
      (!report.unconfirmed_cases.empty() || report.skipped_cases.contains("the run ended first"))) {
    std::cerr << "opfuzz: some cases were not run, or failed and could not be confirmed\n";
    return kCannotRun;
  }
  return status_without_findings(report, strict);
}

}  // namespace

ExitStatus report_command(const Options& options) {
  const bool in_place = is_in_place(options);
  fs::path out = options.out.empty() ? "opfuzz-report" : options.out;
  if (in_place) out = folder_of_report(options.operands[0]);
  const Record record = in_place ? read_record(options.operands[0]) : combine(options, out);
  if (in_place) {
    write_renderings(record, out);
  } else {
    write_report(record, out);
  }
  std::cout << summary_of(record, out) << std::flush;
  return status_of(record, options.strict);
}

}  // namespace opfuzz
