// What names alone tell about a chain: whose backward an operator is, and where its arguments come
// from.
#pragma once

#include "ops/chain.h"

namespace opfuzz {

// The base names that the forward operator of `name` may have, the likeliest first. None, if it is
// no backward operator.
std::vector<std::string> forward_names(const std::string& name);

// Adds to `links` each further argument of `consumer` whose name tells its source. The arguments at
// `settled`, those of `links` among them, are left alone.
void link_by_names(const Description& producer, const Description& consumer,
                   std::vector<size_t> settled, std::vector<Chain::Link>& links);

}  // namespace opfuzz
