#include "fuzz/coverage/coverage.h"

#include <sstream>
#include <stdexcept>
#include <utility>

#include "fuzz/coverage/breakpoints.h"
#include "fuzz/coverage/counters.h"
#include "fuzz/coverage/hints.h"
#include "fuzz/coverage/words.h"

namespace opfuzz {
namespace {

using coverage::Bytes;
using coverage::Library;
using coverage::VisitLog;

constexpr size_t kMostWords = 64;
constexpr size_t kPageBytes = 4096;

// A trace's memory is the log, and then the bits of the counters.
VisitLog& log_in(std::span<std::byte> memory) {
  return *reinterpret_cast<VisitLog*>(memory.data());
}

Bytes counter_bits_in(std::span<std::byte> memory) {
  return {reinterpret_cast<uint8_t*>(memory.data()) + sizeof(VisitLog),
          memory.size() - sizeof(VisitLog)};
}

}  // namespace

struct Coverage::Parts {
  std::vector<LibraryCoverage> reports;
  std::vector<Library> seen;
  std::vector<coverage::WatchedLibrary> watched;
  std::vector<std::string> constant_words;
  coverage::Counters counters;
  std::optional<coverage::Breakpoints> breakpoints;

  void add(const std::string& path, bool is_own);
};

void Coverage::Parts::add(const std::string& path, bool is_own) {
  const std::optional<Library> library = Library::find(path);
  if (!library) return reports.push_back({path, CoverageMethod::none, "it is not loaded"});
  if (std::ranges::find(seen, *library) != seen.end()) return;
  seen.push_back(*library);
  const bool has_counters = counters.add(*library);
  const std::string obstacle = coverage::why_no_breakpoints(*library);
  if (obstacle.empty()) watched.push_back({*library, is_own, !has_counters});
  if (has_counters) {
    reports.push_back({path, CoverageMethod::sanitizer});
  } else {
    reports.push_back(
        {path, obstacle.empty() ? CoverageMethod::breakpoints : CoverageMethod::none, obstacle});
  }
  if (is_own)
    std::ranges::move(coverage::constant_words(*library, kMostWords),
                      std::back_inserter(constant_words));
}

Coverage::Coverage(const std::vector<std::string>& own, const std::vector<std::string>& framework)
    : parts_(std::make_unique<Parts>()) {
  for (const std::string& path : own) parts_->add(path, true);
  for (const std::string& path : framework) parts_->add(path, false);
  if (!parts_->watched.empty()) parts_->breakpoints.emplace(parts_->watched);
}

Coverage::~Coverage() = default;

std::span<const LibraryCoverage> Coverage::libraries() const { return parts_->reports; }

bool Coverage::covers_anything() const { return parts_->breakpoints || !parts_->counters.empty(); }

std::string Coverage::entered_functions() const {
  if (!parts_->breakpoints) return {};
  std::ostringstream lines;
  parts_->breakpoints->for_each_entered([&](const Library& library, const uint8_t* start) {
    lines << std::hex << library.file_address(start) << ' ' << library.path() << '\n';
  });
  return lines.str();
}

size_t Trace::bytes_needed(const Coverage& coverage) {
  const size_t bytes = sizeof(VisitLog) + coverage.parts_->counters.trace_bytes();
  return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
}

Trace::Trace(const Coverage& coverage, std::span<std::byte> memory)
    : parts_(coverage.parts_.get()), memory_(memory) {
  if (memory.size() < bytes_needed(coverage)) throw std::logic_error("a trace needs more memory");
}

void Trace::resume() {
  taken_ = blocks();
  parts_->counters.start(counter_bits_in(memory_));
  if (parts_->breakpoints) parts_->breakpoints->start(log_in(memory_));
}

uint64_t Trace::take_new_blocks() {
  VisitLog& log = log_in(memory_);
  if (!parts_->counters.empty()) log.blocks += parts_->counters.take_new(counter_bits_in(memory_));
  const uint64_t reached = log.blocks;
  if (reached != taken_) ++log.round;
  return reached - std::exchange(taken_, reached);
}

uint64_t Trace::blocks() const { return log_in(memory_).blocks; }

bool Trace::is_full() const {
  const VisitLog& log = log_in(memory_);
  return log.visit_count >= VisitLog::kMostVisits ||
         log.used + coverage::Visit::words_for(UINT16_MAX) > VisitLog::kWords;
}

Constants Trace::constants() const {
  return parts_->breakpoints ? open_constants(*parts_->breakpoints, log_in(memory_)) : Constants();
}

std::vector<std::string> Trace::words() const {
  std::vector<std::string> words;
  if (parts_->breakpoints) words = used_words(*parts_->breakpoints, log_in(memory_));
  for (const std::string& word : parts_->constant_words) {
    if (std::ranges::find(words, word) == words.end()) words.push_back(word);
  }
  words.resize(std::min(words.size(), kMostWords));
  return words;
}

}  // namespace opfuzz
