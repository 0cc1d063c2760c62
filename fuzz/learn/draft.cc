#include "fuzz/learn/draft.h"

#include <algorithm>

namespace opfuzz {
namespace {

std::string number_text(double number) {
  return number == std::floor(number) && std::abs(number) < 1e15 ? cat(static_cast<int64_t>(number))
                                                                 : float_text(number);
}

std::string plus(const std::string& text, int64_t constant) {
  return constant == 0 ? text : cat(text, constant > 0 ? " + " : " - ", std::abs(constant));
}

std::string range_between(const std::string& low, bool low_is_open, const std::string& high,
                          bool high_is_open) {
  return cat(low, low_is_open ? "<" : "", "..", high_is_open ? "<" : "", high);
}

// The widest words of the notation that the dtypes fill, and then the other dtypes by name.
std::string dtypes_text(std::vector<DType> dtypes) {
  using enum Category;
  const std::array<std::pair<std::string_view, std::vector<Category>>, 6> groups{{
      {"any", {boolean, integer, floating, complex}},
      {"real", {integer, floating}},
      {"inexact", {floating, complex}},
      {"float", {floating}},
      {"int", {integer}},
      {"complex", {complex}},
  }};
  std::vector<std::string_view> words;
  for (const auto& [word, categories] : groups) {
    const auto belongs = [&own = categories](DType dtype) {
      return std::ranges::count(own, info(dtype).category) > 0;
    };
    if (std::ranges::count_if(dtypes, belongs) !=
        std::ranges::count_if(kDTypes, belongs, &DTypeInfo::dtype))
      continue;
    words.push_back(word);
    std::erase_if(dtypes, belongs);
  }
  for (const DType dtype : dtypes) words.push_back(info(dtype).name);
  return join(words, "|");
}

class Printer {
 public:
  Printer(const Draft& draft, const Signature& signature)
      : draft_(draft), ties_(draft.ties), input_(ties_.example.input), signature_(signature) {
    for (size_t b = 0; b < draft.batches.size(); ++b) {
      const Draft::Batch& batch = draft.batches[b];
      const bool is_plain = is_any(batch.length) && is_any(draft.symbols[batch.symbols[0]]);
      batch_names_.push_back(is_plain && is_used_once(batch.symbols[0]) ? ""
                                                                        : fresh_name(kBatchNames));
    }
    for (size_t s = 0; s < draft.symbols.size(); ++s) names_.push_back(name_for(s));
  }

  std::vector<std::string> item_texts(size_t p) const {
    std::vector<std::string> texts;
    const Argument& argument = input_.arguments[p];
    for (size_t i = 0; i < argument.items.size(); ++i) {
      const Item& item = argument.items[i];
      if (const auto* id = std::get_if<TensorId>(&item)) {
        texts.push_back(tensor_text(id->index));
      } else if (const auto cell = cell_at(Cell::Kind::integer, p, i)) {
        texts.push_back(integer_text(*cell));
      } else {
        const std::string& text = draft_.arguments[p].text;
        texts.push_back(text.empty() ? literal_text(item) : text);
      }
    }
    return texts;
  }

  std::vector<RuleLine> lines() const {
    std::vector<RuleLine> lines;
    std::vector<std::string> conditions;
    for (size_t p = 0; p < signature_.size(); ++p) {
      const Draft::ArgumentForm& form = draft_.arguments[p];
      if (form.is_free) continue;
      const std::string& name = signature_[p].name;
      RuleLine line{argument_key(name), item_texts(p), input_.arguments[p].is_list && !form.length};
      if (form.length) {
        line.texts.resize(1);
        conditions.push_back(form.same_length_as ? cat("len(", name, ") = len(",
                                                       signature_[*form.same_length_as].name, ")")
                                                 : condition(cat("len(", name, ")"), *form.length));
      }
      if (form.or_none && !input_.arguments[p].is_list) line.texts[0] += " or none";
      lines.push_back(std::move(line));
    }
    for (size_t b = 0; b < draft_.batches.size(); ++b) {
      if (!is_any(draft_.batches[b].length))
        conditions.push_back(
            condition(cat("len(", batch_names_[b], ")"), draft_.batches[b].length));
      if (draft_.symbols[draft_.batches[b].symbols[0]].low > 0)
        conditions.push_back(batch_names_[b] + " >= 1");
    }
    for (size_t s = 0; s < names_.size(); ++s) {
      if (names_[s].needs_condition && !is_any(draft_.symbols[s]))
        conditions.push_back(condition(names_[s].text, draft_.symbols[s]));
    }
    if (!conditions.empty()) lines.push_back({"where", conditions, conditions.size() > 1});
    return lines;
  }

