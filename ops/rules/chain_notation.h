// The right-hand sides of a [[chain]] table, as docs/chains.md defines them.
#pragma once

#include "ops/chain.h"

namespace opfuzz {

// Where the `place`-th result of `producer` is found: among the values that it returns, or else
// among the arguments that it writes to.
std::optional<ChainSource> result_source(const Description& producer, size_t place);

ChainSource applied(ChainSource::Kind kind, ChainSource operand, int64_t index = 0);

// These throw InputError.

// What `parameter` is given, or one item of it.
ChainSource parse_link(const std::string& text, const Description& producer,
                       const Parameter& parameter, bool is_item);
// "A = B".
std::pair<ChainSource, ChainSource> parse_condition(const std::string& text,
                                                    const Description& producer);

}  // namespace opfuzz
