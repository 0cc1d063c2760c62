// What a person sees: progress on stderr, and findings and the summary on stdout.
#pragma once

#include "fuzz/engine/lane.h"
#include "fuzz/report/duplicates.h"
#include "fuzz/report/words.h"

namespace opfuzz {

class Terminal {
 public:
  Terminal(const Book& book, Settings settings);

  // One line that is rewritten on a terminal, and a new line now and then in a log.
  void show_progress(uint64_t cases, double share);
  void show_finding(const Finding& finding);
  void show_summary(const Report& report);

 private:
  void erase_progress();
  std::string findings_so_far() const;

  const Book& book_;
  Settings settings_;
  Leads leads_;
  std::map<std::string, std::string> duplicates_;  // their leads, by their keys
  bool is_live_;
  bool has_progress_line_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_log_line_;
};

}  // namespace opfuzz
