#include "tests/aten/acceptance.h"

#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz/engine/shared_memory.h"
#include "fuzz/properties/trial.h"
#include "generators/random.h"
#include "generators/rules/rule.h"
#include "ops/chain.h"

namespace opfuzz {
namespace {

constexpr int64_t kMostElements = 5000;
constexpr int kMostCrashes = 2;
constexpr itimerval kCpuTimeToHang{.it_value = {.tv_sec = 1}};
// A producer that has no rules refuses many of its cases.
constexpr int kAttemptsPerCase = 10;
constexpr double kRateBeyondDoubt = 0.9;

// What the parent needs to go on after a child has died.
struct Cursor {
  size_t source;
  bool in_producer;
  std::array<char, 512> input;
};

Case draw(const Operator& op, const std::shared_ptr<const Rule>& rule, int attempt) {
  const Generator generator(op.name, op.signature, {.max_elements = kMostElements}, rule);
  Random random(mix(hash_text(op.name), attempt));
  std::vector<uint8_t> bytes(generator.choice_count());
  std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random.next()); });
  return generator.generate(bytes);
}

std::string outline(const Case& input) {
  const auto show = [&](const Item& item) -> std::string {
    if (const auto* number = std::get_if<Number>(&item)) return to_text(*number);
    if (const auto* text = std::get_if<std::string>(&item)) return *text;
    const auto* id = std::get_if<TensorId>(&item);
    if (id == nullptr) return "none";
    const Tensor& tensor = input.tensors[id->index];
    return cat(info(tensor.dtype).name, to_text(tensor.shape));
  };
  return join(input.arguments, ", ", [&](const Argument& argument) {
    const std::string items = join(argument.items, ", ", show);
    return argument.is_list ? cat("[", items, "]") : items;
  });
}

// The first note of each kind is enough.
void note(Acceptance& acceptance, const std::string& what, std::string_view input) {
  constexpr size_t kLengthOfKind = 24;
  const std::string_view notes = acceptance.notes.data();
  const std::string line = cat("    ", first_line(what).substr(0, 160), "  (", input, ")\n");
  if (notes.find(line.substr(0, kLengthOfKind)) == std::string::npos &&
      notes.size() + line.size() < acceptance.notes.size()) {
    std::ranges::copy(line, acceptance.notes.data() + notes.size());
  }
}

class Child {
 public:
  explicit Child(Cursor& cursor) : cursor_(cursor) {}

  void try_one(const CaseSource& source, Acceptance& acceptance) {
    setitimer(ITIMER_PROF, &kCpuTimeToHang, nullptr);
    const int attempt = acceptance.attempts++;
    Case input = draw(*source.op, source.rule, attempt);
    if (source.chain != nullptr && !chain(source, attempt, input)) return;
    begin(input, false);
    if (const auto breach = source.rule ? source.rule->breach(input) : std::nullopt) {
      ++acceptance.breaches;
      note(acceptance, "breach: " + *breach, cursor_.input.data());
    }
    Trial trial(*source.op, input, workspace_);
    const Call& call = trial.plain();
    ++(call.returned() ? acceptance.accepted : acceptance.refused);
    if (!call.returned()) note(acceptance, call.message, cursor_.input.data());
  }

 private:
  void begin(const Case& input, bool in_producer) {
    workspace_.reset();
    cursor_ = {cursor_.source, in_producer, {}};
    outline(input).copy(cursor_.input.data(), cursor_.input.size() - 1);
  }

  // The producer's cases come from each of its rules in turn, or else from its types.
  bool chain(const CaseSource& source, int attempt, Case& consumer) {
    const auto& rules = source.producer->inputs.rules;
    const Case input =
        draw(*source.producer, rules.empty() ? nullptr : rules[attempt % rules.size()], attempt);
    begin(input, true);
    Trial trial(*source.producer, input, workspace_);
    return follow(*source.chain, trial.plain(), consumer);
  }

  Cursor& cursor_;
  Workspace workspace_;
};

bool is_done(const Acceptance& acceptance, int least, int most) {
  const int wanted = acceptance.rate() < kRateBeyondDoubt ? most : least;
  return acceptance.accepted + acceptance.refused >= wanted ||
         acceptance.attempts >= wanted * kAttemptsPerCase ||
         (acceptance.crashed >= kMostCrashes && acceptance.accepted > acceptance.crashed) ||
         acceptance.crashed >= 3 * kMostCrashes;
}

}  // namespace

std::vector<Acceptance> measure(std::span<const CaseSource> sources, int least, int most) {
  const SharedMemory memory(sources.size() * sizeof(Acceptance));
  const std::span all(reinterpret_cast<Acceptance*>(memory.bytes().data()), sources.size());
  const Shared<Cursor> cursor;
  std::fflush(stdout);
  while (cursor->source < sources.size()) {
    const pid_t process = fork();
    if (process == 0) {
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      // LAPACK and the C library complain there.
      const int nowhere = open("/dev/null", O_WRONLY);
      dup2(nowhere, STDOUT_FILENO);
      dup2(nowhere, STDERR_FILENO);
      Child child(*cursor);
      for (size_t& i = cursor->source; i < sources.size();) {
        const CaseSource& source = sources[i];
        while (!is_done(all[i], least, most)) child.try_one(source, all[i]);
        ++i;
        // Invalid inputs may have spoilt the heap, and the next rule would get the blame.
        if (!source.rule && source.chain == nullptr) break;
      }
      _exit(0);
    }
    int status = 0;
    if (process < 0 || waitpid(process, &status, 0) < 0)
      throw std::system_error(errno, std::generic_category(), "cannot run a child process");
    if (status == 0 || cursor->source == sources.size()) continue;
    ++all[cursor->source].crashed;
    note(all[cursor->source],
         cat(cursor->in_producer ? "the producer dies: " : "the call dies: ",
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exits"),
         cursor->input.data());
  }
  return {all.begin(), all.end()};
}

}  // namespace opfuzz
