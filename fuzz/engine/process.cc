#include "fuzz/engine/process.h"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fcntl.h>
#include <fstream>
#include <malloc.h>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace opfuzz {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

// A crash is routine here, and a dump takes seconds. A limit of 1 also stops one into a pipe, and
// leaves the process open to a debugger or a device's sanitizer.
void forbid_core_dumps() {
  const rlimit one_byte{1, 1};
  if (setrlimit(RLIMIT_CORE, &one_byte) != 0) prctl(PR_SET_DUMPABLE, 0);
}

// LLVM's OpenMP registers each process in a file, which it removes only on an orderly exit.
void remove_openmp_file(pid_t process) {
  std::array<char, 64> path{};
  for (const char* folder : {"/dev/shm", "/tmp"}) {
    std::snprintf(path.data(), path.size(), "%s/__KMP_REGISTERED_LIB_%d_%u", folder, process,
                  getuid());
    unlink(path.data());
  }
}

}  // namespace

void make_forks_cheap() {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, of Linux 6.1
  constexpr uintptr_t kHugePage = uintptr_t{2} << 20;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (!line.ends_with("[heap]")) continue;
    char* dash = nullptr;
    const uintptr_t start = (std::strtoull(line.c_str(), &dash, 16) + kHugePage - 1) & -kHugePage;
    const uintptr_t end = std::strtoull(dash + 1, nullptr, 16) & -kHugePage;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (start < end) madvise(reinterpret_cast<void*>(start), end - start, kCollapse);
  }
}

void keep_freed_memory() {
  constexpr int kBytesKept = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kBytesKept);
  mallopt(M_TRIM_THRESHOLD, 4 * kBytesKept);
}

double own_cpu_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

double cpu_seconds_in(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

// It uses no stream, since it runs while another lane may fork.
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

Process::Process(const std::function<void(int)>& life) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot create a pipe");
  std::fflush(nullptr);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    forbid_core_dumps();
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
    try {
      life(ends[1]);
    } catch (...) {  // NOLINT(bugprone-empty-catch): it must not unwind into the supervisor's code
    }
    std::abort();
  }
  const int error = errno;
  close(ends[1]);
  pipe_ = ends[0];
  if (id_ > 0) return;
  close(pipe_);
  throw std::system_error(error, std::generic_category(), "cannot start a worker");
}

Process::~Process() {
  if (id_ > 0) {
    kill();
    wait();
  }
  close(pipe_);
}

double Process::cpu_seconds() const {
  clockid_t clock{};
  return clock_getcpuclockid(id_, &clock) == 0 ? seconds_on(clock) : 0;
}

void Process::kill() const {
  if (id_ > 0) ::kill(id_, SIGKILL);
}

Process::End Process::wait() {
  int status = 0;
  rusage usage{};
  const pid_t id = std::exchange(id_, 0);
  while (wait4(id, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  remove_openmp_file(id);
  return {status, cpu_seconds_in(usage), int64_t{usage.ru_maxrss} << 10};
}

}  // namespace opfuzz
