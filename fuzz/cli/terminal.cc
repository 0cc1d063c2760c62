#include "fuzz/cli/terminal.h"

#include <iostream>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fuzz/cli/summary.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr double kSecondsPerLogLine = 10;
constexpr size_t kDtypesColumn = 76;

bool is_live_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string indented(const std::string& text) {
  std::string result = "    ";
  for (const char c : text) result += c == '\n' ? "\n    " : one_line({&c, 1});
  return result + "\n";
}

std::string dtype_words(const std::vector<DType>& dtypes) {
  if (dtypes.size() == kDTypes.size()) return "all dtypes";
  return join(dtypes, " ", [](DType dtype) { return info(dtype).name; });
}

}  // namespace

Terminal::Terminal(const Book& book, Settings settings)
    : book_(book),
      settings_(std::move(settings)),
      is_live_(is_live_terminal()),
      next_log_line_(start_ + seconds(kSecondsPerLogLine)) {}

void Terminal::erase_progress() {
  if (has_progress_line_) std::cerr << "\r\x1b[K" << std::flush;
  has_progress_line_ = false;
}

std::string Terminal::findings_so_far() const {
  Record record;
  for (const Finding* finding : book_.findings()) {
    const auto lead = duplicates_.find(finding->key.text());
    record.findings.push_back({.advice = finding->advice,
                               .known = finding->known,
                               .duplicate_of = lead != duplicates_.end() ? lead->second : ""});
  }
  return findings_words(record);
}

void Terminal::show_progress(uint64_t cases, double share) {
  if (!is_live_ && Clock::now() < next_log_line_) return;
  next_log_line_ = Clock::now() + seconds(kSecondsPerLogLine);
  const double elapsed = seconds_since(start_);
  const std::string line =
      cat(static_cast<int>(elapsed), " s  ", static_cast<int>(std::min(share, 1.0) * 100), "%  ",
          grouped(cases), " cases  ",
          grouped(static_cast<uint64_t>(static_cast<double>(cases) / elapsed)), "/s  ",
          findings_so_far());
  if (!is_live_) {
    std::cerr << line << '\n';
    return;
  }
  std::cerr << '\r' << line.substr(0, terminal_width() - 1) << "\x1b[K" << std::flush;
  has_progress_line_ = true;
}

void Terminal::show_finding(const Finding& finding) {
  const std::string lead = settings_.command == "run" ? leads_.add(entry_of(finding, book_)) : "";
  if (!lead.empty()) {
    duplicates_[finding.key.text()] = lead;
    return;
  }
  erase_progress();
  std::string heading = finding.title + (finding.known    ? "  [known]"
                                         : finding.advice ? "  [advice]"
                                                          : "");
  if (!finding.dtypes.empty())
    heading += std::string(std::max<ptrdiff_t>(kDtypesColumn - std::ssize(heading), 4), ' ') +
               dtype_words(finding.dtypes);
  std::cout << heading << "\n\n" << indented(finding.repro.snippet) << '\n';
  if (!finding.detail.empty()) std::cout << indented(finding.detail) << '\n';
  if (!finding.fully_shrunk) std::cout << indented("this case could not be fully shrunk") << '\n';
  std::cout << indented(cat("replay: opfuzz replay ",
                            shell_word(book_.out() / Book::folder_of(finding)),
                            settings_.replay_flags))
            << '\n'
            << std::flush;
}

void Terminal::show_summary(const Report& report) {
  erase_progress();
  std::cout << summary_of(record_of(report, book_), book_.out()) << std::flush;
}

}  // namespace opfuzz
