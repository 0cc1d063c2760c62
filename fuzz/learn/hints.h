// What an error message, or a library's code, suggests to try.
#pragma once

#include "generators/signature.h"

namespace opfuzz {

struct Hints {
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<Dims> shapes;
  std::vector<DType> dtypes;
  std::vector<std::string> words;  // quoted ones, if there are any
  std::vector<size_t> parameters;  // those that it names
  bool is_about_rank = false;
};

Hints read_hints(std::string_view message, const Signature& signature);

// The same for the messages of one check, whatever numbers and dtypes they quote.
uint32_t cause_of(std::string_view message);

}  // namespace opfuzz
