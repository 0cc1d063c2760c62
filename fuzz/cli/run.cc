#include <iostream>
#include <random>
#include <set>

#include "fuzz/cli/checking.h"
#include "fuzz/cli/commands.h"
#include "fuzz/cli/summary.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr double kDefaultSeconds = 60;

// The shard of each family, so that one cause is found in one shard. Shards take equal runs of the
// families in the order of their hashes: none is empty for no reason, and a new operator moves only
// a family at the end of each.
std::map<std::string, uint64_t> share_out(const std::vector<const Operator*>& operators,
                                          uint64_t shards) {
  std::set<std::pair<uint64_t, std::string>> families;
  for (const Operator* op : operators) families.emplace(hash_text(op->family), op->family);
  std::map<std::string, uint64_t> shard_of;
  for (const auto& [hash, family] : families)
    shard_of.emplace(
        family, shard_of.size() * std::min<uint64_t>(shards, families.size()) / families.size());
  return shard_of;
}

Campaign plan_campaign(const Options& options, Checking& checking) {
  Campaign campaign{
      checking.catalog, {}, {}, checking.budget, options.seed.value_or(std::random_device()())};
  const auto is_on = [&](const char* part) {
    return std::ranges::count(options.disabled, part) == 0;
  };
  campaign.covers = is_on("coverage");
  campaign.entered_file = options.entered_file;
  campaign.steering = {is_on("rules"), is_on("learning"), is_on("guidance") && campaign.covers};
  for (const std::string& device :
       options.devices.empty() ? std::vector<std::string>{"cpu"} : options.devices) {
    campaign.scopes.push_back(checking.scope);
    campaign.scopes.back().device = device;
  }
  Selection selection = checking.catalog.select(options.operands);
  for (const Operator* op : selection.operators) {
    if (std::ranges::any_of(campaign.scopes,
                            [&](const Scope& scope) { return op->has_kernel(scope.device); })) {
      campaign.operators.push_back(op);
    } else {
      selection.left_out.push_back(
          {op->name, "it has no kernel for dense tensors on " +
                         join(campaign.scopes, " or ", std::mem_fn(&Scope::device))});
    }
  }
  const std::map<std::string, uint64_t> shard_of = share_out(campaign.operators, options.shards);
  std::erase_if(campaign.operators,
                [&](const Operator* op) { return shard_of.at(op->family) != options.shard; });
  for (const LeftOut& op : selection.left_out) {
    if (hash_text(base_name(op.name)) % options.shards == options.shard)
      checking.report.left_out.push_back(op);
  }
  if (campaign.operators.empty() && !shard_of.empty()) {
    throw InputError(cat("--shard ", options.shard + 1, "/", options.shards, " is empty: there ",
                         shard_of.size() == 1
                             ? "is only 1 operator family"
                             : cat("are only ", shard_of.size(), " operator families"),
                         " to share out"));
  }
  return campaign;
}

}  // namespace

ExitStatus run_command(const Options& options) {
  const Engine engine = find_engine(options.engine);
  Checking checking(options);
  if (!options.seconds && !options.cases) checking.budget.seconds = kDefaultSeconds;
  const Campaign campaign = plan_campaign(options, checking);
  checking.report.seed = campaign.seed;
  checking.report.engine = engine.name;
  std::optional<Corpus> corpus;
  if (options.corpus) {
    if (!fs::exists(*options.corpus)) make_folder(*options.corpus);
    corpus.emplace(*options.corpus, checking.report);
  }
  Session& session = checking.begin();
  session.engine = engine;
  session.corpus = corpus ? &*corpus : nullptr;
  std::cerr << "Fuzzing " << counted(campaign.operators.size(), "operator") << " with "
            << counted(checking.lanes.count, "worker") << ", seed " << campaign.seed << " ("
            << join(checking.report.versions, ", ",
                    [](const auto& v) { return cat(v.first, " ", v.second); })
            << ")\n\n";
  run_campaign(campaign, session, checking.lanes, checking.progress());
  return checking.end();
}

}  // namespace opfuzz
