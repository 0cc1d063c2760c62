#include "fuzz/coverage/words.h"

#include <cstring>
#include <set>

namespace opfuzz::coverage {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kLongestWord = sizeof(Word) - 1;
constexpr size_t kShortestConstantWord = 3;
// What is larger holds tables or the code of another device.
constexpr size_t kMostConstantBytes = size_t{4} << 20;
// How many instructions may lie between two pieces of a word.
constexpr size_t kReach = 5;

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_letter(char c) { return is_lower(c) || (c >= 'A' && c <= 'Z'); }
bool is_word_character(char c) {
  return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

bool is_word(std::string_view text) {
  return text.size() >= 2 && text.size() <= kLongestWord && is_letter(text[0]) &&
         std::ranges::all_of(text, is_word_character);
}

// Some characters, which the code expects at `position` in a string.
struct Piece {
  size_t position;
  std::string_view text;
};

std::optional<Piece> piece_at(std::span<const Instruction> code, size_t index) {
  const Instruction& instruction = code[index];
  const bool is_load = instruction.kind == Kind::move && !instruction.displacement;
  if (!instruction.has_immediate || (instruction.kind != Kind::compare && !is_load))
    return std::nullopt;
  std::string_view text(reinterpret_cast<const char*>(&instruction.immediate),
                        std::min<size_t>(instruction.width, sizeof instruction.immediate));
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  if (text.empty() || !std::ranges::all_of(text, is_word_character)) return std::nullopt;
  // The string is read by the same instruction, by the one after a load of the immediate, or by
  // the one before a comparison with a register.
  const size_t reader = instruction.displacement ? index : is_load ? index + 1 : index - 1;
  if (reader >= code.size() || code[reader].displacement.value_or(-1) < 0) return std::nullopt;
  if (is_load && code[reader].kind != Kind::compare) return std::nullopt;
  return Piece{static_cast<size_t>(*code[reader].displacement), text};
}

// Where the code goes on if the comparison before `code[index]` found its operands equal.
size_t next_if_equal(std::span<const Instruction> code, size_t index) {
  if (!code[index].branches_if_equal) return index + 1;
  return std::ranges::lower_bound(code, code[index].target, {}, &Instruction::address) -
         code.begin();
}

Word join_pieces(std::span<const Instruction> code, size_t index) {
  Word word{};
  size_t length = 0;
  for (size_t gap = 0; gap < kReach && index < code.size(); index = next_if_equal(code, index)) {
    ++gap;
    const std::optional<Piece> piece = piece_at(code, index);
    if (!piece) continue;
    const size_t end = piece->position + piece->text.size();
    const bool starts_another = piece->position == 0 && length > 0;
    if (starts_another || piece->position > length || end <= length || end > kLongestWord) break;
    piece->text.copy(&word[piece->position], piece->text.size());
    length = end;
    gap = 0;
  }
  return word;
}

Word word_pointed_to(const Library& library, const Instruction& instruction) {
  Word word{};
  library.read_constants(instruction.target, std::as_writable_bytes(std::span(word)));
  return std::ranges::count(word, '\0') > 0 ? word : Word{};
}

}  // namespace

void find_words(const Library& library, std::span<const Instruction> code,
                MappedList<Word>& found) {
  for (size_t i = 0; i < code.size(); ++i) {
    Word word{};
    if (code[i].kind == Kind::add && code[i].target != 0) {
      word = word_pointed_to(library, code[i]);
    } else if (piece_at(code, i)) {
      word = join_pieces(code, i);
    }
    if (is_word(word.data())) found.push_back(word);
  }
}

std::vector<std::string> constant_words(const Library& library, size_t most) {
  const Bytes section = library.section(".rodata");
  std::string constants(std::min(section.size(), kMostConstantBytes), '\0');
  library.read_constants(reinterpret_cast<uintptr_t>(section.data()),
                         std::as_writable_bytes(std::span(constants)));
  std::set<std::pair<size_t, std::string_view>> by_length;
  for (std::string_view rest = constants; !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find('\0'));
    if (text.size() >= kShortestConstantWord && is_word(text) &&
        std::ranges::none_of(text, [](char c) { return is_letter(c) && !is_lower(c); }))
      by_length.emplace(text.size(), text);
    rest.remove_prefix(std::min(rest.size(), text.size() + 1));
  }
  std::vector<std::string> words;
  for (const auto& [length, text] : by_length) {
    if (words.size() < most) words.emplace_back(text);
  }
  return words;
}

}  // namespace opfuzz::coverage
