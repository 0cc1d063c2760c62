// What a property says of one case.
#pragma once

#include <memory>

#include "ops/failure.h"

namespace opfuzz {

struct Verdict {
  enum class Kind : uint8_t { held, failed, skipped, rejected };
  Kind kind = Kind::held;
  // Of a skip. It crosses from worker to supervisor as a pointer, so it must be a literal or
  // belong to the operator.
  std::string_view reason;
  std::shared_ptr<Failure> failure;

  bool is_held() const { return kind == Kind::held; }
  bool is_failed() const { return kind == Kind::failed; }
};

inline Verdict held() { return {}; }
inline Verdict rejected() { return {Verdict::Kind::rejected}; }
inline Verdict skipped(std::string_view reason) { return {Verdict::Kind::skipped, reason}; }
inline Verdict failed(const Failure& failure) {
  return {Verdict::Kind::failed, {}, std::make_shared<Failure>(failure)};
}

// Several checks of one case as one verdict: the gravest failure, or else held if any check held,
// or else the first skip.
class Verdicts {
 public:
  explicit Verdicts(std::string_view if_none) : result_(skipped(if_none)) {}

  void add(const Verdict& verdict) {
    const bool outranks = verdict.is_failed()
                              ? !result_.is_failed() || tier(verdict) < tier(result_)
                              : !result_.is_failed() && (verdict.is_held() || empty_);
    if (outranks) result_ = verdict;
    empty_ = false;
  }
  const Verdict& result() const { return result_; }

 private:
  // Within a tier, the first failure stands.
  static int tier(const Verdict& verdict) {
    const Symptom symptom = verdict.failure->symptom;
    return symptom >= Symptom::version ? 2 : symptom == Symptom::input_changed ? 1 : 0;
  }

  Verdict result_;
  bool empty_ = true;
};

}  // namespace opfuzz
