#include "fuzz/findings/severity.h"

#include <algorithm>

namespace opfuzz {
namespace {

// Private and backward operators may trust their callers.
bool is_internal(const std::string& family) {
  return (family.find("::_") != std::string::npos && !family.ends_with("__")) ||
         family.find("_backward") != std::string::npos;
}

}  // namespace

std::string_view severity_of(const std::string& family, Symptom symptom) {
  // A wrong number that nothing warns of, then a dead process, then a broken promise.
  const int rank = info(symptom).rank;
  const size_t level = rank <= 1 ? 0 : rank == 2 ? 1 : rank <= 4 ? 2 : 3;
  return kSeverities[std::min(level + (is_internal(family) ? 1 : 0), kSeverities.size() - 1)];
}

std::pair<int, int> listing_rank(const std::string& family, Symptom symptom) {
  return {is_minor(symptom) ? 2 : is_internal(family) ? 1 : 0, info(symptom).rank};
}

}  // namespace opfuzz
