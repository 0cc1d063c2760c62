// The case file: versioned TOML with concrete values. docs/case-files.md describes it.
#pragma once

#include <map>

#include "generators/signature.h"

namespace opfuzz {

inline constexpr int kCaseFormat = 1;
inline constexpr size_t kMaxCaseFileBytes = size_t{16} << 20;
// Of all the storage that a case's tensors need together.
inline constexpr int64_t kMaxCaseBytes = int64_t{256} << 20;

// The `[finding]` table, which this layer only carries: each value is a string or a list of them.
struct Note {
  std::string key;
  std::vector<std::string> values;
  bool is_list = false;
  size_t line = 0;
};

struct CaseFile {
  std::string name;  // what messages call the file
  Case input;
  std::vector<Note> notes;
  size_t operator_line = 1;
  std::map<std::string, size_t> argument_lines;
};

std::string write_case(const Case& input, const std::vector<Note>& notes = {});

// These throw an InputError that starts with the file and line.
CaseFile read_case(std::string_view text, const std::string& name);
// The file's case with its arguments checked, put in the signature's order, and defaults added.
Case bind_arguments(const CaseFile& file, const Signature& signature);

}  // namespace opfuzz
