// A forked child of the supervisor, and what it uses.
#pragma once

#include <cstdint>
#include <functional>
#include <sys/resource.h>
#include <sys/types.h>

namespace opfuzz {

double own_cpu_seconds();
double cpu_seconds_in(const rusage& usage);
// Resident memory that no file backs.
int64_t own_bytes_of(pid_t process);
// Moves the heap to huge pages, where the system can. Most of what a fork and an exit cost goes to
// its page table.
void make_forks_cheap();

// For a child that runs many cases: memory that is given back after one large case would have to be
// faulted in again for the next.
void keep_freed_memory();

class Process {
 public:
  struct End {
    int status = 0;  // as `wait` gives it
    double cpu_seconds = 0;
    int64_t peak_bytes = 0;
  };

  // The child runs `life`, which must not return, and dies with the thread that forked it. `life`
  // is given the other end of `pipe`.
  explicit Process(const std::function<void(int pipe)>& life);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Only the child holds it open, so it reads as ended once the child has.
  int pipe() const { return pipe_; }
  double cpu_seconds() const;
  int64_t own_bytes() const { return own_bytes_of(id_); }

  void kill() const;
  // Call it once.
  End wait();

 private:
  pid_t id_ = 0;
  int pipe_ = -1;
};

}  // namespace opfuzz
