// Runs work in throw-away child processes, on several cores, and says how each one ended.
//
// Each lane is a thread of the supervisor, but only one runs at a time: a lane gives up the common
// lock only while it waits for its child. So lanes share state freely, and a fork never copies a
// lock that another thread holds.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "fuzz/engine/peers.h"
#include "fuzz/engine/tally.h"
#include "ops/device.h"

namespace opfuzz {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNever = Clock::time_point::max();

inline Clock::duration seconds(double count) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(count));
}
inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// From here on, SIGINT and SIGTERM only set the flag below. A second one ends the process.
void catch_interrupts();
bool was_interrupted();

// What a child tells its supervisor as it goes.
struct Pulse {
  std::atomic<uint64_t> beat;  // moves with every call
  std::atomic<bool> stop;      // the supervisor asks the child to finish soon
  uint16_t variant;            // of the latest call
  std::atomic<bool> uses_accelerator;
  // How many times the limit on a call the latest one may take, whatever the watch says.
  std::atomic<uint8_t> patience;
  bool finished;
  bool failed;  // the message is that of an error in opfuzz itself
  size_t message_size;
  std::array<char, size_t{64} << 20> message;
};

struct Watch {
  double call_seconds;  // of CPU time between two beats
  Clock::time_point stop_at = kNever;
  Clock::time_point kill_at = kNever;
  bool shares_peers = false;  // with the lane's other children that say so
};

struct Ending {
  enum class Kind : uint8_t {
    finished,
    died,
    timed_out,
    out_of_memory,
    out_of_time,
    refused_on_device,  // its latest call was, which is no fault
    error,
  };
  Kind kind = Kind::finished;
  int signal = 0;  // 0 for a child that died by calling exit
  double cpu_seconds = 0;
  double peer_seconds = 0;  // the part of those that its peers took
  int64_t peak_bytes = 0;   // resident, libraries included

  // What the operator did wrong, if it is why the child ended.
  std::optional<Symptom> symptom() const;
};

struct LaneOptions {
  int count = 1;
  Limits limits;
  bool verbose = false;  // children keep their stdout and stderr
};

class Lane {
 public:
  Lane(const LaneOptions& options, std::string scratch, std::mutex& lock)
      : options_(options),
        scratch_(std::move(scratch)),
        lock_(lock),
        lasting_peers_([this] { settle_in(); }),
        fresh_peers_([this] { settle_in(); }) {}

  // Forks, runs `work` in the child, and waits for it.
  Ending run(const Watch& watch, const std::function<void()>& work);
  // Lets the other lanes run for a moment.
  void pause();
  void dismiss_peers() { lasting_peers_.dismiss(false); }

  std::string_view message() const {
    return {pulse_->message.data(), std::min(pulse_->message_size, pulse_->message.size())};
  }
  uint16_t last_variant() const { return pulse_->variant; }
  Tally& tally() const { return *tally_; }
  const Limits& limits() const { return options_.limits; }

  // For the child.
  void beat() const {
    pulse_->beat.store(pulse_->beat.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  void announce(const Call& call) const {
    pulse_->variant = static_cast<uint16_t>(call.variant->index);
    if (is_accelerator(call.input->device)) pulse_->uses_accelerator = true;
    pulse_->patience.store(patience_for(call), std::memory_order_relaxed);
    beat();
  }
  bool should_stop() const { return pulse_->stop.load(std::memory_order_relaxed); }
  void set_message(std::string_view text) const;
  [[noreturn]] void finish() const;

 private:
  // Python may import a module, or compile a kernel, inside whichever call needs it first.
  static uint8_t patience_for(const Call& call) {
    constexpr uint8_t kCallsPerCompilation = 24;
    const Guise* guise = call.input->guise;
    if (guise != nullptr && guise->compiles()) return kCallsPerCompilation;
    return guise != nullptr || call.variant->may_run_python ? 1 : 0;
  }
  void settle_in() const;
  [[noreturn]] void run_child(int pipe, const std::function<void()>& work) const;
  // Gives false once the child has ended, or a peer with `peer_status`.
  bool attend(const Process& child, std::optional<int>& peer_status);
  Ending::Kind wait_for(const Process& child, const Watch& watch, std::optional<int>& peer_status);

  LaneOptions options_;
  std::string scratch_;
  std::mutex& lock_;
  Shared<Pulse> pulse_;
  Shared<Tally> tally_;
  Peers lasting_peers_;  // they sleep while a child that shares none runs
  Peers fresh_peers_;
  Peers* peers_ = &fresh_peers_;  // the present child's
  uint64_t forks_ = 0;
};

// Calls `work` on each lane, and `tick` several times a second until they have all returned. If one
// throws, the others are interrupted and the exception is thrown again here.
void run_lanes(const LaneOptions& options, const std::function<void(Lane&)>& work,
               const std::function<void(uint64_t cases_under_way)>& tick = {});

}  // namespace opfuzz
