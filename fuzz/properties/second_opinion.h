// How far two correct results may differ, measured on the operator itself: by evaluating it in
// higher precision, and again with its inputs moved by an ulp. docs/properties.md has the formula.
#pragma once

#include <set>

#include "fuzz/properties/trial.h"

namespace opfuzz {

class SecondOpinion {
 public:
  struct Element {
    double allowed = 0;  // infinite where the answer is not unique
    // A small change of the inputs can change whether the result is finite.
    bool at_edge = false;
    std::optional<Complex> precise;
  };

  // `coarsest` is the least precise dtype that either call may have computed in. Without
  // `with_sensitivity` only rounding is allowed for: an operator whose result varies by itself
  // would pass that off as sensitivity.
  SecondOpinion(Trial& trial, DType coarsest, bool with_sensitivity);

  // Allows nothing for an element that the plain call lacks, and a faulty variant has.
  const Element& at(size_t result, int64_t element) const;

 private:
  const Call& most_precise_call();
  void measure_sensitivity(const Case& wide, const Call& centre);
  void note_move(Element& element, Complex centre, Complex moved) const;
  void find_ties();
  void allow_for_rounding(const Case& wide, const Call& centre);
  std::vector<std::vector<bool>> find_cancellation();

  Trial& trial_;
  const Call& plain_;
  double epsilon_;
  DType coarsest_;
  std::vector<std::vector<Element>> results_;
};

using ValueSet = std::set<std::pair<double, double>>;

// The real and imaginary parts of the finite elements of the case's floating and complex tensors.
ValueSet inexact_values(const Case& input);

// How many distinct elements of its inputs the operator's floating results are copies of, on
// generic values; 0 if any result is something else than such a copy or zero, or if
// some floating input is never copied.
size_t copied_elements(Trial& trial);

}  // namespace opfuzz
