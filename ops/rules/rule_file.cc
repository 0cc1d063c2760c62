#include "ops/rules/rule_file.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "ops/rules/rule_table.h"
#include "ops/rules/table.h"

namespace opfuzz {
namespace {

constexpr size_t kMostMebibytes = 4;

}  // namespace

std::vector<std::shared_ptr<const Rule>> read_rules_for(const Description& op,
                                                        std::string_view text,
                                                        const std::string& file_name) {
  const TableReader file(text, file_name, true);
  std::vector<std::shared_ptr<const Rule>> rules;
  file.for_each_table("rule", [&](const toml::table& table) {
    rules.push_back(RuleTable(file, table).compile_for(op));
  });
  return rules;
}

std::string read_rule_text(const std::string& path) {
  const auto refuse = [&](std::string_view why) {
    throw InputError(cat("cannot read the rule file ", quote(path), ": ", why));
  };
  const auto close = [](FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<FILE, decltype(close)> stream(std::fopen(path.c_str(), "rbe"), close);
  if (!stream) refuse(std::strerror(errno));
  std::string text;
  std::array<char, 1 << 14> chunk;
  while (const size_t length = std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
    text.append(chunk.data(), length);
    if (text.size() > kMostMebibytes << 20) refuse(cat("it is over ", kMostMebibytes, " MiB"));
  }
  if (std::ferror(stream.get()) != 0)
    refuse(errno == EISDIR ? "it is a folder" : std::strerror(errno));
  // ASCII in UTF-16 has a zero in every other byte. TomlFile tells those with a byte order mark.
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return text;
  if (text.size() >= 2 && (text[0] == 0) != (text[1] == 0))
    refuse("it is saved as UTF-16; save it as UTF-8");
  if (text.find('\0') != std::string::npos) refuse("it is not a text file");
  return text;
}

}  // namespace opfuzz
