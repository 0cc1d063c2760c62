#include "fuzz/engine/lane.h"

#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <deque>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include "generators/text.h"

namespace opfuzz {
namespace {

constexpr int kPollMilliseconds = 10;
// A child that waits and uses no CPU is hung too, but on a busy machine it may only be starved.
constexpr double kWallSecondsPerCpuSecond = 4;
constexpr double kLeastWallSeconds = 10;
// What a child gets after Ctrl-C, to finish the case or the finding that it is on.
constexpr double kGraceSeconds = 1;

std::atomic<bool> interrupted = false;

[[noreturn]] void throw_system_error(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

// Resident memory that no file backs. It uses no stream, since it runs while another lane may fork.
int64_t own_bytes_of(pid_t process) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/statm", process);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  text = {};
  const ssize_t length = read(file, text.data(), text.size() - 1);
  close(file);
  char* next = text.data();
  std::array<int64_t, 3> pages{};  // in all, resident, and resident from files
  for (int64_t& count : pages) count = length > 0 ? std::strtoll(next, &next, 10) : 0;
  return (pages[1] - pages[2]) * sysconf(_SC_PAGESIZE);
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

double cpu_seconds_in(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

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

void Lane::run_child(pid_t parent, const std::function<void()>& work) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // No core dumps: a crash is routine here, and a dump takes seconds.
  prctl(PR_SET_DUMPABLE, 0);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  const int null = open("/dev/null", O_RDWR);
  dup2(null, STDIN_FILENO);
  if (!options_.verbose) {
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
  }
  try {
    if (chdir(scratch_.c_str()) != 0) throw_system_error("cannot enter the scratch folder");
    work();
  } catch (const std::bad_alloc&) {
    std::abort();  // an operator has written over a size, which is its crash and not opfuzz's error
  } catch (const std::exception& error) {
    set_message(error.what());
    pulse_->failed = true;
  }
  finish();
}

Ending::Kind Lane::wait_for(pid_t child, int pipe, const Watch& watch) const {
  const int64_t inherited = own_bytes_of(getpid());
  const double wall_limit =
      std::max(kLeastWallSeconds, kWallSecondsPerCpuSecond * watch.call_seconds);
  Clock::time_point kill_at = watch.kill_at;
  uint64_t beat = 0;
  double cpu_at_beat = 0;
  // Counted in polls, so that time which the whole run spends suspended is no hang.
  int polls_since_beat = 0;
  for (pollfd end{pipe, POLLIN, 0}; poll(&end, 1, kPollMilliseconds) <= 0;) {
    const Clock::time_point now = Clock::now();
    if (interrupted) kill_at = std::min(kill_at, now + seconds(kGraceSeconds));
    if (interrupted || now >= watch.stop_at) pulse_->stop = true;
    if (now >= kill_at) return Ending::Kind::out_of_time;
    if (own_bytes_of(child) - inherited > options_.limits.bytes) return Ending::Kind::out_of_memory;
    const double cpu = cpu_seconds_of(child);
    if (const uint64_t latest = pulse_->beat; latest != beat) {
      beat = latest;
      cpu_at_beat = cpu;
      polls_since_beat = 0;
    } else if (cpu - cpu_at_beat > watch.call_seconds ||
               ++polls_since_beat * kPollMilliseconds > wall_limit * 1000) {
      return Ending::Kind::timed_out;
    }
  }
  return Ending::Kind::finished;
}

Ending Lane::run(const Watch& watch, const std::function<void()>& work) {
  pulse_->beat = 0;
  pulse_->stop = interrupted || Clock::now() >= watch.stop_at;
  pulse_->variant = 0;
  pulse_->finished = pulse_->failed = false;
  pulse_->message_size = 0;
  // Only the child holds the pipe open, so its end wakes the poll at once.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot create a pipe");
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) run_child(parent, work);
  close(ends[1]);
  if (child < 0) {
    close(ends[0]);
    throw_system_error("cannot start a worker");
  }

  Ending ending;
  int status = 0;
  rusage usage{};
  {
    const Unlocked unlocked(lock_);
    ending.kind = wait_for(child, ends[0], watch);
    if (ending.kind != Ending::Kind::finished) kill(child, SIGKILL);
    while (wait4(child, &status, 0, &usage) < 0 && errno == EINTR) {
    }
  }
  close(ends[0]);
  ending.cpu_seconds = cpu_seconds_in(usage);
  ending.peak_bytes = int64_t{usage.ru_maxrss} << 10;
  if (pulse_->finished) {
    ending.kind = pulse_->failed ? Ending::Kind::error : Ending::Kind::finished;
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
