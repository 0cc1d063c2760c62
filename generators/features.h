// The oddities that a case can have, from a closed list. Those that a failure needs name it.
#pragma once

#include <compare>

#include "generators/case.h"

namespace opfuzz {

enum class Oddity : uint8_t {
  // Of a tensor argument, or of "out".
  noncontiguous,  // any strides other than the usual ones
  offset,
  lazy,    // the conj or neg bit
  shared,  // the same tensor as another argument
  // Of a tensor argument.
  empty,  // of a list too
  zero_dim,
  broadcast,
  // Of "out".
  resized,
  cast,
  // Of "value": any element or numeric argument.
  nan,
  infinite,
  extreme,
  // Of "case".
  mixed_dtypes,
  large,
  threads,
  // Of an integer argument.
  zero,
  negative,
  huge,
};

struct Feature {
  std::string subject;
  Oddity oddity;

  auto operator<=>(const Feature&) const = default;
};

// Most valid calls of some operators have these, so they say little about a case.
inline bool is_commonplace(const Feature& feature) {
  return feature.oddity == Oddity::broadcast || feature.oddity == Oddity::mixed_dtypes;
}

// In order, with no repeats.
std::vector<Feature> features_of(const Case& input);
bool has_feature(const Case& input, const Feature& feature);

// Cases like `input` that lack `feature`, the closest first.
std::vector<Case> undo(const Case& input, const Feature& feature);

// "out:noncontiguous". These words are stored in known findings: they must never change.
std::string to_text(const Feature& feature);
// Throws InputError.
Feature parse_feature(std::string_view text);
// "out is not contiguous"
std::string describe(const Feature& feature);

}  // namespace opfuzz