 private:
  static constexpr auto kSizeNames =
      std::to_array<std::string_view>({"n", "m", "k", "p", "q", "r", "s", "t"});
  static constexpr auto kBatchNames = std::to_array<std::string_view>({"batch", "rest"});

  struct Name {
    std::string text;
    bool needs_condition = false;
    std::optional<size_t> stated_at;  // the cell whose line gives its range
  };

  static bool is_any(const Span& span) { return span.low == 0 && !span.high; }

  static std::string condition(const std::string& name, const Span& span) {
    if (span.is_single()) return cat(name, " = ", span.low);
    return span.high ? cat(name, " in ", span.text()) : cat(name, " >= ", span.low);
  }

  std::string fresh_name(std::span<const std::string_view> stems) {
    for (size_t i = 0;; ++i) {
      std::string name(stems[i % stems.size()]);
      if (i >= stems.size()) name += cat(1 + i / stems.size());
      if (std::ranges::count(signature_, name, &Parameter::name) +
              std::ranges::count(taken_, name) ==
          0)
        return taken_.emplace_back(name);
    }
  }

  // In a list of tensors, a size with no name would differ from item to item.
  bool is_used_once(size_t symbol) const {
    const std::vector<size_t> cells = ties_.cells_of(symbol);
    if (cells.size() != 1 || draft_.bounds_a_range(symbol)) return false;
    const Cell& cell = ties_.cells[cells[0]];
    return cell.kind == Cell::Kind::integer || !input_.argument_of(cell.owner).is_list;
  }

  std::optional<size_t> batch_of(size_t symbol) const {
    for (size_t b = 0; b < draft_.batches.size(); ++b) {
      if (std::ranges::count(draft_.batches[b].symbols, symbol) > 0) return b;
    }
    return std::nullopt;
  }

  Name name_for(size_t symbol) {
    const Span& span = draft_.symbols[symbol];
    if (batch_of(symbol)) return {};
    if (span.is_single()) return {cat(span.low)};
    const std::vector<size_t> cells = ties_.cells_of(symbol);
    for (const size_t c : cells) {
      const Cell& cell = ties_.cells[c];
      if (cell.kind == Cell::Kind::integer && ties_.terms[c].only_symbol() &&
          (is_used_once(symbol) ||
           !(input_.arguments[cell.owner].is_list || draft_.arguments[cell.owner].or_none)))
        return {signature_[cell.owner].name, false, c};
    }
    const bool is_size = !cells.empty() && ties_.cells[cells[0]].kind == Cell::Kind::size;
    if (is_size && is_any(span) && is_used_once(symbol)) return {"_"};
    return {fresh_name(kSizeNames), true};
  }

  std::optional<size_t> cell_at(Cell::Kind kind, size_t owner, size_t place) const {
    const auto found = std::ranges::find_if(ties_.cells, [&](const Cell& cell) {
      return cell.kind == kind && cell.owner == owner && cell.place == place;
    });
    if (found == ties_.cells.end()) return std::nullopt;
    return found - ties_.cells.begin();
  }

  std::string term_text(const Term& term) const {
    int64_t coefficient = term.coefficient;
    int64_t constant = term.constant;
    std::vector<std::string> factors;
    for (const size_t factor : term.factors) {
      const Span& span = draft_.symbols[factor];
      if (!span.is_single()) {
        factors.push_back(names_[factor].text);
      } else if (term.is_sum) {
        constant += span.low;
      } else {
        coefficient *= span.low;
      }
    }
    if (factors.empty() && !term.is_sum) constant += coefficient;
    if (!factors.empty() && coefficient != 1) factors.insert(factors.begin(), cat(coefficient));
    std::string text = join(factors, term.is_sum ? " + " : "*");
    if (term.slack && draft_.symbols[*term.slack].is_single()) {
      constant += draft_.symbols[*term.slack].low;
    } else if (term.slack) {
      text += cat(text.empty() ? "" : " + ", names_[*term.slack].text);
    }
    return text.empty() ? cat(constant) : plus(text, constant);
  }

  std::string integer_text(size_t cell) const {
    const auto symbol = ties_.terms[cell].only_symbol();
    return symbol && names_[*symbol].stated_at == cell ? draft_.symbols[*symbol].text()
                                                       : term_text(ties_.terms[cell]);
  }

