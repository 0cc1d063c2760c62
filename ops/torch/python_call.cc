#include "ops/torch/python_call.h"

#include "generators/text.h"
#include "ops/device.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {
namespace {

std::string item_text(const Item& item, const Parameter& parameter,
                      const std::vector<std::string>& operands) {
  if (const auto* id = std::get_if<TensorId>(&item)) return operands[id->index];
  if (const auto* value = std::get_if<Number>(&item)) return number(*value);
  const auto* text = std::get_if<std::string>(&item);
  if (text == nullptr) return "None";
  if (parameter.type == Type::device) return cat("torch.device(", quote(memory_of(*text)), ")");
  return parameter.type == Type::dtype || parameter.closed_words ? attribute("torch", *text)
                                                                 : quote(*text);
}

// "torch.ops.aten.gelu.out"
std::string function_name(std::string_view name) {
  const size_t colons = name.find("::");
  const size_t dot = std::min(name.find('.'), name.size());
  const std::string packet = attribute(attribute("torch.ops", name.substr(0, colons)),
                                       name.substr(colons + 2, dot - colons - 2));
  return attribute(packet, dot < name.size() ? name.substr(dot + 1) : "default");
}

std::string by_keyword(const std::string& name, const std::string& value) {
  return identifier(name) == name ? cat(name, "=", value)
                                  : cat("**{", quote(name), ": ", value, "}");
}

}  // namespace

std::string Names::fresh(std::string_view wanted) {
  const std::string stem = identifier(wanted);
  std::string name = stem;
  for (int n = 2; !taken_.insert(name).second; ++n) name = cat(stem, "_", n);
  return name;
}

std::string CallWriter::operand_name(size_t index) const {
  if (index < call_.first_added_operand()) {
    std::string name = call_.input->tensor_name(index);
    std::erase_if(name, [](char c) { return c == '[' || c == ']'; });
    return name.starts_with("self") && name.size() <= 5 ? "x" + name.substr(4) : name;
  }
  size_t added = call_.first_added_operand();
  for (const Slot& slot : call_.variant->slots) {
    const size_t count = operands_taken(call_, slot);
    if (index < added + count)
      return slot.source == Slot::Source::destination_list ? cat(slot.name, index - added)
                                                           : slot.name;
    added += count;
  }
  return "out";
}

std::string CallWriter::written_out(size_t index) const {
  const Image& image = *call_.operands[index].image;
  const Array values = image.values();
  return TensorWriter(call_.input->device, call_.poison)
      .tensor(image.view(), image.has_values() ? &values : nullptr);
}

Lines CallWriter::define_operands(const std::function<bool(size_t)>& guarded) {
  Lines lines;
  for (size_t i = 0; i < call_.operands.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (operand.same_as >= 0) {
      operands_.push_back(operands_[operand.same_as]);
      continue;
    }
    std::string value = written_out(i);
    if (guarded && guarded(i)) {
      const Image& image = *operand.image;
      const Array values = image.values();
      const auto size = static_cast<int64_t>(info(values.dtype).size);
      const TensorWriter writer(call_.input->device, call_.poison);
      memory_ = names_.fresh("memory");
      lines.push_back(
          cat(memory_, " = ", writer.filled(values.dtype, {std::ssize(image.bytes()) / size})));
      value = writer.view_of(memory_, static_cast<int64_t>(kGuardBytes) / size, image.view(),
                             image.has_values() ? &values : nullptr);
    }
    operands_.push_back(names_.fresh(operand_name(i)));
    lines.push_back(cat(operands_.back(), " = ", value));
  }
  return lines;
}

std::string CallWriter::derived(size_t index, const CallWriter& other) const {
  if (index >= std::min(call_.first_added_operand(), other.call_.first_added_operand()))
    return written_out(index);
  const View& ours = call_.operands[index].image->view();
  const Image& theirs = *other.call_.operands[index].image;
  const std::string& name = other.operand(index);
  if (call_.input->device == kMetaDevice)
    return ours == theirs.view() && ours.is_plain() ? name + R"(.to("meta"))" : written_out(index);
  if (ours.dtype != theirs.view().dtype && ours.is_plain() && theirs.view().is_plain() &&
      ours.shape == theirs.view().shape &&
      converted(theirs.values(), ours.dtype).same_bytes(call_.operands[index].image->values()))
    return cat(name, ".to(torch.", info(ours.dtype).name, ")");
  if (ours.dtype != theirs.view().dtype || !broadcasts_to(theirs.view().shape, ours.shape) ||
      !expanded(theirs.values(), ours.shape).same_bytes(call_.operands[index].image->values())) {
    return written_out(index);
  }
  const bool shared = other.call_.operands[index].same_as >= 0;
  if (ours == theirs.view() && !shared) return name;
  if (!ours.is_plain()) return written_out(index);
  const std::string source =
      ours.shape == theirs.view().shape ? name : cat(name, ".expand(", list(ours.shape), ")");
  // `contiguous` leaves alone what PyTorch takes for contiguous, whatever else is odd about it.
  const bool copies = !theirs.view().is_contiguous() && ours.shape == theirs.view().shape;
  return source + (copies ? ".contiguous()" : ".clone(memory_format=torch.contiguous_format)");
}

void CallWriter::derive_operands(const CallWriter& other) {
  for (size_t i = 0; i < call_.operands.size(); ++i) operands_.push_back(derived(i, other));
}

Lines CallWriter::settings() const {
  Lines lines;
  // One that has a law should draw from the generator, even if it does not yet.
  if (call_.drew_random_numbers || op_.traits.law)
    lines.push_back(cat("torch.manual_seed(", call_.input->seed, ")"));
  return lines;
}

