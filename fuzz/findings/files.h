// Reading and writing files, with errors that name the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opfuzz {

namespace fs = std::filesystem;

// All of these throw InputError.

// At most `limit` + 1 bytes, so that the caller can tell a file that is too large.
std::string read_file(const fs::path& path, size_t limit);

// A reader sees the old file or the whole new one, whenever the process ends.
void write_atomically(const fs::path& path, std::string_view text);

// The folder appears with all of its files, or not at all. One that exists has them replaced.
void write_folder_atomically(const fs::path& folder,
                             const std::vector<std::pair<std::string, std::string>>& files);

void make_folder(const fs::path& folder);

// `path` itself, or the regular files below it in order of name.
std::vector<fs::path> files_under(const fs::path& path);

}  // namespace opfuzz
