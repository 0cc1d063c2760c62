#include "ops/torch/loader/python_stand_in.h"

#include <array>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

#include "ops/torch/loader/process.h"

namespace opfuzz::loader {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_python() {
  throw std::runtime_error("it calls into Python, which does not run in this process");
}

Elf64_Addr stand_in_for(std::string_view symbol) {
  // Inline code counts references in these objects, so they cannot lie in read-only memory.
  static std::array<int64_t, 128> object;
  const bool is_object = symbol.ends_with("_Type") || symbol.ends_with("Struct");
  return is_object ? reinterpret_cast<Elf64_Addr>(object.data())
                   : reinterpret_cast<Elf64_Addr>(&refuse_python);
}

template <class T>
uint64_t append_table(std::string& image, const std::vector<T>& table) {
  const uint64_t offset = (image.size() + 7) / 8 * 8;
  image.resize(offset);
  image.append(reinterpret_cast<const char*>(table.data()), table.size() * sizeof(T));
  return offset;
}

// A shared object with no code, whose symbols are absolute addresses in this process.
std::string stand_in_image(const std::string& soname, const Names& names) {
  struct Headers {
    Elf64_Ehdr file;
    std::array<Elf64_Phdr, 3> segments;
  };
  std::string strings = '\0' + soname + '\0';
  std::vector<Elf64_Sym> symbols(1);
  // One bucket, whose chain leads from the last symbol to the first.
  const auto count = static_cast<Elf64_Word>(names.size());
  std::vector<Elf64_Word> hash = {1, count + 1, count, 0};
  for (const std::string& name : names) {
    hash.push_back(symbols.size() - 1);
    symbols.push_back({.st_name = static_cast<Elf64_Word>(strings.size()),
                       .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE),
                       .st_shndx = SHN_ABS,
                       .st_value = stand_in_for(name)});
    strings += name + '\0';
  }
  std::string image = std::string(sizeof(Headers), '\0') + strings;
  const std::vector<Elf64_Dyn> dynamic = {{DT_SONAME, {1}},
                                          {DT_STRTAB, {sizeof(Headers)}},
                                          {DT_STRSZ, {strings.size()}},
                                          {DT_SYMTAB, {append_table(image, symbols)}},
                                          {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                          {DT_HASH, {append_table(image, hash)}},
                                          {DT_NULL, {0}}};
  const uint64_t start = append_table(image, dynamic), end = image.size();
  const auto page = static_cast<uint64_t>(getpagesize());
  Headers headers = {native_header(),
                     {{{PT_LOAD, PF_R | PF_W, 0, 0, 0, end, end, page},
                       {PT_DYNAMIC, PF_R | PF_W, start, start, start, end - start, end - start, 8},
                       {PT_GNU_STACK, PF_R | PF_W}}}};
  headers.file.e_phoff = sizeof(Elf64_Ehdr);
  headers.file.e_phnum = headers.segments.size();
  headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0;
  std::memcpy(image.data(), &headers, sizeof headers);
  return image;
}

void load_stand_in(const std::string& soname, const Names& symbols) {
  const std::string image = stand_in_image(soname, symbols);
  // It stays open: the dynamic loader would take a later file of the same number for this one.
  const int file = memfd_create(soname.c_str(), MFD_CLOEXEC);
  const char* trouble = "it is a Python extension module, and opfuzz cannot stand in for Python: ";
  if (file < 0 || write(file, image.data(), image.size()) != std::ssize(image))
    throw Unloadable(trouble, std::strerror(errno));
  if (dlopen(cat("/proc/self/fd/", file).c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
    throw Unloadable(trouble, dlerror());
}

// Only what Python or libtorch_python would supply, so that any other symbol is still missed.
Names missing_python_symbols(const Linkage& linkage) {
  Names bindings;
  const fs::path torch_python = beside_libtorch("libtorch_python.so");
  if (std::ranges::any_of(linkage.libraries, is_python_library) && fs::exists(torch_python))
    bindings = read_linkage(torch_python).exports;
  std::ranges::sort(bindings);
  Names missing;
  for (const std::string& name : linkage.imports) {
    const bool is_binding = std::ranges::binary_search(bindings, name) || name.starts_with("THP") ||
                            name.starts_with("_ZN8pybind11");
    if ((is_python_symbol(name) || is_binding) && !is_defined(name)) missing.push_back(name);
  }
  return missing;
}

}  // namespace

bool stand_in_for_python(const Linkage& linkage) {
  const Names missing = missing_python_symbols(linkage);
  if (!missing.empty()) load_stand_in("opfuzz-python-stand-in", missing);
  for (const std::string& name : linkage.libraries) {
    if (is_python_library(name) && !is_loaded(name)) load_stand_in(name, {});
  }
  return !missing.empty();
}

}  // namespace opfuzz::loader