  std::string end_text(const std::optional<End>& end) const {
    if (!end) return "";
    if (end->cells.empty()) return number_text(end->number);
    const bool needs_brackets = end->negated || end->cells.size() > 1;
    const std::string product = join(end->cells, "*", [&](size_t c) {
      const std::string text = term_text(ties_.terms[c]);
      return needs_brackets && text.find(' ') != std::string::npos ? cat("(", text, ")") : text;
    });
    return plus(cat(end->negated ? "-" : "", product), static_cast<int64_t>(end->number));
  }

  std::string sizes_text(size_t t) const {
    std::vector<std::string> sizes;
    for (size_t c = 0; c < ties_.cells.size(); ++c) {
      if (ties_.cells[c].kind != Cell::Kind::size || ties_.cells[c].owner != t) continue;
      const auto symbol = ties_.terms[c].only_symbol();
      const auto batch = symbol ? batch_of(*symbol) : std::nullopt;
      const char* mark = std::ranges::count(draft_.broadcast_cells, c) > 0 ? "#" : "";
      if (!batch) {
        sizes.push_back(mark + term_text(ties_.terms[c]));
      } else if (draft_.batches[*batch].symbols[0] == symbol) {
        sizes.push_back(batch_names_[*batch].empty() ? "..."
                                                     : cat("*", mark, batch_names_[*batch]));
      }
    }
    return join(sizes, ", ");
  }

  std::string tensor_text(size_t t) const {
    const Draft::TensorForm& form = draft_.tensors[t];
    std::string text = dtypes_text(form.dtypes);
    // Equal words stand for one dtype, so each other group with these words takes one more prime.
    for (size_t other = 0; other < form.leader && form.dtypes.size() > 1; ++other) {
      if (draft_.tensors[other].leader == other && draft_.tensors[other].dtypes == form.dtypes)
        text += "'";
    }
    text += cat("[", sizes_text(t), "]");
    if (form.structure != Structure::none)
      text += cat(" ", structure_words()[static_cast<size_t>(form.structure)]);
    if (!form.low && !form.high) return text;
    return cat(text, " in ",
               range_between(end_text(form.low), form.low && form.low->is_open, end_text(form.high),
                             form.high && form.high->is_open));
  }

  const Draft& draft_;
  const Ties& ties_;
  const Case& input_;
  const Signature& signature_;
  std::vector<std::string> taken_;
  std::vector<std::string> batch_names_;  // empty where none is needed
  std::vector<Name> names_;
};

}  // namespace

std::string Span::text() const {
  if (!listed.empty()) return join(listed, "|");
  return is_single() ? cat(low) : cat(low, "..", high ? cat(*high) : "");
}

void Draft::TensorForm::set(const Domain& domain) {
  const Range& range = domain.range;
  structure = domain.structure;
  low = high = std::nullopt;
  if (std::isfinite(range.low)) low = End{.number = range.low, .is_open = range.low_is_open};
  if (std::isfinite(range.high)) high = End{.number = range.high, .is_open = range.high_is_open};
}

bool Draft::bounds_a_range(size_t symbol) const {
  const auto uses = [&](const std::optional<End>& end) {
    return end &&
           std::ranges::any_of(end->cells, [&](size_t c) { return ties.terms[c].uses(symbol); });
  };
  return std::ranges::any_of(
      tensors, [&](const TensorForm& form) { return uses(form.low) || uses(form.high); });
}

std::vector<std::string> item_texts(const Draft& draft, const Signature& signature,
                                    size_t argument) {
  return Printer(draft, signature).item_texts(argument);
}

std::vector<RuleLine> lines_of(const Draft& draft, const Signature& signature) {
  return Printer(draft, signature).lines();
}

std::string literal_text(const Item& item) {
  if (const auto* number = std::get_if<Number>(&item)) {
    if (const auto* flag = std::get_if<bool>(number)) return *flag ? "true" : "false";
    return category(*number) == Category::integer ? to_text(*number) : float_text(as_real(*number));
  }
  const auto* word = std::get_if<std::string>(&item);
  if (word == nullptr) return "none";
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool is_bare = !word->empty() && *word != "none" && std::ranges::all_of(*word, is_plain);
  return is_bare ? *word : cat("'", *word, "'");
}

std::string range_text(const Range& range) {
  const auto text = [](double end) { return std::isfinite(end) ? number_text(end) : ""; };
  if (range.low == range.high) return text(range.low);
  return range_between(text(range.low), range.low_is_open, text(range.high), range.high_is_open);
}

}  // namespace opfuzz
