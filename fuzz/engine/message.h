// Several strings as one message from a child.
#pragma once

#include <charconv>
#include <vector>

#include "generators/text.h"

namespace opfuzz {

inline std::string pack(const std::vector<std::string>& fields) {
  return join(fields, "", [](const std::string& field) { return cat(field.size(), ":", field); });
}

// Nothing, for a message that the operator has written over.
inline std::vector<std::string> unpack(std::string_view message) {
  std::vector<std::string> fields;
  while (!message.empty()) {
    size_t size = 0;
    const char* colon = std::from_chars(message.data(), message.data() + message.size(), size).ptr;
    message.remove_prefix(colon - message.data());
    if (!message.starts_with(':') || size >= message.size()) return {};
    fields.emplace_back(message.substr(1, size));
    message.remove_prefix(1 + size);
  }
  return fields;
}

}  // namespace opfuzz
