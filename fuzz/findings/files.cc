#include "fuzz/findings/files.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

#include "generators/text.h"

namespace opfuzz {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw InputError(
      cat("cannot ", action, " ", one_line(path.string()), ": ", std::strerror(error)));
}

class File {
 public:
  File(const fs::path& path, int flags)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

// Gives 0, or the error number.
int write_whole(const fs::path& path, std::string_view text) {
  const File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (file.descriptor() < 0) return errno;
  while (!text.empty()) {
    const ssize_t written = write(file.descriptor(), text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return 0;
}

// Hidden, so that a search for cases passes over one that a killed run has left.
fs::path temporary_beside(const fs::path& path) {
  return fs::path(path).replace_filename(cat(".", path.filename().string(), ".", getpid(), ".tmp"));
}

void finish(const fs::path& temporary, const fs::path& path, int error) {
  if (error == 0 && rename(temporary.c_str(), path.c_str()) == 0) return;
  if (error == 0) error = errno;
  std::error_code ignored;
  fs::remove_all(temporary, ignored);
  fail("write", path, error);
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  const File file(path, O_RDONLY);
  if (file.descriptor() < 0) fail("read", path, errno);
  std::string text;
  std::array<char, 1 << 16> chunk;
  while (text.size() <= limit) {
    const ssize_t length =
        read(file.descriptor(), chunk.data(), std::min(chunk.size(), limit + 1 - text.size()));
    if (length == 0) break;
    if (length < 0 && errno != EINTR) fail("read", path, errno);
    text.append(chunk.data(), std::max<ssize_t>(length, 0));
  }
  return text;
}

void write_atomically(const fs::path& path, std::string_view text) {
  const fs::path temporary = temporary_beside(path);
  finish(temporary, path, write_whole(temporary, text));
}

void write_folder_atomically(const fs::path& folder,
                             const std::vector<std::pair<std::string, std::string>>& files) {
  if (fs::is_directory(folder)) {
    for (const auto& [name, text] : files) write_atomically(folder / name, text);
    return;
  }
  const fs::path temporary = temporary_beside(folder);
  make_folder(temporary);
  int error = 0;
  for (const auto& [name, text] : files) {
    if (error == 0) error = write_whole(temporary / name, text);
  }
  finish(temporary, folder, error);
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("create the folder", folder, error.value());
}

std::vector<fs::path> files_under(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail("read", path, error.value());
  if (!fs::is_directory(status)) return {path};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored)) {
      files.push_back(entry->path());
    }
  }
  if (error) fail("read", path, error.value());
  std::ranges::sort(files);
  return files;
}

}  // namespace opfuzz
