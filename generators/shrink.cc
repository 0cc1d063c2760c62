#include "generators/shrink.h"

#include <algorithm>

#include "generators/edit.h"
#include "generators/features.h"
#include "generators/mutate.h"

namespace opfuzz {
namespace {

// Random jumps reach what no single step does, such as two sizes that must shrink together.
constexpr int kJumps = 600;

// Shrinks choices, judging them by the case that they decode to.
class ChoiceShrinker {
 public:
  ChoiceShrinker(Shrinker& shrinker, const Generator& generator, ChoiceBytes bytes)
      : shrinker_(shrinker), generator_(generator), bytes_(std::move(bytes)) {
    bytes_.resize(generator.choice_count());
  }

  void zero_parts() {
    for (size_t start = 0; start < bytes_.size(); start += kPartSize) {
      ChoiceBytes candidate = bytes_;
      std::fill_n(&candidate[start], kPartSize, 0);
      attempt(candidate);
    }
  }

  void lower_choices() {
    for (size_t i = 0; i < bytes_.size(); ++i) {
      if (part_of(i) == Part::dress) continue;
      for (const int eighths : {0, 2, 4, 6}) {
        ChoiceBytes candidate = bytes_;
        candidate[i] = static_cast<uint8_t>(bytes_[i] * eighths / 8);
        if (candidate == bytes_ || attempt(candidate)) break;
      }
    }
  }

  void jump() {
    Random random(0);
    for (int i = 0; i < kJumps; ++i) {
      ChoiceBytes other = bytes_;
      for (uint64_t left = 1 + random.below(3); left > 0; --left)
        restructure(other, bytes_, random);
      // A changed choice only ever goes down.
      for (size_t j = 0; j < other.size(); ++j) {
        if (other[j] != bytes_[j]) other[j] = static_cast<uint8_t>(other[j] * bytes_[j] >> 8);
      }
      attempt(other);
    }
  }

 private:
  // Choices that change nothing are lowered for free.
  bool attempt(const ChoiceBytes& candidate) {
    Case decoded = generator_.generate(candidate);
    if (decoded != shrinker_.best() && !shrinker_.attempt(std::move(decoded))) return false;
    bytes_ = candidate;
    return true;
  }

  Shrinker& shrinker_;
  const Generator& generator_;
  ChoiceBytes bytes_;
};

}  // namespace

Shrinker::Shrinker(Case failing, const Signature& signature, Predicate fails, int max_tries)
    : best_(std::move(failing)),
      signature_(&signature),
      fails_(std::move(fails)),
      least_(complexity(best_, signature)),
      tries_left_(max_tries) {}

bool Shrinker::attempt(Case candidate) {
  if (tries_left_ <= 0) return false;
  tidy(candidate);
  if (candidate == best_) return false;
  const Complexity measured = complexity(candidate, *signature_);
  if (measured >= least_) return false;
  --tries_left_;
  if (!fails_(candidate)) return false;
  best_ = std::move(candidate);
  least_ = measured;
  return true;
}

void Shrinker::shrink_choices(const Generator& generator, ChoiceBytes bytes) {
  ChoiceShrinker choices(*this, generator, std::move(bytes));
  choices.zero_parts();
  choices.lower_choices();
  choices.jump();
}

void Shrinker::shrink_case() {
  for (Complexity before{.oddities = -1}; before != least_;) {
    before = least_;
    for (const auto pass : {simplify_settings, undo_oddities, omit_arguments, shorten_lists,
                            shorten_dimensions, drop_dimensions, simplify_dtypes, simplify_numbers,
                            simplify_layouts, simplify_elements}) {
      pass(*this);
    }
  }
}

void undo_oddities(Shrinker& shrinker) {
  shrinker.attempt(with_plain_layouts(shrinker.best()));
  for (const Feature& feature : features_of(shrinker.best())) {
    for (Case& candidate : undo(shrinker.best(), feature)) {
      if (shrinker.attempt(std::move(candidate))) break;
    }
  }
}

void simplify_settings(Shrinker& shrinker) {
  shrinker.attempt_edit([](Case& c) { c.destination = {}; });
  shrinker.attempt_edit([](Case& c) { c.refusals = false; });
  shrinker.attempt_edit([](Case& c) { c.poison = false; });
  shrinker.attempt_edit([](Case& c) { c.seed = 0; });
  shrinker.attempt_edit([](Case& c) { c.threads = std::min(c.threads, 2); });
}

void omit_arguments(Shrinker& shrinker) {
  const Signature& signature = shrinker.signature();
  for (size_t i = 0; i < signature.size(); ++i) {
    const Parameter& parameter = signature[i];
    const std::optional<Argument> simplest = parameter.optional && !parameter.default_value
                                                 ? Argument{parameter.name, false, {None()}}
                                                 : parameter.default_value;
    if (simplest) shrinker.attempt_edit([&](Case& c) { c.arguments[i] = *simplest; });
  }
}

void shorten_lists(Shrinker& shrinker) {
  for (size_t i = 0; i < shrinker.signature().size(); ++i) {
    for (size_t item = shrinker.best().arguments[i].items.size(); item-- > 0;) {
      const Argument list = shrinker.best().arguments[i];
      // A list of the schema's length, or of one item, is as a person would write it.
      if (!list.is_list || list.items.size() <= std::max<size_t>(shrinker.signature()[i].length, 1))
        break;
      const auto erase = [&](Argument& other) {
        if (other.items.size() == list.items.size())
          other.items.erase(other.items.begin() + static_cast<ptrdiff_t>(item));
      };
      // Lists of one length are often parallel.
      if (shrinker.attempt_edit([&](Case& c) { std::ranges::for_each(c.arguments, erase); }))
        continue;
      shrinker.attempt_edit([&](Case& c) { erase(c.arguments[i]); });
    }
  }
}

}  // namespace opfuzz
