#include "fuzz/coverage/breakpoints.h"

#include <cstring>
#include <unistd.h>
#include <utility>

#include "fuzz/coverage/signals.h"

// Null where no library has brought OpenMP in.
extern "C" [[gnu::weak]] int omp_in_parallel();

namespace opfuzz::coverage {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr int kNotYetPlanted = PROT_READ | PROT_WRITE;
constexpr int kPlanted = PROT_READ | PROT_WRITE | PROT_EXEC;

Bytes whole_pages(Bytes bytes) {
  const size_t before = reinterpret_cast<uintptr_t>(bytes.data()) % kPageBytes;
  return {bytes.data() - before,
          (before + bytes.size() + kPageBytes - 1) / kPageBytes * kPageBytes};
}

bool protect(Bytes pages, int rights) { return mprotect(pages.data(), pages.size(), rights) == 0; }

bool holds(Bytes bytes, const uint8_t* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bytes.data()) <
         bytes.size();
}

// The idle threads of a framework's pool run whenever they are scheduled, so what they reach would
// be credited to another case in each run.
bool is_background_thread() {
  return gettid() != getpid() && (omp_in_parallel == nullptr || omp_in_parallel() == 0);
}

// Other threads may be running this code.
void patch(uint8_t* address, uint8_t byte) {
  std::atomic_ref(*address).store(byte, std::memory_order_release);
}

}  // namespace

std::string why_no_breakpoints(const Library& library) {
  if (!kHasBreakpoints) return "breakpoints need an x86-64 processor";
  if (library.function_count() == 0) return "it has no unwind table to find its functions by";
  const Bytes page = whole_pages(library.text()).first(kPageBytes);
  if (!protect(page, kPlanted))
    return std::string("the system refuses to make its code writable: ") + std::strerror(errno);
  protect(page, PROT_READ | PROT_EXEC);
  return {};
}

Breakpoints::Breakpoints(const std::vector<WatchedLibrary>& libraries)
    : regions_(lay_out(libraries)),
      cache_(function_count(), page_count() * kPageBytes),
      visits_(2 * VisitLog::kMostVisits),
      planted_pages_(page_count()),
      entry_bytes_(function_count()) {}

std::vector<Breakpoints::Region> Breakpoints::lay_out(
    const std::vector<WatchedLibrary>& libraries) {
  std::vector<Region> regions;
  size_t functions = 0;
  size_t pages = 0;
  for (const WatchedLibrary& watched : libraries) {
    regions.push_back({watched, whole_pages(watched.library.text()), functions, pages});
    functions += watched.library.function_count();
    pages += regions.back().pages.size() / kPageBytes;
  }
  return regions;
}

size_t Breakpoints::function_count() const {
  return regions_.back().first_function + regions_.back().library.function_count();
}

size_t Breakpoints::page_count() const {
  return regions_.back().first_page + regions_.back().pages.size() / kPageBytes;
}

bool Breakpoints::is_own(const Visit& visit) const {
  return std::prev(std::ranges::upper_bound(regions_, visit.function, {}, &Region::first_function))
      ->is_own;
}

const Breakpoints::Region* Breakpoints::region_of(const uint8_t* address) const {
  for (const Region& region : regions_) {
    if (holds(region.pages, address)) return &region;
  }
  return nullptr;
}

bool& Breakpoints::is_planted(const Region& region, const uint8_t* address) const {
  return planted_pages_[region.first_page + (address - region.pages.data()) / kPageBytes];
}

// Neighbours get neighbouring slots, since the functions of a page are looked up together.
Visit*& Breakpoints::visit_of(size_t function) const {
  constexpr size_t kStep = 4099;
  size_t slot = function % visits_.size();
  while (visits_[slot] != nullptr && visits_[slot]->function != function)
    slot = (slot + kStep) % visits_.size();
  return visits_[slot];
}

