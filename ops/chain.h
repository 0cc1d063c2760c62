// A chain gives an operator what another one really took and returned: a backward operator gets
// the indices of its pooling, and a solver the pivots of its factorisation.
#pragma once

#include "generators/generate.h"
#include "ops/operator.h"

namespace opfuzz {

// An expression over the producer's call. All that act on a tensor give None for None.
struct ChainSource {
  enum class Kind : uint8_t {
    argument,    // the producer's parameter `index`; if it is written to, as the call left it
    result,      // its returned value `index`
    constant,    // `constant`
    drawn_size,  // in the sizes of a fresh tensor: whichever size the consumer's case drew there
    list,        // the items of all `parts`
    item,        // of the list parts[0], the one at `index`
    slice,       // of the list parts[0], from `index` up to `end`
    shape,       // of the tensor parts[0]
    dtype,       // of the tensor parts[0]
    // These make fresh tensors.
    like,      // for each tensor of parts[0], a fresh one of its dtype and shape
    gradient,  // the same, but only of floating or complex tensors
    fresh,     // a fresh tensor of the dtype parts[0] and the sizes parts[1]
  };
  Kind kind = Kind::constant;
  std::vector<ChainSource> parts;
  int64_t index = 0;  // in a list, a negative place counts from the end
  int64_t end = INT64_MAX;
  Item constant;
};

struct Chain {
  struct Link {
    size_t place;         // among the consumer's arguments
    Parameter parameter;  // the consumer's, there
    ChainSource source;
  };

  std::string producer;     // its full name in the catalog
  std::vector<Link> links;  // an argument that has none is left as it was drawn
  std::vector<std::pair<ChainSource, ChainSource>> conditions;  // both sides must be equal
  const Operator* producing = nullptr;  // `producer` itself, once a catalog has made it
};

// Replaces the chained arguments of `consumer`, which comes in as a drawn case of the consuming
// operator and lends its layouts and values. `produced` is a plain call of the producer. The
// outcome depends on nothing else. Gives false, and changes nothing, if the producer refused, a
// condition fails, or a case cannot hold what it returned.
bool follow(const Chain& chain, const Call& produced, Case& consumer,
            int64_t max_elements = Scope().max_elements);

}  // namespace opfuzz
