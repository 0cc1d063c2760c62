// Lists the findings that one fix would probably cure under one of them. Nothing is dropped: a
// duplicate keeps its id, its case and its repro.
#pragma once

#include "fuzz/report/record.h"

namespace opfuzz {

// The findings so far that are no duplicates.
class Leads {
 public:
  // Gives the id of the lead that `entry` repeats. If there is none, it becomes one.
  std::string add(const Entry& entry);

 private:
  std::map<std::string, std::string> ids_;  // by each sign of their causes
};

// Sets every finding's `duplicate_of`. A replay answers for each of its cases, so it has none.
void mark_duplicates(Record& record);

}  // namespace opfuzz
