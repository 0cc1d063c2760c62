// What an operator takes.
#pragma once

#include "generators/case.h"

namespace opfuzz {

enum class Type : uint8_t {
  tensor,
  integer,
  floating,
  boolean,
  scalar,  // a number of any kind
  text,    // one of `words`
  dtype,
  device,
  absent,  // a handle that a case cannot hold, such as a generator: always None
};

// What a parameter's name says about its values. It only biases the generators.
enum class Role : uint8_t {
  none,
  dimension,  // below the rank
  positive,   // a small count: a stride, a kernel size
  padding,    // small, and often 0
  shape,      // sizes
  index,      // a tensor of positions
  mask,       // a tensor of booleans
  promise,    // a flag by which the caller vouches for the inputs: always false
};

struct Parameter {
  std::string name;
  Type type = Type::tensor;
  Role role = Role::none;
  bool optional = false;
  bool is_list = false;
  bool optional_items = false;
  size_t length = 0;  // of a list, where the schema suggests one
  std::optional<Argument> default_value;
  std::vector<std::string> words;  // the likeliest first
  bool closed_words = false;       // no other word can even be passed
  bool viewed = false;             // a result may share its storage
};

using Signature = std::vector<Parameter>;

// Why `argument` cannot be passed for `parameter`, if it cannot.
std::optional<std::string> type_error(const Parameter& parameter, const Argument& argument);

}  // namespace opfuzz
