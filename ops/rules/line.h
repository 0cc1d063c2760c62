// One key of a table in a rule file, and where it stands.
#pragma once

#include <string>
#include <vector>

#include "generators/text.h"

namespace opfuzz {

struct Place {
  std::string file;
  size_t line = 0;
  bool is_users = false;  // the file is not a shipped one

  std::string message(std::string_view problem) const {
    return cat(file, ":", line, ": ", problem);
  }
  [[noreturn]] void fail(std::string_view problem) const { throw InputError(message(problem)); }
};

struct Word {
  std::string text;
  Place place;
};

struct Line {
  std::string key;
  Place place;
  std::vector<Word> items;  // exactly one, unless `is_list`
  bool is_list = false;

  std::vector<std::string> texts() const {
    std::vector<std::string> all;
    all.reserve(items.size());
    for (const Word& item : items) all.push_back(item.text);
    return all;
  }
};

}  // namespace opfuzz
