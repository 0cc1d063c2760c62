#include "fuzz/coverage/signals.h"

#include <csignal>
#include <sched.h>
#include <stdexcept>
#include <ucontext.h>

#include "fuzz/coverage/breakpoints.h"

namespace opfuzz::coverage {
namespace {

// A signal handler takes no context.
struct Routing {
  Breakpoints* breakpoints;
  std::atomic_flag is_busy;
  struct sigaction usual_fault;
  struct sigaction usual_trap;
} routing;

class Turn {
 public:
  Turn() {
    while (routing.is_busy.test_and_set(std::memory_order_acquire)) sched_yield();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    routing.is_busy.clear(std::memory_order_release);
    errno = errno_;
  }

 private:
  int errno_ = errno;
};

void handle_fault(int signal, siginfo_t* info, void* /*context*/) {
  const Turn turn;
  if (info->si_code == SEGV_ACCERR &&
      routing.breakpoints->on_fault(static_cast<uint8_t*>(info->si_addr)))
    return;
  sigaction(signal, &routing.usual_fault, nullptr);
  // A real fault comes again by itself, with its address for a sanitizer to report.
  if (info->si_code <= 0) raise(signal);
}

void handle_trap(int signal, [[maybe_unused]] siginfo_t* info, [[maybe_unused]] void* context) {
  const Turn turn;
#if defined(__x86_64__)
  greg_t& next = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  auto* trapped = reinterpret_cast<uint8_t*>(next - 1);  // NOLINT(performance-no-int-to-ptr)
  if (info->si_code > 0 && routing.breakpoints->on_trap(trapped)) {
    --next;
    return;
  }
#endif
  sigaction(signal, &routing.usual_trap, nullptr);
  raise(signal);
}

void install(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& usual) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // Another signal's handler could run into a breakpoint while this thread has the turn.
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, &usual);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

}  // namespace

void route_signals_to(Breakpoints& breakpoints) {
  if (routing.breakpoints != nullptr) throw std::logic_error("a process can resume only one trace");
  routing.breakpoints = &breakpoints;
  install(SIGSEGV, handle_fault, routing.usual_fault);
  install(SIGTRAP, handle_trap, routing.usual_trap);
}

}  // namespace opfuzz::coverage
