#include "ops/rules/resolver.h"

#include <algorithm>

#include "ops/operator.h"
#include "ops/pattern.h"

namespace opfuzz {

Resolver::Resolver(std::vector<std::string> names) : names_(std::move(names)) {
  if (!std::ranges::is_sorted(names_)) std::ranges::sort(names_);
  for (const std::string& name : names_) spaces_.emplace(namespace_of(name));
}

std::vector<std::string> Resolver::matching(const std::string& word, std::string_view space) const {
  const Pattern pattern(word, space);
  const std::string start(pattern.start());
  std::vector<std::string> found;
  for (auto name = std::ranges::lower_bound(names_, start);
       name != names_.end() && name->starts_with(start); ++name) {
    if (pattern.matches(*name)) found.push_back(*name);
  }
  return found;
}

std::string Resolver::no_match(const Word& word) const {
  std::vector<std::string> spellings;
  // The search is slow, and nobody reads about a shipped file at run time.
  for (size_t i = 0; i < names_.size() && word.place.is_users; ++i) {
    std::string spelling = spelt_like(word.text, names_[i]);
    if (spellings.empty() || spellings.back() != spelling) spellings.push_back(std::move(spelling));
  }
  return cat("no operator matches ", quote(word.text), suggestion(word.text, spellings));
}

std::vector<std::string> Resolver::resolve(const Word& word) {
  const bool is_bare = word.text.find("::") == std::string::npos;
  std::vector<std::string> found;
  // As on the command line, a bare name is looked up in the loaded libraries, and then in ATen.
  for (const std::string& space : spaces_) {
    if (is_bare && word.place.is_users && space != "aten")
      std::ranges::move(matching(word.text, space), std::back_inserter(found));
  }
  if (found.empty()) found = matching(word.text, "aten");
  if (!found.empty()) {
    note_use(word.place);
    return found;
  }
  const auto is_its_space = [&](const std::string& space) {
    return glob_matches(std::string(namespace_of(word.text)), space);
  };
  if (is_bare || !word.place.is_users || std::ranges::any_of(spaces_, is_its_space)) {
    complain(word.place, no_match(word));
    return found;
  }
  Word& first = first_unloaded_.emplace(word.place.file, word).first->second;
  if (word.place.line < first.place.line) first = word;
  return found;
}

void Resolver::complain(const Place& place, std::string_view problem) {
  if (place.is_users) place.fail(problem);
  dropped_.push_back(place.message(problem));
}

void Resolver::note_use(const Place& place) {
  if (place.is_users) used_files_.insert(place.file);
}

std::vector<std::string> Resolver::finish() {
  for (const auto& [file, word] : first_unloaded_) {
    if (used_files_.contains(file)) continue;
    const std::string problem = no_match(word);
    word.place.fail(problem.ends_with('?')
                        ? problem
                        : cat(problem, "; --load the library that registers the namespace ",
                              namespace_of(word.text)));
  }
  return std::move(dropped_);
}

}  // namespace opfuzz
