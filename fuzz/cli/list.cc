#include <iostream>

#include "fuzz/cli/commands.h"
#include "fuzz/properties/properties.h"
#include "generators/text.h"
#include "ops/catalog.h"

namespace opfuzz {
namespace {

std::string variant_words(const Operator& op) {
  std::vector<std::string> labels;
  for (const Variant& variant : op.variants) {
    if (std::ranges::count(labels, variant.label) == 0) labels.push_back(variant.label);
  }
  return join(labels, " ");
}

void describe(const Operator& op, PropertySet chosen, bool in_full) {
  std::string applying;
  std::string others;
  for (size_t p = 0; p < kProperties.size(); ++p) {
    if (!chosen[p]) continue;
    const std::string_view obstacle = kProperties[p].obstacle_for(op);
    if (obstacle.empty())
      applying += cat(" ", kProperties[p].name);
    else
      others += cat("  not ", kProperties[p].name, ": ", obstacle, "\n");
  }
  std::cout << op.name << "\n  variants: " << variant_words(op) << "\n  properties:" << applying
            << '\n';
  if (!op.has_kernel("cpu")) std::cout << "  no kernel for dense tensors on cpu\n";
  if (!in_full) return;
  std::cout << others << "  schema: " << one_line(op.schema) << '\n';
  for (const Variant& variant : op.variants)
    std::cout << "  calls " << variant.name << (variant.method ? " as a method" : "") << '\n';
}

}  // namespace

ExitStatus list_command(const Options& options) {
  const PropertySet chosen = parse_properties(options.properties);
  const Catalog catalog = load_catalog(options.libraries);
  const Selection selection = catalog.select(options.operands);
  for (const Operator* op : selection.operators) describe(*op, chosen, !options.operands.empty());
  for (const auto& [name, reason] : selection.left_out)
    std::cout << name << "\n  left out: " << reason << '\n';
  return kNoNewFinding;
}

}  // namespace opfuzz