std::string CallWriter::slot_value(const Slot& slot, size_t& added) const {
  if (slot.source == Slot::Source::argument) {
    const Argument& argument = call_.input->arguments[slot.parameter];
    const std::string items = join(argument.items, ", ", [&](const Item& item) {
      return item_text(item, op_.signature[slot.parameter], operands_);
    });
    return argument.is_list ? cat("[", items, "]") : items;
  }
  const std::span<const std::string> taken =
      std::span(operands_).subspan(added, operands_taken(call_, slot));
  added += taken.size();
  if (slot.source == Slot::Source::destination_list) return cat("[", join(taken, ", "), "]");
  return taken.empty() ? "None" : taken[0];
}

bool CallWriter::is_default(const Slot& slot) const {
  return slot.source == Slot::Source::argument && slot.has_same_default &&
         call_.input->arguments[slot.parameter] == op_.signature[slot.parameter].default_value;
}

std::string CallWriter::function() const {
  CallWriter inner(op_, call_, names_);
  Lines parameters;
  for (size_t i = 0; i < call_.operands.size(); ++i) {
    const int earlier = call_.operands[i].same_as;
    const bool is_named = i < operands_.size() && identifier(operands_[i]) == operands_[i] &&
                          std::ranges::count(parameters, operands_[i]) == 0;
    if (earlier < 0) parameters.push_back(is_named ? operands_[i] : cat("_t", i));
    inner.operands_.push_back(earlier < 0 ? parameters.back()
                                          : std::string(inner.operands_[earlier]));
  }
  const std::string text = cat("lambda", parameters.empty() ? "" : " ", join(parameters, ", "),
                               ": ", inner.bare_expression());
  const Guise* guise = call_.input->guise;
  return guise != nullptr ? cat(guise->before, text, guise->after) : text;
}

std::string CallWriter::expression() const {
  if (call_.input->guise == nullptr) return bare_expression();
  Lines arguments;
  for (size_t i = 0; i < call_.operands.size(); ++i) {
    if (call_.operands[i].same_as < 0) arguments.push_back(operands_[i]);
  }
  return cat(function(), "(", join(arguments, ", "), ")");
}

std::string CallWriter::spelt_expression() const {
  const std::string& pattern = call_.variant->spelling->pattern;
  std::map<std::string, std::string> values;
  Lines rest;
  size_t added = call_.first_added_operand();
  for (const Slot& slot : call_.variant->slots) {
    std::string value = slot_value(slot, added);
    if (pattern.find(cat("{", slot.name, "}")) == std::string::npos) {
      if (!is_default(slot)) rest.push_back(by_keyword(slot.name, value));
      continue;
    }
    // Beside an infix operator, a number with a sign needs brackets.
    const bool is_number = slot.source == Slot::Source::argument &&
                           call_.input->arguments[slot.parameter].get<Number>();
    if (pattern.starts_with('(') && is_number && value.find_first_of("+-") != std::string::npos)
      value = cat("(", value, ")");
    values[slot.name] = std::move(value);
  }
  values["*"] = join(rest, ", ");
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '{') {
      text += pattern[i];
      continue;
    }
    const size_t end = pattern.find('}', i);
    const std::string& value = values.at(pattern.substr(i + 1, end - i - 1));
    if (value.empty() && text.ends_with(", ")) text.resize(text.size() - 2);
    text += value;
    i = end;
  }
  return text;
}

std::string CallWriter::bare_expression() const {
  const Variant& variant = *call_.variant;
  if (variant.spelling) return spelt_expression();
  // Up to here arguments go by position: Python cannot name "self" or "from", and tensors read
  // better so.
  size_t positional = 0;
  for (size_t i = 0; i < variant.slots.size(); ++i) {
    const Slot& slot = variant.slots[i];
    const bool is_tensor =
        slot.source != Slot::Source::argument || op_.signature[slot.parameter].type == Type::tensor;
    const bool unnameable = slot.name == "self" || identifier(slot.name) != slot.name;
    if (!slot.keyword_only && !is_default(slot) && (unnameable || (is_tensor && i == positional)))
      positional = i + 1;
  }
  std::string receiver;
  Lines arguments;
  size_t added = call_.first_added_operand();
  for (size_t i = 0; i < variant.slots.size(); ++i) {
    const Slot& slot = variant.slots[i];
    const std::string value = slot_value(slot, added);
    if (variant.method && slot.name == "self") {
      receiver = value;
    } else if (i < positional) {
      arguments.push_back(value);
    } else if (!is_default(slot)) {
      arguments.push_back(by_keyword(slot.name, value));
    }
  }
  const size_t colons = variant.name.find("::") + 2;
  const std::string callee =
      variant.method
          ? attribute(receiver, variant.name.substr(colons, variant.name.find('.') - colons))
          : function_name(variant.name);
  return cat(callee, "(", join(arguments, ", "), ")");
}

std::string CallWriter::result(size_t index, const std::string& returned) const {
  const Result& result = call_.results[index];
  if (result.operand >= 0) return operands_[result.operand];
  std::string text = cat(returned, result.returned >= 0 ? cat("[", result.returned, "]") : "",
                         result.item >= 0 ? cat("[", result.item, "]") : "");
  if (result.kind != Result::Kind::number) return text;
  return cat("torch.tensor(", text, ", dtype=torch.", info(result.values.dtype).name, ")");
}

}  // namespace opfuzz::python
