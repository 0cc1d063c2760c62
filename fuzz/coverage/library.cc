#include "fuzz/coverage/library.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <vector>

namespace opfuzz::coverage {
namespace {

// Version 1, a 4-byte pointer and count, and a table of 4-byte offsets: what every linker writes.
constexpr std::array<uint8_t, 4> kUsualUnwindHeader{1, 0x1b, 0x03, 0x3b};
constexpr size_t kUnwindHeaderBytes = 12;

template <class T>
T load(const uint8_t* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// Empty where the file is too short.
template <class T>
std::vector<T> read_array(std::ifstream& file, size_t offset, size_t count) {
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  if (size < 0 || count > static_cast<size_t>(size) / sizeof(T)) return {};
  std::vector<T> items(count);
  file.seekg(offset).read(reinterpret_cast<char*>(items.data()), count * sizeof(T));
  return file ? items : std::vector<T>();
}

Bytes bytes_at(uintptr_t address, size_t size) {
  return {reinterpret_cast<uint8_t*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

// In a library that was built with AddressSanitizer, red zones lie between the constants. Volatile
// keeps the loop from becoming a call of memcpy, which would check them.
[[gnu::no_sanitize_address]] void copy_unchecked(const volatile uint8_t* from, std::byte* to,
                                                 size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] = std::byte{from[i]};
}

}  // namespace

std::optional<Library> Library::find(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return std::nullopt;
  struct Search {
    link_map* wanted = nullptr;
    std::optional<dl_phdr_info> found;
  } search;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&search.wanted)) == 0) {
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* context) {
          auto& state = *static_cast<Search*>(context);
          if (info->dlpi_addr == state.wanted->l_addr) state.found = *info;
          return state.found ? 1 : 0;
        },
        &search);
  }
  dlclose(handle);
  return search.found ? std::optional(Library(*search.found)) : std::nullopt;
}

Library::Library(const dl_phdr_info& info)
    : path_(info.dlpi_name), base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
        segment.p_memsz > text_.size())
      text_ = bytes_of(segment);
  }
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_GNU_EH_FRAME) read_unwind_table(bytes_of(segment));
  }
}

Bytes Library::bytes_of(const ElfW(Phdr) & segment) const {
  return bytes_at(base_ + segment.p_vaddr, segment.p_memsz);
}

void Library::read_unwind_table(Bytes header) {
  if (header.size() < kUnwindHeaderBytes ||
      !std::ranges::equal(header.first(kUsualUnwindHeader.size()), kUsualUnwindHeader))
    return;
  unwind_ = header.data();
  const std::span all(reinterpret_cast<const UnwindEntry*>(unwind_ + kUnwindHeaderBytes),
                      std::min<size_t>(load<uint32_t>(unwind_ + 8),
                                       (header.size() - kUnwindHeaderBytes) / sizeof(UnwindEntry)));
  const auto first_from = [&](const uint8_t* address) {
    return std::ranges::lower_bound(all, address - unwind_, {}, &UnwindEntry::start);
  };
  functions_ = {first_from(text_.data()), first_from(text_.data() + text_.size())};
}

Bytes Library::section(std::string_view name) const {
  std::ifstream file(path_, std::ios::binary);
  const auto header = read_array<ElfW(Ehdr)>(file, 0, 1);
  if (header.empty()) return {};
  const auto sections = read_array<ElfW(Shdr)>(file, header[0].e_shoff, header[0].e_shnum);
  if (header[0].e_shstrndx >= sections.size()) return {};
  const auto& name_table = sections[header[0].e_shstrndx];
  std::vector<char> names = read_array<char>(file, name_table.sh_offset, name_table.sh_size);
  names.push_back('\0');
  for (const auto& section : sections) {
    // The file may have been built again since it was loaded.
    const auto holds_it = [&](const auto& segment) {
      return segment.p_type == PT_LOAD && section.sh_addr >= segment.p_vaddr &&
             section.sh_addr + section.sh_size <= segment.p_vaddr + segment.p_memsz;
    };
    if (section.sh_name < names.size() && &names[section.sh_name] == name &&
        std::ranges::any_of(segments_, holds_it))
      return bytes_at(base_ + section.sh_addr, section.sh_size);
  }
  return {};
}

void Library::read_constants(uintptr_t address, std::span<std::byte> into) const {
  for (const auto& segment : segments_) {
    const uintptr_t offset = address - base_ - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
        offset < segment.p_memsz)
      return copy_unchecked(&bytes_of(segment)[offset], into.data(),
                            std::min(into.size(), segment.p_memsz - offset));
  }
}

Bytes Library::function_code(size_t function) const {
  // A description holds its length, its parent, the function's start and the function's length.
  // If the start reads right as a 4-byte offset, then that is the encoding of the length too.
  const uint8_t* start_field = unwind_ + functions_[function].description + 8;
  uint8_t* start = function_start(function);
  if (load<int32_t>(start_field) != start - start_field) return {};
  const uint8_t* limit =
      function + 1 < function_count() ? function_start(function + 1) : text_.data() + text_.size();
  return {start, std::min<size_t>(load<uint32_t>(start_field + 4), limit - start)};
}

std::optional<size_t> Library::function_before(const uint8_t* address) const {
  const auto after =
      std::ranges::upper_bound(functions_, address - unwind_, {}, &UnwindEntry::start);
  if (after == functions_.begin()) return std::nullopt;
  return after - functions_.begin() - 1;
}

}  // namespace opfuzz::coverage
