// The repros of `reference`.
#include <algorithm>

#include "generators/text.h"
#include "ops/reference/reference.h"
#include "ops/torch/python_script.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {
namespace {

using formula::Formula;
using formula::Node;
using Spelling = std::pair<std::string_view, std::string_view>;

// A digit in braces is an operand. Any other function is the method of its name.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"neg", "(-{0})"},
    {"real", "{0}.real"},
    {"adjoint", "{0}.mH"},
    {"full_rank", "{0}"},
    {"positive_definite", "{0}"},
    {"sum", "{0}.sum({1}, bool({2}))"},
    {"diagonal", "{0}.diagonal(0, -2, -1)"},
    {"eye_like", "torch.ones_like({0}).tril().triu()"},
    {"lu_product", "torch.einsum(\"...ij,...jk,...kl->...il\", *torch.lu_unpack({0}, {1}))"},
});

std::string constant_text(const formula::Object& value) {
  if (!value.is_field()) return value.word() ? quote(*value.word()) : "None";
  std::string items = join(value.field().values, ", ", [](const formula::Value& v) {
    if (v.kind == formula::Kind::complex) return number(Complex(v.z()));
    const auto real = static_cast<double>(v.re);
    return number(real == std::floor(real) && std::abs(real) < 1e15 ? Number(as_integer(real))
                                                                    : real);
  });
  if (value.field().rank() > 0) return cat("[", items, "]");
  return items;
}

std::string without_parentheses(const std::string& text) {
  int depth = 0;
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    depth += text[i] == '(' ? 1 : text[i] == ')' ? -1 : 0;
    if (depth == 0) return text;
  }
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

class ReferenceWriter {
 public:
  explicit ReferenceWriter(Script& script) : script_(script) {}

  void write() {
    script_.show(writer_.define_operands());
    if (found_.identity != nullptr) return write_identity();
    std::string other;
    if (found_.other != nullptr) {
      CallWriter its_writer(*found_.other, *failure_.reference, script_.names);
      its_writer.derive_operands(writer_);
      other = script_.call_for_result(its_writer, *failure_.reference, "reference");
    }
    script_.subject_name = script_.call_for_result(writer_, call_, "result");
    if (found_.shape) {
      return script_.check_equal(
          cat("list(", script_.subject_name, ".shape)"),
          other.empty() ? list(*found_.shape) : cat("list(", other, ".shape)"));
    }
    const Array& values = call_.results[failure_.subject].values;
    const std::string got = item(script_.subject_name, values.shape);
    if (is_minor(failure_.symptom)) return write_special(got);
    if (found_.is_any_finite || !is_finite(as_complex(failure_.expected)))
      return write_finiteness(got, found_.is_any_finite);
    const bool is_moved = failure_.allowed == 0;
    write_distance(got, !other.empty()
                            ? item(other, values.shape)
                            : number(is_moved ? failure_.expected
                                              : shortest(values.dtype, failure_.expected)));
  }

 private:
  std::string item(const std::string& tensor, const Dims& shape) const {
    return cat(tensor, shape.empty() ? "" : list(unravel(failure_.element, shape)), ".item()");
  }

  // Gives the variables' names.
  std::pair<std::string, std::string> keep(const std::string& got, const std::string& expected) {
    std::pair names(script_.names.fresh("got"), script_.names.fresh("expected"));
    script_.add(cat(names.first, ", ", names.second, " = ", got, ", ", expected));
    return names;
  }

  static std::string report(const std::string& got, const std::string& expected) {
    return cat("\"got\", ", got, ", \"expected\", ", expected);
  }

  void write_distance(const std::string& got_value, const std::string& expected_value) {
    const auto [got, expected] = keep(got_value, expected_value);
    if (failure_.allowed == 0) return script_.check_equal(got, expected);
    const double seen = std::abs(as_complex(failure_.got) - as_complex(failure_.expected));
    script_.fault_if(cat("not abs(", got, " - ", expected,
                         ") <= ", tolerance(failure_.allowed, std::isnan(seen) ? INFINITY : seen)),
                     report(got, expected));
  }

