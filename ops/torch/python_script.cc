#include "ops/torch/python_script.h"

#include "generators/complexity.h"
#include "generators/text.h"
#include "ops/meta_device.h"
#include "ops/tolerance.h"
#include "ops/torch/python_text.h"

namespace opfuzz::python {

std::string tolerance(double allowed, double seen) {
  return allowed == 0 ? "0" : float_text(tolerance_between(allowed, seen));
}

Script::Script(const ReproRequest& asked) : request(asked), failure(asked.failure) {
  for (const std::string& library : request.libraries)
    add(cat("torch.ops.load_library(", quote(library), ")"));
  if (request.prelude) {
    if (!request.prelude->source.empty()) add(request.prelude->source);
    for (const std::string& name : request.prelude->names) names.fresh(name);
  }
  const Case& input = *failure.call->input;
  if (input.device == kMetaDevice && !request.prelude && !request.op.traits.third_party) {
    add("# Python puts Meta kernels of its own over libtorch's. This takes them away.");
    add("torch._meta_registrations._meta_lib_dont_use_me_use_register_meta._destroy()");
  }
  // oneDNN blocks even a tiny call by the number of threads, and some blockings crash.
  const bool dies = failure.symptom == Symptom::signal && input.device.starts_with("cpu");
  if (input.threads > 1 || input.largest_tensor() > 1000 || dies)
    add(cat("torch.set_num_threads(", input.threads, ")"));
}

void Script::show(const Lines& lines) {
  for (const std::string& line : lines) {
    add(line);
    snippet_.push_back(line);
  }
}

void Script::open(const std::string& line) {
  add(line);
  indent_ += "    ";
}

void Script::set_environment(const std::string& line) {
  imports.insert("os");
  environment_ += line + "\n";
}

void Script::fault(const std::string& report) {
  add(cat("print(\"FAULT:\", ", report, ")"));
  add("raise SystemExit(1)");
}

void Script::fault_if(const std::string& condition, const std::string& report) {
  open(cat("if ", condition, ":"));
  fault(report);
  close();
}

void Script::allow_refusal(std::string_view errors) {
  imports.insert("contextlib");
  open(cat("with contextlib.suppress(", errors, "):  # a clear refusal is no fault"));
}

void Script::catch_refusal(bool or_allocation) {
  const std::string errors = cat(refusals(), or_allocation ? ", MemoryError" : "");
  const bool is_one = errors.find(',') == std::string::npos;
  open(cat("except ", is_one ? errors : cat("(", errors, ")"), " as error:"));
}

std::string Script::make_call(const CallWriter& writer, std::string_view kept_as) {
  const std::string name = kept_as.empty() ? "" : names.fresh(kept_as);
  show(writer.settings());
  show({name.empty() ? writer.expression() : cat(name, " = ", writer.expression())});
  return name;
}

std::string Script::call_for_result(const CallWriter& writer, const Call& call,
                                    std::string_view name) {
  const bool is_operand = call.results[failure.subject].operand >= 0;
  return writer.result(failure.subject, make_call(writer, is_operand ? "" : name));
}

void Script::check_equal(const std::string& got, const std::string& expected) {
  fault_if(cat(got, " != ", expected), cat("\"got\", ", got, ", \"expected\", ", expected));
}

std::string Script::is_assertion() const {
  constexpr std::string_view kByC10 = "INTERNAL ASSERT FAILED";
  constexpr size_t kTellingLength = 40;
  const std::string& message = failure.call->message;
  const bool is_pythons = request.prelude && message.find(kByC10) == std::string::npos;
  const auto telling = message.begin() + std::min(kTellingLength, message.size());
  const auto end = std::find_if(message.begin(), telling, [](unsigned char c) { return c > 127; });
  return cat(quote(is_pythons ? std::string_view(message.begin(), end) : kByC10), " in str(error)");
}

void Script::check_values(const std::string& got, const std::string& expected,
                          const Array& values) {
  const double seen = magnitude(as_complex(failure.got) - as_complex(failure.expected));
  const std::string place =
      values.shape.empty() ? "" : list(unravel(failure.element, values.shape));
  // Where another element is allowed more than this one's error, only this one can be compared.
  const bool whole = !is_minor(failure.symptom) && std::isfinite(failure.most_allowed) &&
                     !(seen <= 2 * failure.most_allowed);
  const std::string a = whole ? got : got + place;
  const std::string b = whole ? expected : expected + place;
  const std::string report = values.count() <= kFewElements / 4 && whole
                                 ? cat("\"got\", ", a, ".tolist(), \"expected\", ", b, ".tolist()")
                                 : cat(quote(place + " got"), ", ", got, place,
                                       ".item(), \"expected\", ", expected, place, ".item()");
  if (is_minor(failure.symptom))
    return fault_if(cat("repr(", a, ".item()) != repr(", b, ".item())"), report);
  if (!is_inexact(values.dtype)) return fault_if(cat(a, ".tolist() != ", b, ".tolist()"), report);
  const std::string_view widened = values.dtype == DType::complex32 ? ".cfloat()" : "";
  fault_if(cat("not torch.allclose(", a, widened, ", ", b, widened,
               ", rtol=0, atol=", tolerance(whole ? failure.most_allowed : failure.allowed, seen),
               ", equal_nan=True)"),
           report);
}

Repro Script::finished() const {
  std::string source = cat("# ", one_line(request.title), "\n");
  if (!imports.empty())
    source += cat("import ", join(imports, ", "), environment_.empty() ? ", " : "\n\n");
  source += cat(environment_, imports.empty() || !environment_.empty() ? "import " : "",
                "torch\n\n", join(lines_, "\n"), "\n");
  return {"repro.py", source, join(snippet_, "\n"), subject_name};
}

}  // namespace opfuzz::python
