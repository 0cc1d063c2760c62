// Whether each known finding's own case still fails. Only one that does hides failures like it.
#pragma once

#include "fuzz/engine/campaign.h"
#include "fuzz/engine/confirm.h"

namespace opfuzz {

class KnownCases {
 public:
  KnownCases(const Catalog& catalog, Session& session) : catalog_(catalog), session_(session) {}

  bool concerns(const KnownFinding& known, const std::string& family,
                const std::string& device) const;
  // Nothing, if it was written for an operator that is absent or has another schema.
  std::optional<Case> case_of(const KnownFinding& known) const;
  bool was_checked(const KnownFinding& known) const { return results_.contains(&known); }

  // What its case shows, if it still fails; else it is noted in the report. Only the first call
  // runs it, and other lanes wait for that one.
  const Finding* check(KnownFinding& known, Lane& lane);
  // A process costs more than most cases do. So those that `check` will be asked about can be run
  // ahead, many to a process, if they harm no memory. Each lane takes its part of them.
  void expect(KnownFinding& known);
  void check_expected(Lane& lane);
  // Puts one that still fails in the book.
  void list(const KnownFinding& known);

 private:
  struct Result {
    bool is_ready = false;
    bool is_listed = false;
    std::optional<Finding> finding;
  };

  std::optional<Claim> claim_of(const KnownFinding& known, const Case& input) const;
  void charge(const Operator& op, double seconds);
  std::optional<Finding> run(const KnownFinding& known, Lane& lane);

  const Catalog& catalog_;
  Session& session_;
  std::map<const KnownFinding*, Result> results_;
  std::vector<KnownFinding*> expected_;
};

}  // namespace opfuzz
