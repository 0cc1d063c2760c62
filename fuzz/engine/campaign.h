// Shares a budget among operators and cores.
#pragma once

#include "fuzz/engine/strand.h"
#include "ops/catalog.h"

namespace opfuzz {

struct Budget {
  Clock::time_point start = Clock::now();
  std::optional<double> seconds;  // of the whole run, from `start`
  std::optional<uint64_t> cases;  // for each operator

  Deadline deadline() const;
};

struct Campaign {
  const Catalog& catalog;
  std::vector<const Operator*> operators;
  std::vector<Scope> scopes;  // one for each device
  Budget budget;
  uint64_t seed;
  Steering steering;
  bool covers = true;  // where the budget allows it
  // Gets the functions that were entered. With it, ATen is covered whatever the budget.
  std::string entered_file;
};

// Called several times a second, with the cases so far and the share of the work that is done.
using ProgressCallback = std::function<void(uint64_t cases, double share)>;

inline bool is_over(const Session& session) {
  return was_interrupted() || Clock::now() >= session.deadline.soft;
}

void run_campaign(const Campaign& campaign, Session& session, const LaneOptions& lanes,
                  const ProgressCallback& progress);

// Why the device cannot be used, if it cannot. It is tried in a child process.
std::optional<std::string> device_error(Backend& backend, const std::string& device,
                                        const LaneOptions& lanes);

}  // namespace opfuzz