void Breakpoints::start(VisitLog& log) {
  log_ = &log;
  log.for_each([&](Visit& visit) { visit_of(visit.function) = &visit; });
  route_signals_to(*this);
  for (const Region& region : regions_) {
    if (!protect(region.pages, kNotYetPlanted))
      throw std::system_error(errno, std::generic_category(), "cannot plant breakpoints");
  }
}

void Breakpoints::plant_blocks(const Region& region, size_t function, const Visit& visit,
                               Bytes within) {
  uint8_t* start = region.library.function_start(function);
  const std::span<const Block> blocks = facts_of(visit).value_or(FunctionFacts()).blocks;
  for (size_t block = 1; block < blocks.size(); ++block) {
    uint8_t* address = start + blocks[block].offset;
    if (!visit.has_reached(block) && holds(within, address) && is_planted(region, address))
      patch(address, kBreakpoint);
  }
}

void Breakpoints::plant_page(const Region& region, Bytes page) {
  const Library& library = region.library;
  const size_t last = library.function_before(&page.back()).value_or(SIZE_MAX);
  for (size_t function = library.function_before(page.data()).value_or(0); function < last + 1;
       ++function) {
    uint8_t* start = library.function_start(function);
    if (const Visit* visit = visit_of(region.first_function + function)) {
      plant_blocks(region, function, *visit, page);
    } else if (holds(page, start) &&
               (function == last || library.function_start(function + 1) != start)) {
      // Writing first saves the fault that would map the page for reading.
      entry_bytes_[region.first_function + function] =
          std::atomic_ref(*start).exchange(kBreakpoint);
    }
  }
}

bool Breakpoints::on_fault(const uint8_t* address) {
  const Region* region = region_of(address);
  if (region == nullptr) return false;
  const Bytes page =
      region->pages.subspan((address - region->pages.data()) / kPageBytes * kPageBytes, kPageBytes);
  if (!std::exchange(is_planted(*region, address), true)) plant_page(*region, page);
  // A process may have only so many mappings. Past that, the rest of the library goes unwatched.
  return protect(page, kPlanted) || protect(region->pages, kPlanted);
}

void Breakpoints::reach(const Region& region, Visit& visit, size_t block) {
  if (visit.has_reached(block)) return;
  visit.reach(block);
  if (region.counts_blocks) ++log_->blocks;
}

void Breakpoints::enter(const Region& region, size_t function) {
  if (!region.is_own && is_background_thread()) return;
  const size_t number = region.first_function + function;
  if (!cache_.find(number)) {
    cache_.add(number,
               analyzer_.analyze(region.library, function, entry_bytes_[number], region.is_own));
  }
  const std::optional<FunctionFacts> facts = cache_.find(number);
  Visit* visit = facts ? log_->add(number, facts->blocks.size()) : nullptr;
  if (visit == nullptr) return;
  visit_of(number) = visit;
  reach(region, *visit, 0);
  plant_blocks(region, function, *visit, region.pages);
}

// Several threads can hit one breakpoint, so it may be gone by now. What tells it from the
// library's own int3 is the byte that belongs there.
bool Breakpoints::on_trap(uint8_t* address) {
  const Region* region = region_of(address);
  if (region == nullptr || !is_planted(*region, address)) return false;
  const std::optional<size_t> function = region->library.function_before(address);
  if (!function) return false;
  const size_t number = region->first_function + *function;
  const size_t offset = address - region->library.function_start(*function);
  Visit* visit = visit_of(number);
  if (visit == nullptr) {
    if (offset != 0 || entry_bytes_[number] == kBreakpoint) return false;
    // The entry opens last, so that no thread gets past it before its blocks are planted.
    if (*address == kBreakpoint) enter(*region, *function);
    patch(address, entry_bytes_[number]);
    return true;
  }
  const std::optional<FunctionFacts> facts = facts_of(*visit);
  const uint16_t block = facts ? facts->block_at(offset) : kNoBlock;
  if (block == kNoBlock) return false;
  reach(*region, *visit, block);
  patch(address, facts->blocks[block].first_byte);
  return true;
}

}  // namespace opfuzz::coverage
