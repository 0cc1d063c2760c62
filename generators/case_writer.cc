#include <algorithm>

#include "generators/case_file.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

std::string key_text(const std::string& key) {
  const bool bare = !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
  return bare ? key : quote(key);
}

std::string number_text(const Number& number) {
  // TOML's integers are signed.
  if (std::holds_alternative<uint64_t>(number)) return quote(to_text(number));
  if (category(number) != Category::complex) return to_text(number);
  const Complex z = as_complex(number);
  return cat("{ re = ", float_text(z.real()), ", im = ", float_text(z.imag()), " }");
}

std::string tensor_text(const Case& input, const Tensor& tensor) {
  if (tensor.same_as >= 0)
    return cat("{ same_as = ", quote(input.tensor_name(tensor.same_as)), " }");
  std::string text =
      cat("{ dtype = ", quote(info(tensor.dtype).name), ", shape = ", to_text(tensor.shape));
  if (!tensor.has_usual_strides()) text += cat(", strides = ", to_text(tensor.strides));
  if (tensor.offset != 0) text += cat(", offset = ", tensor.offset);
  if (tensor.conj) text += ", conj = true";
  if (tensor.neg) text += ", neg = true";
  const bool literal =
      tensor.step == 0 && tensor.pattern_size() == element_count(tensor.distinct_shape());
  text += literal ? ", values = [" : ", pattern = [";
  for (int64_t i = 0; i < tensor.pattern_size(); ++i) {
    text += cat(i > 0 ? ", " : "", number_text(shortest(tensor.dtype, tensor.pattern_at(i))));
  }
  text += "]";
  if (tensor.step != 0) text += cat(", step = ", float_text(tensor.step));
  return text + " }";
}

std::string item_text(const Case& input, const Item& item) {
  if (const auto* number = std::get_if<Number>(&item)) return number_text(*number);
  if (const auto* text = std::get_if<std::string>(&item)) return quote(*text);
  if (const auto* id = std::get_if<TensorId>(&item))
    return tensor_text(input, input.tensors[id->index]);
  return "{ none = true }";
}

std::string destination_text(const Destination& destination) {
  const Layout& layout = destination.layout;
  std::string text;
  if (destination.kind == Destination::Kind::empty) text += "kind = \"empty\"\n";
  if (destination.kind == Destination::Kind::input) text += "kind = \"input\"\n";
  if (destination.dtype) text += cat("dtype = ", quote(info(*destination.dtype).name), "\n");
  if (!layout.depth.empty()) text += cat("depth = ", to_text(layout.depth), "\n");
  if (!layout.padding.empty()) text += cat("padding = ", to_text(layout.padding), "\n");
  if (layout.step != 1) text += cat("step = ", layout.step, "\n");
  if (layout.unit_stride >= 0) text += cat("unit_stride = ", layout.unit_stride, "\n");
  if (layout.offset != 0) text += cat("offset = ", layout.offset, "\n");
  if (layout.conj) text += "conj = true\n";
  if (layout.neg) text += "neg = true\n";
  return text;
}

}  // namespace

std::string write_case(const Case& input, const std::vector<Note>& notes) {
  std::string text = cat("format = ", kCaseFormat, "\noperator = ", quote(input.op),
                         "\ndevice = ", quote(input.device), "\n");
  if (input.seed != 0) text += cat("seed = ", input.seed, "\n");
  if (input.threads != 1) text += cat("threads = ", input.threads, "\n");
  if (input.poison) text += "poison = true\n";
  if (input.refusals) text += "refusals = true\n";

  text += "\n[arguments]\n";
  for (const Argument& argument : input.arguments) {
    const std::string items =
        join(argument.items, ", ", [&](const Item& item) { return item_text(input, item); });
    text +=
        cat(key_text(argument.name), " = ", argument.is_list ? cat("[", items, "]") : items, "\n");
  }
  if (input.destination != Destination{})
    text += cat("\n[out]\n", destination_text(input.destination));
  if (!notes.empty()) text += "\n[finding]\n";
  for (const Note& note : notes) {
    const std::string values = join(note.values, ", ", quote);
    text += cat(key_text(note.key), " = ", note.is_list ? cat("[", values, "]") : values, "\n");
  }
  return text;
}

}  // namespace opfuzz
