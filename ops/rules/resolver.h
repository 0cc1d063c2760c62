// Finds the overloads that a rule file names, and decides what a mistake in the file costs.
#pragma once

#include <map>
#include <set>

#include "ops/rules/line.h"

namespace opfuzz {

class Resolver {
 public:
  // `names` are those of all overloads.
  explicit Resolver(std::vector<std::string> names);

  // A word that matches nothing is a mistake, unless its namespace is not loaded: one file may
  // serve runs on several libraries.
  std::vector<std::string> resolve(const Word& word);

  // Throws InputError for a user's file. A shipped one was written for another release, which has
  // other operators, so there the caller goes on without what does not fit.
  void complain(const Place& place, std::string_view problem);
  // Runs `step`, whose InputError already has its place, and treats that the same way.
  template <class Step>
  void attempt(const Place& place, Step step) {
    try {
      step();
    } catch (const InputError& error) {
      if (place.is_users) throw;
      dropped_.emplace_back(error.what());
    }
  }

  // For a line that holds for all operators.
  void note_use(const Place& place);

  // Gives the complaints about shipped files. Throws InputError if a user's file is only about
  // libraries that are not loaded.
  std::vector<std::string> finish();

 private:
  std::vector<std::string> matching(const std::string& word, std::string_view space) const;
  std::string no_match(const Word& word) const;

  std::vector<std::string> names_;  // sorted
  std::set<std::string> spaces_;
  std::vector<std::string> dropped_;
  std::set<std::string> used_files_;
  std::map<std::string, Word> first_unloaded_;  // by file
};

}  // namespace opfuzz
