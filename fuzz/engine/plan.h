// Which strands a campaign has, and what steers each of them.
#pragma once

#include "fuzz/engine/campaign.h"

namespace opfuzz {

// Of the loaded libraries, and perhaps of the framework that they build on.
Coverage coverage_of(const Catalog& catalog, bool with_framework);

// It owns the memory that the strands share with their workers.
class StrandFactory {
 public:
  StrandFactory(const Campaign& campaign, int lanes, Session& session);

  // Call it once.
  std::vector<Strand> make_strands();
  const Coverage& coverage() const { return coverage_; }

 private:
  struct StrandPlan {
    const Operator* op;
    const Scope* scope;
    uint64_t seed;
    uint64_t quota;
  };

  static std::vector<StrandPlan> plan_strands(const Campaign& campaign, int lanes);
  size_t bytes_needed() const;
  std::span<std::byte> take(size_t bytes);

  const Campaign& campaign_;
  std::vector<StrandPlan> plans_;
  Coverage coverage_;
  SharedMemory memory_;  // one mapping for all, since every fork copies the list of mappings
  std::span<std::byte> unused_;
  Schooling schooling_;
  bool covers_framework_;
};

}  // namespace opfuzz
