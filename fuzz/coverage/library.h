// A shared object as this process has mapped it: its segments, sections and functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <link.h>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace opfuzz::coverage {

using Bytes = std::span<uint8_t>;

class Library {
 public:
  // Nothing, if no library of that path or soname is loaded.
  static std::optional<Library> find(const std::string& name);

  bool operator==(const Library& other) const { return base_ == other.base_; }

  const std::string& path() const { return path_; }
  // The address as the file's symbol table gives it.
  uintptr_t file_address(const uint8_t* address) const {
    return reinterpret_cast<uintptr_t>(address) - base_;
  }

  // The largest executable segment.
  Bytes text() const { return text_; }
  // Empty where there is none. It reads the file, since section headers are not mapped.
  Bytes section(std::string_view name) const;
  // Copies from `address`, as far as constants of this library lie there. The rest stays as it is.
  void read_constants(uintptr_t address, std::span<std::byte> into) const;

  // Functions are the entries of the unwind table, in order of address. The cold part of a
  // function has an entry of its own.
  size_t function_count() const { return functions_.size(); }
  uint8_t* function_start(size_t function) const { return unwind_ + functions_[function].start; }
  // Empty where the unwind table does not say how long it is.
  Bytes function_code(size_t function) const;
  // The last one that starts at or before `address`.
  std::optional<size_t> function_before(const uint8_t* address) const;

 private:
  // Both are relative to the start of .eh_frame_hdr.
  struct UnwindEntry {
    int32_t start;
    int32_t description;
  };

  explicit Library(const dl_phdr_info& info);
  Bytes bytes_of(const ElfW(Phdr) & segment) const;
  void read_unwind_table(Bytes header);

  std::string path_;
  uintptr_t base_;
  std::span<const ElfW(Phdr)> segments_;
  Bytes text_;
  uint8_t* unwind_ = nullptr;
  std::span<const UnwindEntry> functions_;
};

}  // namespace opfuzz::coverage
