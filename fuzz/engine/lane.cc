#include "fuzz/engine/lane.h"

#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <deque>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr int kPollMilliseconds = 10;
// A child that waits and uses no CPU is hung too, but on a busy machine it may only be starved.
constexpr double kWallSecondsPerCpuSecond = 4;
constexpr double kLeastWallSeconds = 10;
// What a child gets after Ctrl-C, to finish the case or the finding that it is on.
constexpr double kGraceSeconds = 1;
// An accelerator's runtime starts, and loads or compiles each kernel, inside whichever call needs
// it first. So a child that uses one gets this much more, once.
constexpr double kAcceleratorCalls = 4;
constexpr int64_t kAcceleratorBytes = int64_t{6} << 30;
// The first collapse costs as much as dozens of forks. Later ones mend what writes have split.
constexpr uint64_t kForksBeforeCollapse = 48;
constexpr uint64_t kForksPerCollapse = 512;

std::atomic<bool> interrupted = false;

[[noreturn]] void throw_system_error(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

class Unlocked {
 public:
  explicit Unlocked(std::mutex& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  std::mutex& lock_;
};

class ScratchFolder {
 public:
  ScratchFolder() {
    const char* root = std::getenv("TMPDIR");
    path_ = fs::absolute(cat(root != nullptr && *root != '\0' ? root : "/tmp", "/opfuzz-XXXXXX"));
    if (mkdtemp(path_.data()) == nullptr)
      throw_system_error("cannot create a scratch folder under TMPDIR");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool was_interrupted() { return interrupted; }

std::optional<Symptom> Ending::symptom() const {
  switch (kind) {
    case Kind::died: return Symptom::signal;
    case Kind::timed_out: return Symptom::hang;
    case Kind::out_of_memory: return Symptom::runaway;
    default: return std::nullopt;
  }
}

void Lane::set_message(std::string_view text) const {
  if (text.size() > pulse_->message.size())
    throw std::length_error("a worker's message is too long");
  pulse_->message_size = text.copy(pulse_->message.data(), text.size());
}

void Lane::finish() const {
  pulse_->finished = true;
  _exit(0);
}

void Lane::settle_in() const {
  const int null = open("/dev/null", O_RDWR);
  dup2(null, STDIN_FILENO);
  if (!options_.verbose) {
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
  }
  if (chdir(scratch_.c_str()) != 0) throw_system_error("cannot enter the scratch folder");
}

void Lane::run_child(int pipe, const std::function<void()>& work) const {
  try {
    settle_in();
    connect_to_peers(peers_->exchange(), [pipe](size_t peer) {
      const auto byte = static_cast<uint8_t>(peer);
      if (write(pipe, &byte, 1) != 1) throw_system_error("cannot ask for a peer");
    });
    work();
  } catch (const std::bad_alloc&) {
    std::abort();  // an operator has written over a size, which is its crash and not opfuzz's error
  } catch (const std::exception& error) {
    set_message(error.what());
    pulse_->failed = true;
  }
  finish();
}

bool Lane::attend(const Process& child, std::optional<int>& peer_status) {
  std::array<pollfd, kMostPeers + 1> pipes{};
  for (size_t peer = 0; peer < kMostPeers; ++peer) pipes[peer] = {peers_->pipe(peer), POLLIN, 0};
  pipes.back() = {child.pipe(), POLLIN, 0};
  if (poll(pipes.data(), pipes.size(), kPollMilliseconds) <= 0) return true;
  if (pipes.back().revents != 0) {
    uint8_t peer = 0;
    if (read(child.pipe(), &peer, 1) != 1) return false;
    const std::lock_guard turn(lock_);
    peers_->start(peer);
  }
  for (size_t peer = 0; peer < kMostPeers && !peer_status; ++peer) {
    if (pipes[peer].revents == 0) continue;
    const std::lock_guard turn(lock_);
    peer_status = peers_->bury(peer);
  }
  return !peer_status;
}

Ending::Kind Lane::wait_for(const Process& child, const Watch& watch,
                            std::optional<int>& peer_status) {
  const int64_t inherited = own_bytes_of(getpid());
  Clock::time_point kill_at = watch.kill_at;
  uint64_t beat = 0;
  double cpu_at_beat = peers_->cpu_seconds();
  double start_up_seconds = kAcceleratorCalls * watch.call_seconds;
  double overdrawn = 0;
  // Counted in polls, so that time which the whole run spends suspended is no hang.
  int polls_since_beat = 0;
  while (attend(child, peer_status)) {
    const Clock::time_point now = Clock::now();
    if (interrupted) kill_at = std::min(kill_at, now + seconds(kGraceSeconds));
    if (interrupted || now >= watch.stop_at) pulse_->stop = true;
    if (now >= kill_at) return Ending::Kind::out_of_time;
    const bool uses_accelerator = pulse_->uses_accelerator;
    const int64_t bytes = std::max(child.own_bytes(), peers_->own_bytes()) - inherited;
    if (bytes - (uses_accelerator ? kAcceleratorBytes : 0) > options_.limits.bytes)
      return Ending::Kind::out_of_memory;
    const double cpu = child.cpu_seconds() + peers_->cpu_seconds();
    if (const uint64_t latest = pulse_->beat; latest != beat) {
      beat = latest;
      cpu_at_beat = cpu;
      polls_since_beat = 0;
      start_up_seconds = std::max(start_up_seconds - std::exchange(overdrawn, 0), 0.0);
      continue;
    }
    overdrawn = std::max(cpu - cpu_at_beat - watch.call_seconds, 0.0);
    const double allowed =
        std::max(watch.call_seconds, pulse_->patience * options_.limits.seconds) +
        (uses_accelerator ? start_up_seconds : 0);
    if (cpu - cpu_at_beat > allowed ||
        ++polls_since_beat * kPollMilliseconds >
            1000 * std::max(kLeastWallSeconds, kWallSecondsPerCpuSecond * allowed))
      return Ending::Kind::timed_out;
  }
  return Ending::Kind::finished;
}

Ending Lane::run(const Watch& watch, const std::function<void()>& work) {
  pulse_->beat = 0;
  pulse_->stop = interrupted || Clock::now() >= watch.stop_at;
  pulse_->variant = 0;
  pulse_->patience = 0;
  pulse_->uses_accelerator = pulse_->finished = pulse_->failed = false;
  pulse_->message_size = 0;
  peers_ = watch.shares_peers ? &lasting_peers_ : &fresh_peers_;
  const double peers_before = peers_->cpu_seconds();
  if (++forks_ % kForksPerCollapse == kForksBeforeCollapse) make_forks_cheap();
  Process child([&](int pipe) { run_child(pipe, work); });

  Ending ending;
  std::optional<int> peer_status;
  Process::End end;
  {
    const Unlocked unlocked(lock_);
    ending.kind = wait_for(child, watch, peer_status);
    if (ending.kind != Ending::Kind::finished || peer_status) child.kill();
    end = child.wait();
    peers_->dismiss(watch.shares_peers && pulse_->finished);
  }
  ending.peer_seconds = peers_->cpu_seconds() - peers_before;
  ending.cpu_seconds = end.cpu_seconds + ending.peer_seconds;
  ending.peak_bytes = end.peak_bytes;
  const int status = peer_status.value_or(end.status);
  if (pulse_->finished) {
    ending.kind = pulse_->failed ? Ending::Kind::error : Ending::Kind::finished;
  } else if (WIFEXITED(status) && WEXITSTATUS(status) == kRefusedOnDeviceStatus &&
             pulse_->uses_accelerator) {
    ending.kind = Ending::Kind::refused_on_device;
  } else if (ending.kind == Ending::Kind::finished) {
    ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    // Only the kernel's out-of-memory killer, or a person, sends SIGKILL: it says nothing of the
    // case.
    ending.kind = ending.signal == SIGKILL ? Ending::Kind::out_of_memory : Ending::Kind::died;
  }
  return ending;
}

void Lane::pause() {
  const Unlocked unlocked(lock_);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void run_lanes(const LaneOptions& options, const std::function<void(Lane&)>& work,
               const std::function<void(uint64_t)>& tick) {
  const ScratchFolder scratch;
  std::mutex lock;
  std::condition_variable one_ended;
  std::deque<Lane> lanes;
  std::exception_ptr failure;
  int running = options.count;
  std::vector<std::jthread> threads;
  threads.reserve(options.count);
  std::unique_lock held(lock);
  for (int i = 0; i < options.count; ++i) {
    threads.emplace_back([&, &lane = lanes.emplace_back(options, scratch.path(), lock)] {
      const std::lock_guard turn(lock);
      try {
        work(lane);
      } catch (...) {
        if (!failure) failure = std::current_exception();
        interrupted = true;
      }
      lane.dismiss_peers();
      --running;
      one_ended.notify_one();
    });
  }
  while (!one_ended.wait_for(held, std::chrono::milliseconds(200), [&] { return running == 0; })) {
    uint64_t under_way = 0;
    for (const Lane& lane : lanes) under_way += lane.tally().tried();
    if (tick) tick(under_way);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace opfuzz
