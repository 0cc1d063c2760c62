#include <algorithm>
#include <charconv>
#include <limits>

#include "generators/case_file.h"
#include "generators/edit.h"
#include "generators/toml_file.h"

namespace opfuzz {
namespace {

constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
constexpr int64_t kMaxSize = int64_t{1} << 31;
constexpr size_t kMaxRank = 16;
constexpr int64_t kMaxLayoutGap = 1024;

// toml++ sorts a table by key; this is the order in the file.
std::vector<std::pair<std::string, const toml::node*>> in_file_order(const toml::table& table) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(key.str(), &node);
  std::ranges::sort(entries, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  return entries;
}

class CaseReader {
 public:
  CaseReader(std::string_view text, const std::string& name) : toml_(text, name) {
    file_.name = name;
  }

  CaseFile read() {
    const toml::table& root = toml_.root();
    const toml::node& format = toml_.require(root, "format");
    if (toml_.integer(format, "format", 1, kMost) > kCaseFormat) {
      toml_.fail(format,
                 cat("this file needs a newer opfuzz: this one reads format ", kCaseFormat));
    }
    toml_.allow_only(root, {"format", "operator", "device", "seed", "threads", "poison", "refusals",
                            "arguments", "out", "finding"});
    Case& input = file_.input;
    const toml::node& op = toml_.require(root, "operator");
    input.op = toml_.text(op, "operator");
    file_.operator_line = op.source().begin.line;
    if (const auto* node = root.get("device")) input.device = toml_.text(*node, "device");
    input.seed = integer_or(root, "seed", 0, 0, kMost);
    input.threads = static_cast<int>(integer_or(root, "threads", 1, 1, 256));
    input.poison = flag(root, "poison");
    input.refusals = flag(root, "refusals");
    if (const auto* node = root.get("arguments")) read_arguments(toml_.table(*node, "arguments"));
    if (const auto* node = root.get("out"))
      input.destination = read_destination(toml_.table(*node, "out"));
    if (const auto* node = root.get("finding")) {
      for (const auto& [key, value] : in_file_order(toml_.table(*node, "finding"))) {
        file_.notes.push_back(
            {key, toml_.texts(*value, quote(key)), value->is_array(), value->source().begin.line});
      }
    }
    return std::move(file_);
  }

 private:
  bool flag(const toml::table& table, std::string_view key) const {
    return table.contains(key) && toml_.boolean(*table.get(key), key);
  }

  int64_t integer_or(const toml::table& table, std::string_view key, int64_t absent, int64_t least,
                     int64_t most) const {
    return table.contains(key) ? toml_.integer(*table.get(key), key, least, most) : absent;
  }

  Dims dims(const toml::node& node, std::string_view what, int64_t least, int64_t most) const {
    const toml::array& list = toml_.array(node, what);
    if (list.size() > kMaxRank)
      toml_.fail(node, cat(what, " has more than ", kMaxRank, " dimensions"));
    Dims result;
    for (const toml::node& item : list)
      result.push_back(toml_.integer(item, cat("each item of ", what), least, most));
    return result;
  }

  DType dtype(const toml::node& node) const {
    const std::string name = toml_.text(node, "dtype");
    return toml_.at(node, [&] { return parse_dtype(name); });
  }

  Number number(const toml::node& node) const {
    if (node.is_boolean()) return node.as_boolean()->get();
    if (node.is_integer()) return node.as_integer()->get();
    if (const toml::table* parts = node.as_table()) {
      toml_.allow_only(*parts, {"re", "im"});
      const double real = toml_.real(toml_.require(*parts, "re"), "re");
      return Complex(real, toml_.real(toml_.require(*parts, "im"), "im"));
    }
    if (const auto* digits = node.as_string()) {
      uint64_t value = 0;
      const char* end = digits->get().data() + digits->get().size();
      const auto parsed = std::from_chars(digits->get().data(), end, value);
      if (parsed.ec == std::errc() && parsed.ptr == end)
        return value > kMost ? Number(value) : Number(static_cast<int64_t>(value));
    }
    return toml_.real(node, "an element");
  }

