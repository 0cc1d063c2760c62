// Coverage of code that was not built for it, by breakpoints that each fire once.
//
// Nothing is planted beforehand. A worker takes away the right to execute the libraries' code, and
// plants a page when the first fault shows that it runs. So it copies only the pages that it uses.
#pragma once

#include <string>
#include <vector>

#include "fuzz/coverage/analyzer.h"
#include "fuzz/coverage/fact_cache.h"
#include "fuzz/coverage/visits.h"

namespace opfuzz::coverage {

struct WatchedLibrary {
  Library library;
  bool is_own;
  bool counts_blocks;  // not if it has counters, and is watched only for its constants and words
};

// Empty if the library can take breakpoints.
std::string why_no_breakpoints(const Library& library);

class Breakpoints {
 public:
  explicit Breakpoints(const std::vector<WatchedLibrary>& libraries);

  // There is no way back, so this is for a process that ends with its slice.
  void start(VisitLog& log);

  // For the signal handlers, one thread at a time. Each gives whether it caused the signal, and
  // has then removed the cause.
  bool on_fault(const uint8_t* address);
  bool on_trap(uint8_t* address);

  std::optional<FunctionFacts> facts_of(const Visit& visit) const {
    return cache_.find(visit.function);
  }
  bool is_own(const Visit& visit) const;
  // Calls `visit(library, start)` for each function that a worker of any trace has entered.
  template <class Function>
  void for_each_entered(Function visit) const {
    for (const Region& region : regions_) {
      for (size_t i = 0; i < region.library.function_count(); ++i) {
        if (cache_.find(region.first_function + i))
          visit(region.library, region.library.function_start(i));
      }
    }
  }

 private:
  // Functions and pages are numbered through all libraries.
  struct Region : WatchedLibrary {
    Bytes pages;
    size_t first_function;
    size_t first_page;
  };

  static std::vector<Region> lay_out(const std::vector<WatchedLibrary>& libraries);
  size_t function_count() const;
  size_t page_count() const;
  const Region* region_of(const uint8_t* address) const;
  bool& is_planted(const Region& region, const uint8_t* address) const;
  Visit*& visit_of(size_t function) const;

  void plant_page(const Region& region, Bytes page);
  void plant_blocks(const Region& region, size_t function, const Visit& visit, Bytes within);
  void enter(const Region& region, size_t function);
  void reach(const Region& region, Visit& visit, size_t block);

  std::vector<Region> regions_;
  FactCache cache_;
  Analyzer analyzer_;
  // These are a worker's own, and stay untouched in the supervisor.
  VisitLog* log_ = nullptr;
  MappedArray<Visit*> visits_;  // a hash table, by function
  MappedArray<bool> planted_pages_;
  MappedArray<uint8_t> entry_bytes_;
};

}  // namespace opfuzz::coverage
