// Changes to the structure of a case: its shapes, dtypes, numbers, words and value domains.
#pragma once

#include "fuzz/learn/hints.h"
#include "generators/generate.h"
#include "generators/random.h"

namespace opfuzz {

// Makes one change or a few, mostly those that `hints` suggest. A tensor that it changes is plain
// afterwards. No tensor may be another one again.
void alter(Case& input, const Signature& signature, const Scope& scope, const Hints& hints,
           Random& random);

// A case whose sizes are all equal and whose values are harmless. It satisfies most ties between
// arguments without knowing them, and leaves only the ranks to be found.
void guess(Case& input, const Signature& signature, const Scope& scope, Random& random);

}  // namespace opfuzz