  void append_element(Tensor& tensor, const toml::node& node) const {
    const Number value = number(node);
    const DTypeInfo& type = info(tensor.dtype);
    tensor.append(value);
    const Complex given = as_complex(value);
    const Complex held = as_complex(tensor.pattern_at(tensor.pattern_size() - 1));
    // The largest 64-bit integers round up as doubles, to a value that their dtype does not hold.
    const bool saturated = category(value) >= Category::floating && type.size == sizeof(int64_t) &&
                           given.real() == type.highest;
    const bool fits = is_inexact(tensor.dtype)
                          ? category(value) <= type.category && is_finite(given) == is_finite(held)
                          : given == held && !saturated;
    if (!fits) toml_.fail(node, cat(to_text(value), " is no value of dtype ", type.name));
  }

  void read_values(const toml::table& table, Tensor& tensor) const {
    const int64_t count = element_count(tensor.distinct_shape());
    const bool closed = table.contains("pattern");
    if (closed && table.contains("values"))
      toml_.fail(table, "a tensor has values or a pattern, not both");
    if (!closed && table.contains("step"))
      toml_.fail(table, "step goes with pattern, not with values");
    const toml::node& list = toml_.require(table, closed ? "pattern" : "values");
    for (const toml::node& element : toml_.array(list, closed ? "pattern" : "values"))
      append_element(tensor, element);
    const int64_t given = tensor.pattern_size();
    if (closed ? given > count || (given == 0 && count > 0) : given != count) {
      toml_.fail(list,
                 cat("the tensor has ", count, " distinct elements, but ", given, " are given"));
    }
    if (const auto* step = table.get("step")) {
      tensor.step = toml_.real(*step, "step");
      if (!std::isfinite(tensor.step)) toml_.fail(*step, "step must be finite");
    }
  }

  Tensor tensor(const toml::table& table) {
    toml_.allow_only(
        table, {"dtype", "shape", "strides", "offset", "conj", "neg", "values", "pattern", "step"});
    const DType element_type = dtype(toml_.require(table, "dtype"));
    Tensor result{
        plain_view(element_type, dims(toml_.require(table, "shape"), "shape", 0, kMaxSize)), {}};
    if (const auto* strides = table.get("strides")) {
      result.strides = dims(*strides, "strides", 0, kMaxSize);
      if (result.strides.size() != result.shape.size())
        toml_.fail(*strides, "strides and shape differ in length");
    }
    result.offset = integer_or(table, "offset", 0, 0, kMaxSize);
    result.conj = flag(table, "conj");
    result.neg = flag(table, "neg");
    if (result.conj && !is_complex(result.dtype)) toml_.fail(table, "conj needs a complex dtype");
    if (result.neg && !is_inexact(result.dtype))
      toml_.fail(table, "neg needs a floating or complex dtype");
    const int64_t bytes = element_count(
        {std::max(result.count(), result.extent()), static_cast<int64_t>(info(result.dtype).size)});
    if (bytes > kMaxCaseBytes - bytes_used_) {
      toml_.fail(table, cat("the tensors are too large: a case may take ", kMaxCaseBytes >> 20,
                            " MiB in all"));
    }
    bytes_used_ += bytes;
    if (result.may_overlap())
      toml_.fail(table, "these strides make elements overlap; only a stride of 0 may");
    read_values(table, result);
    return result;
  }

  Item item(const toml::node& node) {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_array()) toml_.fail(node, "a list cannot hold a list");
    const toml::table* table = node.as_table();
    if (table == nullptr || table->contains("re")) return number(node);
    if (table->contains("none")) {
      toml_.allow_only(*table, {"none"});
      if (!flag(*table, "none")) toml_.fail(node, "none must be true");
      return None();
    }
    std::vector<Tensor>& tensors = file_.input.tensors;
    if (const auto* name = table->get("same_as")) {
      toml_.allow_only(*table, {"same_as"});
      references_.emplace_back(tensors.size(), name);
      tensors.emplace_back().same_as = 0;
    } else {
      tensors.push_back(tensor(*table));
    }
    return TensorId{tensors.size() - 1};
  }

