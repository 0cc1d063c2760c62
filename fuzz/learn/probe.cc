#include "fuzz/learn/probe.h"

#include "fuzz/learn/hints.h"
#include "fuzz/properties/trial.h"
#include "generators/random.h"
#include "ops/overrun.h"

namespace opfuzz {

Reply probe(Trial& trial) {
  const Call& plain = trial.plain();
  if (!plain.returned()) return {Outcome::refused, cause_of(plain.message)};
  Reply clean{Outcome::clean};
  if (!trial.op().traits.third_party) return clean;
  for (const Result& result : plain.results) {
    const Bytes& bytes = result.values.bytes;
    clean.results =
        mix(clean.results, hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }

  const auto writes_past_an_end = [](const Call& call) {
    return has_overrun(call) || std::ranges::any_of(call.operands, [](const Operand& operand) {
             return !operand.moved && operand.inspect().stray_place;
           });
  };
  const auto differs = [&](const Call& other) {
    const auto is_same = [](const Result& a, const Result& b) {
      return a.values.same_bytes(b.values);
    };
    return !other.returned() || !std::ranges::equal(other.results, plain.results, is_same);
  };
  // A stray write of the filler itself shows only against the other filler.
  const Call& refilled = trial.again(plain, !plain.poison, !plain.poison);
  if (writes_past_an_end(plain) || writes_past_an_end(refilled)) return {Outcome::overran};
  if (!trial.op().traits.unspecified_values.empty() || !differs(refilled)) return clean;
  return {differs(trial.again(plain, !plain.poison, plain.poison)) ? Outcome::overran
                                                                   : Outcome::unwritten};
}

}  // namespace opfuzz
