// The values that one case gives to a rule's variables and dtypes.
#pragma once

#include "generators/rules/environment.h"
#include "generators/rules/numbers.h"

namespace opfuzz::notation {

class Plan {
 public:
  // The rule's i-th choice is `bytes[places[i]]`. Sizes that leave a range empty or a size negative
  // are raised or drawn again, and are clamped only if that keeps failing.
  Plan(const Program& program, const Scope& scope, std::span<const uint8_t> bytes,
       std::span<const uint16_t> places);

  const Value& value(Index variable, size_t position = 0) const {
    return environment_.cell(variable, position).value;
  }
  bool is_none(const Slot& slot) const;
  bool is_none(const Slot& slot, size_t position) const;
  // Of a list; 1 for any other argument.
  size_t length(const Slot& slot) const;
  // That of lists of tensors which the rule leaves free.
  size_t usual_list_length() const;
  DType dtype(const Description& description) const;
  Dims shape(const Description& description, size_t position) const;
  Domain domain(const Description& description, size_t position);
  // For a style or a word.
  uint8_t item_choice(const Slot& slot, size_t position) const;

 private:
  enum class Stretch : uint8_t { none, one, all, far };
  // The kinds of drawn size, in the order in which they give way when tensors are too large.
  enum Freedom : uint8_t { kOpen, kStretched, kBounded, kRank, kFreedoms };

  uint8_t choice(size_t index) const;
  uint8_t choice(size_t first, size_t width, size_t item, size_t position) const;
  uint8_t choice(const Variable& variable, size_t item) const;

  void draw_dtypes();
  void draw_stretch();
  // Returns whether nothing had to be clamped.
  bool evaluate();
  void assign(Index index);
  void blame(Index index);
  void suspect(Index index);
  void define(const Variable& variable, Value& value);
  void draw_items(Index index, Value& value);
  double draw_item(Index index, size_t item, size_t count, const Range& range, uint8_t byte);
  double draw_whole(Index index, size_t item, size_t count, WholeRange range, uint8_t byte);
  double capped(Freedom freedom, double low, double number);
  void measure_tensors();
  void fit(bool is_sound);
  void shrink(Freedom freedom, double least, double limit, bool is_sound);

  const Program& program_;
  const Scope& scope_;
  std::span<const uint8_t> bytes_;
  std::span<const uint16_t> places_;
  Environment environment_;
  SmallVector<DType, 8> dtypes_;

  uint64_t redraw_ = 0;               // unless 0, the seed of all choices
  double floor_ = 0;                  // below which a suspect goes only if its range ends there
  SmallVector<bool, 48> is_suspect_;  // something that depends on the variable had to be clamped
  bool is_clamped_ = false;
  bool is_fitting_ = false;  // sizes are cut on purpose, so none becomes a suspect
  Stretch stretch_ = Stretch::none;
  Index stretched_ = kNone;
  double long_size_ = 0;
  std::array<double, kFreedoms> caps_{};    // on how far above its least a size may be, plus 1
  std::array<double, kFreedoms> widest_{};  // how far one is, likewise
  double largest_ = 0;                      // tensor, with a size of 0 counted as 1
};

}  // namespace opfuzz::notation
