#include "fuzz/report/duplicates.h"

#include <algorithm>
#include <set>

#include "fuzz/report/kin.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

bool is_about_derivative(const Entry& entry) {
  return entry.kind.starts_with("gradient") || entry.kind == "tangent" ||
         entry.kind == "second_order";
}

// Whichever arguments have them. A size that differs, or is 0, is how most wrong calls look.
std::string oddities_of(const Entry& entry) {
  std::set<std::string> oddities;
  for (const std::string& feature : entry.features)
    oddities.insert(feature.substr(feature.find(':') + 1));
  for (const char* common : {"broadcast", "zero", "negative"}) oddities.erase(common);
  return join(oddities, ",");
}

// A missing check shows in any of these, as the memory around happens to lie.
bool is_unsafe(const Entry& entry) {
  return entry.kind == "crash" || entry.kind == "assertion" || entry.symptom == "stray_write" ||
         entry.symptom == "stale" || entry.symptom == "unrepeatable";
}

// The kinds in which one fault shows by turns.
std::string class_of(const Entry& entry, const std::string& oddities) {
  if (entry.kind == "gradient_error") return entry.kind;
  if (is_about_derivative(entry)) return "derivative";
  if (entry.kind.starts_with("meta")) return "meta";
  if (entry.variant == "out") return "out";
  if (oddities.find("noncontiguous") != std::string::npos) return "layout";
  if (is_unsafe(entry)) return "unsafe";
  return entry.kind == "wrong" && oddities.find("lazy") != std::string::npos ? "layout"
                                                                             : entry.kind;
}

// The place in the library's source of an internal assertion.
std::string assertion_site(const Entry& entry) {
  constexpr std::string_view kMark = "INTERNAL ASSERT FAILED at ";
  const size_t start = entry.detail.find(kMark);
  if (start == std::string::npos) return "";
  return entry.detail.substr(start, entry.detail.find(',', start) - start);
}

// How an error begins that a valid call should not raise, without its sizes.
std::string error_words(const Entry& entry) {
  constexpr size_t kTellingLength = 60;
  if (entry.kind != "gradient_error" && !entry.kind.ends_with("refuses")) return "";
  // Python names the function first.
  const size_t name_end = entry.detail.find("() got ");
  std::string words = entry.detail.substr(name_end == std::string::npos ? 0 : name_end);
  std::erase_if(words, [](char c) { return c >= '0' && c <= '9'; });
  return cat(entry.kind, " ", words.substr(0, kTellingLength));
}

// Two findings that share one of these probably have one cause.
struct Signs {
  std::vector<std::string> sure;  // a duplicate passes these on to its lead
  std::vector<std::string> likely;
};

Signs signs_of(const Entry& entry) {
  if (entry.known) return entry.fault.empty() ? Signs() : Signs{{entry.fault}};
  if (!entry.family.starts_with("aten::")) return {};
  const std::string oddities = oddities_of(entry);
  const auto stem = [&](const std::string& family) {
    return is_about_derivative(entry) ? forward_of(stem_of(family)) : stem_of(family);
  };
  Signs signs;
  for (const std::string& inner : entry.through)
    signs.sure.push_back(cat(stem(inner), " ", class_of(entry, oddities)));
  const std::string own = stem(entry.family);
  signs.sure.push_back(cat(own, " ", class_of(entry, oddities)));

  if (!oddities.empty() && entry.variant != "out")
    signs.likely.push_back(cat(forward_of(own), " with ", oddities));
  const std::string kin = kin_of(own);
  signs.likely.push_back(cat(kin, " ", class_of(entry, oddities)));
  // A private operator that checks nothing fails in many ways, and so does its derivative.
  const bool trusts = entry.family.starts_with("aten::_") || entry.family.ends_with("_backward");
  const bool misreads = entry.symptom == "values" || entry.symptom == "shape";
  if ((is_unsafe(entry) && entry.variant != "out") ||
      (trusts && (entry.kind == "gradient_error" || misreads)))
    signs.likely.push_back(cat(kin, " unsafe"));
  if (entry.kind == "special_value" || entry.symptom == "incorrect" || entry.symptom == "lane" ||
      entry.symptom == "imprecise" || entry.detail.ends_with("expected inf"))
    signs.likely.push_back(cat(kin, " formula"));
  if (entry.family.starts_with("aten::_") && entry.symptom != "gradient")
    signs.likely.push_back(entry.family);
  // A formula with a wrong size raises an error, or broadcasts and is silently wrong.
  if (entry.kind.starts_with("gradient") && oddities.empty())
    signs.likely.push_back(cat(entry.family, " backward"));
  if (entry.symptom != "values") signs.likely.push_back(cat(entry.family, " ", entry.symptom));
  // The code behind each of these is generated, for all operators by one program.
  if (entry.kind == "tangent" && entry.variant == "inplace" && oddities == "shared")
    signs.likely.emplace_back("in-place tangent");
  if (entry.kind == "version" && entry.variant != "out" && entry.features.empty())
    signs.likely.push_back(entry.kind);
  if (entry.kind == "meta_accepts" && std::ranges::count(entry.through, entry.family) > 0)
    signs.likely.emplace_back("in-place meta");
  if (entry.variant.starts_with("python:torch.") && entry.symptom == "shape")
    signs.likely.emplace_back("binding");
  for (std::string sign : {assertion_site(entry), error_words(entry)}) {
    if (!sign.empty()) signs.likely.push_back(std::move(sign));
  }
  return signs;
}

}  // namespace

std::string Leads::add(const Entry& entry) {
  const Signs signs = signs_of(entry);
  std::vector<std::string> all;
  // A known finding must never hide a new one, and nor must one on another device.
  for (const auto* some : {&signs.sure, &signs.likely}) {
    for (const std::string& sign : *some)
      all.push_back(cat(entry.standing(), " ", entry.device, " ", sign));
  }
  const auto shared = std::ranges::find_if(all, [&](const std::string& sign) {
    const auto lead = ids_.find(sign);
    return lead != ids_.end() && lead->second != entry.id;
  });
  const std::string lead = shared != all.end() ? ids_.at(*shared) : "";
  if (!lead.empty()) all.resize(signs.sure.size());
  for (std::string& sign : all) ids_.emplace(std::move(sign), lead.empty() ? entry.id : lead);
  return lead;
}

void mark_duplicates(Record& record) {
  std::vector<Entry*> entries;
  for (Entry& entry : record.findings) {
    entry.duplicate_of.clear();
    if (!entry.advice && record.report.settings.command == "run") entries.push_back(&entry);
  }
  // The operator that has the fault leads those that call it.
  std::ranges::stable_sort(entries, {}, [](const Entry* entry) { return entry->through.size(); });
  Leads leads;
  for (Entry* entry : entries) entry->duplicate_of = leads.add(*entry);
}

}  // namespace opfuzz
