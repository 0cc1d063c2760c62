#include "fuzz/findings/wording.h"

#include <algorithm>

#include "fuzz/findings/device_words.h"
#include "fuzz/findings/phrases.h"
#include "generators/text.h"
#include "ops/lane_part.h"
#include "ops/overrun.h"

namespace opfuzz {
namespace {

// "differs from functional", and what to say where both calls are of one variant.
std::string difference_words(const Failure& failure, std::string_view what) {
  const Call& call = *failure.call;
  const Call& reference = *failure.reference;
  const std::string who = variant_words(*call.variant);
  if (call.variant != reference.variant) {
    const std::string other = variant_words(*reference.variant);
    if (failure.reference_is_wrong) return cat(other, " is wrong, though ", who, " is right,");
    return cat(who, " differs from ", other, what.empty() ? "" : " in ", what);
  }
  const std::string subject = what.empty() ? "the result" : cat("the result's ", what);
  if (call.input != reference.input) return cat(subject, " differs from that of expanded copies");
  return cat(subject,
             failure.reference_is_wrong ? " is wrong, though right on other layouts," : " changes");
}

std::string precision_words(const Failure& failure) {
  if (!failure.note.empty()) return failure.note;
  const auto& operands = failure.reference->operands;
  const bool is_double = std::ranges::any_of(operands, [](const Operand& operand) {
    return real_dtype(operand.image->view().dtype) == DType::float64;
  });
  return cat("the result is far from that in ",
             is_double || operands.empty() ? "float64" : "float32");
}

std::string symptom_words(const Failure& failure) {
  const Call& call = *failure.call;
  if (is_about_guise(failure.symptom)) return guise_words(failure);
  if (is_between_devices(failure)) return device_words(failure);
  if (call.differentiation != nullptr) return gradient_words(failure);
  if (is_about_lanes(failure)) return lane_words(failure);
  const std::string who = call.variant->index == 0 ? "" : variant_words(*call.variant) + " ";
  switch (failure.symptom) {
    case Symptom::signal: return who + "crashes";
    case Symptom::hang: return who + "hangs";
    case Symptom::runaway: return who + "allocates without bound";
    case Symptom::assertion: return who + "fails an internal assertion";
    case Symptom::shape: return difference_words(failure, "shape");
    case Symptom::dtype: return difference_words(failure, "dtype");
    case Symptom::values: return difference_words(failure, "");
    case Symptom::stray_write:
      if (is_overrun(failure)) return who + "writes outside memory that it allocated";
      return cat(who, "writes outside ", operand_words(call, failure.subject));
    case Symptom::stale: return who + "depends on memory that is no input";
    case Symptom::unrepeatable: return who + "gives another result each time";
    case Symptom::moved:
      return cat(who, "replaces the strides or storage of ", operand_words(call, failure.subject));
    case Symptom::input_changed:
      return cat(who, "changes ", operand_words(call, failure.subject),
                 ", which its schema does not allow,");
    case Symptom::changed_by_refusal:
      return cat(who, "changes ", operand_words(call, failure.subject), " and then refuses");
    case Symptom::grows: return who + "does not refuse a result that self cannot hold";
    case Symptom::aliases_input:
      return cat(who, "returns a view of ",
                 operand_words(call, call.results[failure.subject].shares_storage_with),
                 ", which its schema does not allow,");
    case Symptom::not_returned:
      return cat(who, "does not return ", operand_words(call, failure.subject));
    case Symptom::version:
      return cat(who, "does not move the version counter of ",
                 operand_words(call, failure.subject));
    case Symptom::unsafe_cast: return who + "accepts an unsafe cast";
    case Symptom::refuses: return who + "refuses what functional accepts";
    case Symptom::accepts: return who + "accepts what functional refuses";
    case Symptom::breaks_rule: return "accepts an input that breaks its rule";
    case Symptom::incorrect:
    case Symptom::special_result: return reference_words(failure);
    case Symptom::gradient:
    case Symptom::tangent:
    case Symptom::second_order:
    case Symptom::gradient_error: return gradient_words(failure);
    case Symptom::distribution: return distribution_words(failure);
    case Symptom::imprecise: return precision_words(failure);
    case Symptom::meta_result:
    case Symptom::meta_strides:
    case Symptom::meta_refuses:
    case Symptom::meta_accepts: return meta_words(failure);
    case Symptom::left_device: return "a result is not on the device of the inputs";
    default: break;
  }
  return "the sign of a zero, or which non-finite value comes back, depends on the layout or "
         "variant";
}

// Strides can be unusual in ways that PyTorch does not call non-contiguous.
std::string feature_words(const Operator& op, const Feature& feature, const Call& call) {
  const Traits& traits = op.traits;
  if (feature.oddity == Oddity::broadcast && !traits.elementwise && !traits.broadcasting &&
      !traits.third_party)
    return feature.subject + " is smaller than another argument";
  for (size_t i = 0; i < call.operands.size() && feature.oddity == Oddity::noncontiguous; ++i) {
    const View& view = call.operands[i].image->view();
    if (operand_words(call, i) != feature.subject || view.has_usual_strides()) continue;
    if (view.is_expanded()) return feature.subject + " has a stride of 0";
    return view.is_contiguous() ? feature.subject + " has an unusual stride on a size-1 dimension"
                                : describe(feature);
  }
  return describe(feature);
}

std::string comparison_detail(const Failure& failure, const std::string& name) {
  const auto& results = failure.call->results;
  const auto& references = failure.reference->results;
  if (results.size() != references.size())
    return got_and_expected(cat("len(", name, ")"), cat(results.size()), cat(references.size()));
  const Array& got = results[failure.subject].values;
  const Array& expected = references[failure.subject].values;
  if (got.shape != expected.shape)
    return got_and_expected(name + ".shape", to_text(got.shape), to_text(expected.shape));
  if (failure.symptom == Symptom::dtype ||
      (is_about_guise(failure.symptom) && got.dtype != expected.dtype))
    return got_and_expected(name + ".dtype", cat(info(got.dtype).name),
                            cat(info(expected.dtype).name));
  return element_detail(failure, name, got);
}

}  // namespace

std::string title_of(const Operator& op, const Failure& failure,
                     const std::vector<Feature>& features) {
  std::string title = cat(op.family, ": ", symptom_words(failure));
  const Guise* guise = failure.call->input->guise;
  const bool is_about_fakes =
      guise != nullptr && guise->kind == Guise::Kind::fake && failure.reference != nullptr;
  if (guise != nullptr && !is_about_guise(failure.symptom) && !is_about_fakes)
    title += " with " + guise->words;
  if (!features.empty()) {
    title += " when " + join(features, " and ", [&](const Feature& feature) {
               return feature_words(op, feature, *failure.call);
             });
  }
  if (title.ends_with(',')) title.pop_back();
  // A failure of `meta` names the meta device in its words, and the real one here.
  const std::string& device =
      (failure.reference != nullptr ? failure.reference : failure.call)->input->device;
  if (device != "cpu") title += cat(" (", device, ")");
  return one_line(title);
}

std::string detail_of(const Failure& failure, const std::string& name) {
  const Call& call = *failure.call;
  if (is_about_guise(failure.symptom) && !call.returned())
    return call.message.empty() ? "no result requires a gradient"
                                : "raises: " + message_words(call);
  if (is_between_devices(failure)) return comparison_detail(failure, name);
  if (is_about_lanes(failure)) return lane_detail(failure, name);
  switch (failure.symptom) {
    case Symptom::meta_result:
    case Symptom::meta_strides:
    case Symptom::meta_refuses:
    case Symptom::meta_accepts: return meta_detail(failure, name);
    case Symptom::imprecise:
    case Symptom::shape:
    case Symptom::dtype:
    case Symptom::values:
    case Symptom::stale:
    case Symptom::unrepeatable:
    case Symptom::special_value: return comparison_detail(failure, name);
    case Symptom::assertion:
    case Symptom::refuses:
    case Symptom::changed_by_refusal: return "raises: " + message_words(call);
    case Symptom::accepts: return "functional raises: " + message_words(*failure.reference);
    case Symptom::runaway: return cat("asks for ", call.bytes_asked >> 20, " MiB");
    case Symptom::stray_write: return is_overrun(failure) ? call.message : name + " is overwritten";
    case Symptom::left_device: return cat(name, " is not on ", call.input->device);
    case Symptom::moved:
      return cat(name, " had the result's shape and the strides ",
                 to_text(call.operands[failure.subject].image->view().strides),
                 ", and must keep them and its memory");
    case Symptom::input_changed:
      return name + (call.operands[failure.subject].reshaped ? " has another shape afterwards"
                                                             : " has other values afterwards");
    case Symptom::breaks_rule: return failure.note;
    case Symptom::incorrect:
    case Symptom::special_result: return reference_detail(failure, name);
    case Symptom::gradient:
    case Symptom::tangent:
    case Symptom::second_order:
    case Symptom::gradient_error: return gradient_detail(failure, name);
    case Symptom::distribution: return distribution_detail(failure, name);
    case Symptom::grows:
    case Symptom::unsafe_cast: return "returns, where an error is expected";
    default: return "";
  }
}

}  // namespace opfuzz
