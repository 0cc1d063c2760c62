#include "ops/catalog.h"

#include <algorithm>
#include <set>

#include "generators/text.h"
#include "ops/chain.h"
#include "ops/families.h"
#include "ops/pattern.h"
#include "ops/reference/reference.h"

namespace opfuzz {
namespace {

// An operator also goes by the names of its own in-place and out= forms.
bool matches(const Pattern& pattern, const Operator& op) {
  return pattern.matches(op.name) || std::ranges::any_of(op.variants, [&](const Variant& variant) {
           return (variant.label == "inplace" || variant.label == "out") &&
                  pattern.matches(variant.name);
         });
}

}  // namespace

Catalog::Catalog(std::vector<std::unique_ptr<Backend>> backends,
                 const std::vector<std::string>& rule_files)
    : rules_(std::make_shared<Rules>(Rules::load())), backends_(std::move(backends)) {
  std::vector<Overload> overloads;
  for (const auto& backend : backends_) {
    for (Overload& overload : backend->declare(*rules_)) {
      if (!owners_.emplace(overload.name, backend.get()).second)
        throw InputError(cat(one_line(overload.name), " is declared twice"));
      overloads.push_back(std::move(overload));
    }
  }
  // Last, so that their tables replace those of a declaration.
  rules_->read_files(rule_files);
  Families families = find_families(overloads, *rules_);
  left_out_ = std::move(families.left_out);
  for (Description& description : families.operators) {
    const Backend& backend = *owners_.at(description.name);
    operators_.push_back(owned_.emplace_back(backend.make(std::move(description))).get());
  }
  std::ranges::sort(operators_, {}, &Operator::name);
  for (const Operator* op : operators_) {
    Reference* reference = op->traits.reference.get();
    if (reference != nullptr) reference->other = find(reference->other_name);
  }
  for (const auto& op : owned_) {
    for (auto& chain : op->inputs.chains) {
      Chain resolved = *chain;
      resolved.producing = find(chain->producer);
      chain = std::make_shared<const Chain>(std::move(resolved));
    }
  }
}

std::map<std::string, std::string> Catalog::versions() const {
  std::map<std::string, std::string> all{{"opfuzz", OPFUZZ_VERSION}};
  for (const auto& backend : backends_)
    all.insert(backend->versions.begin(), backend->versions.end());
  return all;
}

const Operator* Catalog::find(const std::string& name) const {
  const auto found = std::ranges::lower_bound(operators_, name, {}, &Operator::name);
  return found != operators_.end() && (*found)->name == name ? *found : nullptr;
}

bool Catalog::has_library_of(const std::string& name) const {
  return std::ranges::any_of(
      operators_, [&](const Operator* op) { return namespace_of(op->name) == namespace_of(name); });
}

std::string Catalog::suggest(const std::string& name) const {
  std::vector<std::string> names;
  for (const Operator* op : operators_) {
    std::string candidate = spelt_like(name, op->name);
    if (names.empty() || names.back() != candidate) names.push_back(std::move(candidate));
  }
  return suggestion(name, names);
}

Selection Catalog::select(const std::vector<std::string>& patterns) const {
  std::vector<std::string> words = patterns;
  std::set<std::string_view> spaces;
  for (const auto& backend : backends_)
    spaces.insert(backend->loaded.begin(), backend->loaded.end());
  if (spaces.empty()) {
    for (const std::string_view space : {"aten", "nn_init"}) {
      if (has_library_of(cat(space, "::"))) spaces.insert(space);
    }
  }
  if (patterns.empty()) {
    for (const std::string_view space : spaces) words.push_back(cat(space, "::*"));
  }
  std::set<const Operator*> chosen;
  std::map<std::string, std::string> left_out;
  const auto take = [&](const Pattern& pattern) {
    bool any = false;
    for (const Operator* op : operators_) {
      if (matches(pattern, *op)) any = (chosen.insert(op), true);
    }
    for (const auto& [name, reason] : left_out_) {
      if (pattern.matches(name)) any = (left_out.emplace(name, reason), true);
    }
    return any;
  };
  for (const std::string& word : words) {
    // A bare name is looked up in the loaded libraries, and only then in ATen.
    bool any = false;
    for (const std::string_view space : spaces) any = take(Pattern(word, space)) || any;
    if (any || take(Pattern(word, "aten"))) continue;
    throw InputError(cat("no operator matches ", quote(word), suggest(word)));
  }
  Selection selection{{chosen.begin(), chosen.end()}, {}};
  std::ranges::sort(selection.operators, {}, &Operator::name);
  for (const auto& [name, reason] : left_out) selection.left_out.push_back({name, reason});
  return selection;
}

}  // namespace opfuzz
