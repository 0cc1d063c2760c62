// Several strings as one message from a child.
#pragma once

#include <vector>

#include "generators/text.h"

namespace opfuzz {

inline std::string pack(const std::vector<std::string>& fields) {
  return join(fields, "", [](const std::string& field) { return cat(field.size(), ":", field); });
}

inline std::vector<std::string> unpack(std::string_view message) {
  std::vector<std::string> fields;
  while (!message.empty()) {
    const size_t colon = message.find(':');
    fields.emplace_back(
        message.substr(colon + 1, std::stoul(std::string(message.substr(0, colon)))));
    message.remove_prefix(colon + 1 + fields.back().size());
  }
  return fields;
}

}  // namespace opfuzz
