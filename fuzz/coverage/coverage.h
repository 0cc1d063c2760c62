// Which code of the libraries under test an operator has reached. docs/coverage.md says how.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace opfuzz {

enum class CoverageMethod { none, breakpoints, sanitizer };

struct LibraryCoverage {
  std::string path;
  CoverageMethod method = CoverageMethod::none;
  std::string why_none;
};

// What code compares against, best first. A bound may be off by one: `n > 96` can give 97.
struct Constants {
  std::vector<int64_t> integers;
  std::vector<double> reals;
};

// Made once, in the supervisor, after the libraries are loaded. It changes no code there, so a
// child that resumes no trace runs the libraries as they are.
class Coverage {
 public:
  // `own` are the user's libraries, and `framework` those they build on. Each is a path or a
  // soname, as dlopen takes it.
  explicit Coverage(const std::vector<std::string>& own,
                    const std::vector<std::string>& framework = {});
  ~Coverage();

  std::span<const LibraryCoverage> libraries() const;
  bool covers_anything() const;
  // A line for each function that any trace has entered: its address in hex, and its library.
  std::string entered_functions() const;

 private:
  friend class Trace;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// What one strand has reached. It is a view: all its state is in `memory`, and outlives workers.
class Trace {
 public:
  // A multiple of 4,096, of which a trace touches a few dozen kilobytes.
  static size_t bytes_needed(const Coverage& coverage);

  // `memory` is shared, aligned to 8 bytes, and zeroed before its first use.
  Trace(const Coverage& coverage, std::span<std::byte> memory);

  // Starts to record. Call it once in a fresh worker, while that has one thread, and never in the
  // supervisor. It takes over SIGSEGV and SIGTRAP, and passes on those that it did not cause.
  void resume();
  // How many blocks were reached for the first time since the last call, or since `resume`.
  uint64_t take_new_blocks();

  // These work in any process. The last two walk the whole trace, so call them once a slice, and
  // again after new blocks, but not for every case.
  uint64_t blocks() const;
  // Whether it may have had no room for some function.
  bool is_full() const;
  // From comparisons that were reached, and that lead to a block that was not.
  Constants constants() const;
  // Strings of the user's libraries that may name a mode: first those that reached code uses.
  std::vector<std::string> words() const;

 private:
  Coverage::Parts* parts_;
  std::span<std::byte> memory_;
  uint64_t taken_ = 0;
};

}  // namespace opfuzz