  void write_finiteness(const std::string& got_value, bool is_to_be_finite) {
    script_.imports.insert("cmath");
    const auto [got, expected] =
        keep(got_value, is_to_be_finite ? quote("a finite value") : number(failure_.expected));
    script_.fault_if(cat(is_to_be_finite ? "not " : "", "cmath.isfinite(", got, ")"),
                     report(got, expected));
  }

  void write_special(const std::string& got_value) {
    using enum Discrepancy::Part;
    const Complex z = as_complex(failure_.expected);
    const double right = found_.part == imaginary ? z.imag() : z.real();
    const std::string part = found_.part == whole ? "" : found_.part == real ? ".real" : ".imag";
    const auto [got, expected] = keep(got_value, number(failure_.expected));
    if (std::isfinite(right) && (right != 0 || found_.has_any_sign)) {
      script_.imports.insert("cmath");
      return script_.fault_if(cat("not cmath.isfinite(", got, part, ")"), report(got, expected));
    }
    const auto text = [&](const std::string& name) {
      return found_.has_any_sign ? cat("repr(abs(", name, part, "))")
                                 : cat("repr(", name, part, ")");
    };
    script_.fault_if(cat(text(got), " != ", text(expected)), report(got, expected));
  }

  void write_identity() {
    const bool only_writes =
        std::ranges::all_of(call_.results, [](const Result& r) { return r.operand >= 0; });
    returned_ = script_.make_call(writer_, only_writes ? "" : "result");
    const std::string left = script_.subject_name = script_.names.fresh("left");
    const std::string right = script_.names.fresh("right");
    const auto side = [&](size_t i) {
      return without_parentheses(text_of(*found_.identity->operands[i]));
    };
    script_.show({cat(left, " = ", side(0)), cat(right, " = ", side(1))});
    script_.add(cat(left, ", ", right, " = torch.broadcast_tensors(torch.as_tensor(", left,
                    "), torch.as_tensor(", right, "))"));
    write_distance(item(left, *found_.shape), item(right, *found_.shape));
  }

  // Products need one dtype, and the residual should not be the repro's own rounding.
  std::string widened(const std::string& tensor, DType dtype) const {
    const auto is_of_complex = [](const Result& r) { return is_complex(r.values.dtype); };
    const bool any_complex = std::ranges::any_of(call_.results, is_of_complex);
    const DType wide = any_complex || is_complex(dtype) ? DType::complex128 : DType::float64;
    if (!is_inexact(dtype) || dtype == wide) return tensor;
    return tensor + (is_complex(wide) ? ".cdouble()" : ".double()");
  }

  std::string text_of(const Node& node) const {
    if (node.type == Node::Type::constant) return constant_text(node.constant);
    if (node.type == Node::Type::result)
      return widened(writer_.result(node.index, returned_), call_.results[node.index].values.dtype);
    if (node.type == Node::Type::argument) {
      const size_t tensor = std::get<TensorId>(call_.input->arguments[node.index].items[0]).index;
      return widened(writer_.operand(tensor), call_.input->tensors[tensor].dtype);
    }
    Lines operands;
    for (const Formula& operand : node.operands) operands.push_back(text_of(*operand));
    if (node.type == Node::Type::list) return cat("[", join(operands, ", "), "]");
    if (std::isalpha(node.name[0]) == 0)
      return cat("(", operands[0], " ", node.name, " ", operands[1], ")");
    const auto* spelling = std::ranges::find(kSpellings, node.name, &Spelling::first);
    if (spelling == kSpellings.end())
      return cat(operands[0], ".", node.name, "(", join(std::span(operands).subspan(1), ", "), ")");
    std::string text;
    for (size_t i = 0; i < spelling->second.size(); ++i) {
      const bool is_operand = spelling->second[i] == '{';
      text += is_operand ? operands[spelling->second[i + 1] - '0']
                         : std::string(1, spelling->second[i]);
      i += is_operand ? 2 : 0;
    }
    return text;
  }

  Script& script_;
  const Failure& failure_ = script_.failure;
  const Call& call_ = *failure_.call;
  const Discrepancy& found_ = std::any_cast<const Discrepancy&>(failure_.evidence);
  CallWriter writer_{script_.request.op, call_, script_.names};
  std::string returned_;
};

}  // namespace

void write_reference(Script& script) { ReferenceWriter(script).write(); }

}  // namespace opfuzz::python
