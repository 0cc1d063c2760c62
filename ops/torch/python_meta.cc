// The repros of `meta`.
#include <algorithm>

#include "generators/text.h"
#include "ops/torch/python_script.h"

namespace opfuzz::python {
namespace {

// A call with its own operands.
CallWriter prepared(Script& script, const Call& call) {
  CallWriter writer(script.request.op, call, script.names);
  script.show(writer.define_operands());
  return writer;
}

// The meta call, with no variables of its own where it only reads distinct operands.
CallWriter prepared_beside(Script& script, const Call& meta, const CallWriter& real) {
  if (std::ranges::any_of(meta.operands,
                          [](const Operand& each) { return each.written || each.same_as >= 0; }))
    return prepared(script, meta);
  CallWriter writer(script.request.op, meta, script.names);
  writer.derive_operands(real);
  return writer;
}

void write_refusal(Script& script) {
  const bool meta_refuses = script.failure.symptom == Symptom::meta_refuses;
  const CallWriter real = prepared(script, *script.failure.reference);
  const CallWriter meta = prepared_beside(script, *script.failure.call, real);
  script.allow_refusal(script.refusals());
  script.make_call(meta_refuses ? real : meta);
  script.open("try:");
  script.make_call(meta_refuses ? meta : real);
  script.close();
  script.catch_refusal();
  if (!meta_refuses)
    return script.fault(R"("the meta call returns, but the real one raises", repr(error))");
  script.fault_if("not isinstance(error, NotImplementedError)",
                  R"("expected a result, but the meta call raises", repr(error))");
}

bool is_about_aliasing(const Failure& failure) {
  const auto& meta = failure.call->results;
  const auto& real = failure.reference->results;
  return meta.size() == real.size() &&
         meta[failure.subject].shares_storage_with != real[failure.subject].shares_storage_with;
}

// Which operands share the result's storage.
std::string aliasing(const CallWriter& writer, const Call& call, const std::string& result) {
  Lines operands;
  for (size_t i = 0; i < call.operands.size(); ++i) operands.push_back(writer.operand(i));
  return cat("[", result, ".untyped_storage()._cdata == t.untyped_storage()._cdata for t in [",
             join(operands, ", "), "]]");
}

}  // namespace

void write_meta(Script& script) {
  const Failure& failure = script.failure;
  const Call& meta = *failure.call;
  const Call& real = *failure.reference;
  if (failure.symptom == Symptom::meta_refuses || failure.symptom == Symptom::meta_accepts)
    return write_refusal(script);
  const CallWriter on_real = prepared(script, real);
  const CallWriter on_meta =
      is_about_aliasing(failure) ? prepared(script, meta) : prepared_beside(script, meta, on_real);
  if (meta.results.size() != real.results.size()) {
    const std::string expected = script.make_call(on_real, "real");
    script.subject_name = script.make_call(on_meta, "meta");
    return script.check_equal(cat("len(", script.subject_name, ")"), cat("len(", expected, ")"));
  }
  const std::string expected = script.call_for_result(on_real, real, "real");
  const std::string got = script.subject_name = script.call_for_result(on_meta, meta, "meta");
  const Array& a = meta.results[failure.subject].values;
  const Array& b = real.results[failure.subject].values;
  if (failure.symptom == Symptom::meta_strides)
    return script.check_equal(got + ".stride()", expected + ".stride()");
  if (const Dims shape = with_sizes_from(meta, a.shape, b.shape); shape != b.shape) {
    // A size that depends on the data cannot be compared.
    std::string part = ".shape";
    if (std::ranges::count(a.shape, kSizeFromData) > 0) {
      part = shape.size() != b.shape.size()
                 ? ".dim()"
                 : cat(".shape[", std::ranges::mismatch(shape, b.shape).in1 - shape.begin(), "]");
    }
    return script.check_equal(got + part, expected + part);
  }
  if (a.dtype != b.dtype) return script.check_equal(got + ".dtype", expected + ".dtype");
  script.check_equal(aliasing(on_meta, meta, got), aliasing(on_real, real, expected));
}

}  // namespace opfuzz::python
