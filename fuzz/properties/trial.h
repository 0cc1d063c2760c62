// One case on one operator. Properties ask it for calls, and each call is made only once.
#pragma once

#include <forward_list>
#include <functional>

#include "fuzz/properties/kept_blocks.h"
#include "fuzz/properties/verdict.h"
#include "ops/operator.h"

namespace opfuzz {

// `before_call` may throw it, to stop the property that is checking.
struct Overdue {};

// Memory that one trial after another reuses.
class Workspace {
 public:
  explicit Workspace(Limits call_limits = {});

  // All trials that used the workspace must have ended.
  void reset();

  Limits limits;
  std::function<void(const Call&)> before_call;
  std::vector<const Call*> calls;  // since the last reset

  // What a property has found out about the operator, and keeps for later trials. It may only save
  // work or spare a check: a failure must show in a new workspace too.
  template <class T>
  T& notes() {
    for (std::any& note : notes_) {
      if (T* found = std::any_cast<T>(&note)) return *found;
    }
    return notes_.emplace_front().emplace<T>();
  }

 private:
  friend class Trial;
  std::forward_list<std::any> notes_;
  std::unique_ptr<std::byte[]> memory_;
  KeptBlocks more_records_;
  KeptBlocks more_operands_;
  std::pmr::monotonic_buffer_resource records_;
  // Apart from the records, so that a write past a guard spoils only other operands.
  std::pmr::monotonic_buffer_resource operands_;
};

// A call, or why the case allows none.
struct Attempt {
  const Call* call = nullptr;
  std::string_view obstacle;
};

class Trial {
 public:
  Trial(const Operator& op, const Case& input, Workspace& workspace);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  const Operator& op() const { return op_; }
  const Case& input() const { return input_; }
  Workspace& workspace() const { return workspace_; }
  bool has_odd_inputs() const { return odd_inputs_; }
  // Whether `variant` would be given any tensor that is not plain.
  bool is_odd_for(const Variant& variant) const;

  // The first variant on plain copies of the tensors: what everything else is held against.
  const Call& plain();
  // `variant` on the tensors as the case lays them out.
  const Attempt& given(const Variant& variant);
  // `variant`, if `given` has called it.
  const Call* made(const Variant& variant) const;

  // These make the calls of `plain` and `given` by Operator::launch, so their values come later.
  const Call& launch_plain();
  // With `repeat`, also the call that `again` will give for the other filler.
  void launch(const Variant& variant, bool repeat);

  // These make a new call each time.
  Attempt with_plain_layouts(const Variant& variant);
  // Like `call`, with other fillers.
  const Call& again(const Call& call, bool poison, bool fresh_poison);
  // Even where the call is expected to refuse.
  const Call& regardless(const Variant& variant);
  // With derivatives, which the back end puts in `request`. Even where `given` sees an obstacle.
  const Call& differentiated(const Variant& variant, bool plain_layouts, Differentiation& request);

  // A trial of another case, which lives as long as this one.
  Trial& derive(Case other);
  // The same, on another operator.
  Trial& derive(const Operator& op, Case other);

  // Where `agreement` keeps its verdict on a variant.
  std::optional<Verdict>& memo(const Variant& variant) { return slots_[variant.index].agreement; }

 private:
  struct Arrangement {
    bool plain;
    bool poison;
    bool fresh_poison = poison;
    Differentiation* differentiation = nullptr;
  };
  struct PerVariant {
    std::optional<Attempt> attempt;
    std::optional<Verdict> agreement;
    const Call* repeat = nullptr;  // launched, and not yet asked for
  };
  struct PerTensor {
    std::optional<Array> values;
    std::array<const Image*, 4> images{};  // by arrangement
  };
  struct Derived;

  Attempt attempt(const Variant& variant, Arrangement arrangement);
  const Call& perform(const Variant& variant, Arrangement arrangement);
  void add_inputs(Call& call, Arrangement arrangement);
  void add_destinations(Call& call, Arrangement arrangement);
  void add_scalars(Call& call);
  void add_operand(Call& call, const View& view, const Array* values);
  const Image& image(size_t tensor, Arrangement arrangement);

  const Operator& op_;
  const Case& input_;
  Workspace& workspace_;
  int64_t largest_tensor_;
  bool odd_inputs_;
  bool is_launching_ = false;
  const Call* plain_ = nullptr;
  std::pmr::vector<PerVariant> slots_;
  std::pmr::vector<PerTensor> tensors_;
  std::pmr::forward_list<Image> images_;
  std::pmr::forward_list<Call> calls_;
  std::vector<std::unique_ptr<Derived>> derived_;
};

}  // namespace opfuzz