  void read_arguments(const toml::table& table) {
    Case& input = file_.input;
    std::map<std::string, int> originals;
    for (const auto& [name, node] : in_file_order(table)) {
      file_.argument_lines[name] = node->source().begin.line;
      Argument argument{name, node->is_array(), {}};
      const auto add = [&](const toml::node& source) {
        const auto* id = std::get_if<TensorId>(&argument.items.emplace_back(item(source)));
        if (id == nullptr || input.tensors[id->index].same_as >= 0) return;
        originals[argument.is_list ? cat(argument.name, "[", argument.items.size() - 1, "]")
                                   : argument.name] = static_cast<int>(id->index);
      };
      if (argument.is_list) {
        std::for_each(node->as_array()->begin(), node->as_array()->end(), add);
      } else {
        add(*node);
      }
      input.arguments.push_back(std::move(argument));
    }
    for (const auto& [index, node] : references_) {
      const auto original = originals.find(toml_.text(*node, "same_as"));
      if (original == originals.end())
        toml_.fail(*node, "same_as must name a tensor that is written out in this file");
      bytes_used_ += input.tensors[original->second].count() *
                     static_cast<int64_t>(info(input.tensors[original->second].dtype).size);
      if (bytes_used_ > kMaxCaseBytes) toml_.fail(*node, "the tensors are too large");
      input.tensors[index].same_as = original->second;
    }
    tidy(input);
  }

  Destination read_destination(const toml::table& table) const {
    toml_.allow_only(table, {"kind", "dtype", "depth", "padding", "step", "unit_stride", "offset",
                             "conj", "neg"});
    Destination destination;
    if (const auto* node = table.get("kind")) {
      const std::string kind = toml_.text(*node, "kind");
      if (kind == "empty")
        destination.kind = Destination::Kind::empty;
      else if (kind == "input")
        destination.kind = Destination::Kind::input;
      else if (kind != "fitting")
        toml_.fail(*node, R"(kind must be "fitting", "empty" or "input")");
    }
    if (const auto* node = table.get("dtype")) destination.dtype = dtype(*node);
    Layout& layout = destination.layout;
    if (const auto* node = table.get("depth"))
      layout.depth = dims(*node, "depth", -kMaxLayoutGap, kMaxLayoutGap);
    if (const auto* node = table.get("padding"))
      layout.padding = dims(*node, "padding", 0, kMaxLayoutGap);
    layout.step = integer_or(table, "step", 1, 1, kMaxLayoutGap);
    layout.unit_stride = integer_or(table, "unit_stride", -1, 0, kMaxSize);
    layout.offset = integer_or(table, "offset", 0, 0, kMaxLayoutGap);
    layout.conj = flag(table, "conj");
    layout.neg = flag(table, "neg");
    return destination;
  }

  TomlFile toml_;
  CaseFile file_;
  std::vector<std::pair<size_t, const toml::node*>> references_;
  int64_t bytes_used_ = 0;
};

}  // namespace

CaseFile read_case(std::string_view text, const std::string& name) {
  if (text.size() > kMaxCaseFileBytes) {
    const auto line = 1 + std::count(text.begin(), text.begin() + kMaxCaseFileBytes, '\n');
    throw InputError(cat(name, ":", line, ": the file is too large: a case file may take ",
                         kMaxCaseFileBytes >> 20, " MiB"));
  }
  return CaseReader(text, name).read();
}

Case bind_arguments(const CaseFile& file, const Signature& signature) {
  const auto fail = [&](const std::string& argument, const std::string& problem) {
    const auto line = file.argument_lines.find(argument);
    throw InputError(cat(file.name, ":",
                         line != file.argument_lines.end() ? line->second : file.operator_line,
                         ": ", problem));
  };
  std::vector<std::string> names;
  names.reserve(signature.size());
  for (const Parameter& parameter : signature) names.push_back(parameter.name);
  for (const Argument& argument : file.input.arguments) {
    if (std::ranges::count(names, argument.name) > 0) continue;
    fail(argument.name, cat(file.input.op, " has no argument ", quote(argument.name),
                            suggestion(argument.name, names)));
  }
  Case bound = file.input;
  bound.arguments.clear();
  for (const Parameter& parameter : signature) {
    const auto given = std::ranges::find(file.input.arguments, parameter.name, &Argument::name);
    if (given != file.input.arguments.end()) {
      // A schema's own default need not be a value that the generators would make.
      const auto problem =
          *given == parameter.default_value ? std::nullopt : type_error(parameter, *given);
      if (problem) fail(parameter.name, *problem);
      bound.arguments.push_back(*given);
    } else if (parameter.default_value) {
      bound.arguments.push_back(*parameter.default_value);
    } else {
      fail(parameter.name, cat(file.input.op, " needs the argument ", parameter.name));
    }
  }
  tidy(bound);
  return bound;
}

}  // namespace opfuzz
