// Which values and dtypes an operator allows in its tensors.
#include <algorithm>
#include <map>
#include <set>

#include "fuzz/learn/widen.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Domain constant(double value) { return {{value, value}}; }

Sketch with_domain(Sketch sketch, size_t tensor, const Domain& domain) {
  sketch.domains[tensor] = domain;
  return sketch;
}

std::vector<Domain> safe_domains(const Tensor& tensor) {
  using enum Structure;
  if (is_inexact(tensor.dtype)) {
    return {{kFractions}, {{}, probabilities}, {{}, positive_definite}, constant(1),
            constant(0),  {{0, 8}, boxes},     {{0, 8}, sorted},        {{1, 4}},
            {{-1, -0.25}}};
  }
  const Array values = tensor.elements();
  const double last = as_real(values.at(values.count() - 1));
  return {constant(0), constant(1), {{0, std::max(last, 1.0)}, boundaries}, {{}, permutation}};
}

// Zeros are safe as positions, but as factors they would hide what is read past an end.
bool holds_data(const Sketch& example, size_t tensor, const Examiner& examiner) {
  std::set<int64_t> values{100};
  for (const Tensor& other : example.input.tensors)
    values.insert(other.shape.begin(), other.shape.end());
  return !is_inexact(example.input.tensors[tensor].dtype) &&
         std::ranges::all_of(values, [&](int64_t value) {
           return examiner.ask(with_domain(example, tensor, constant(static_cast<double>(value))))
               .is_clean();
         });
}

// The same ties, with values that tell the symbols apart.
Ties with_distinct_values(Ties ties, const Examiner& examiner) {
  constexpr auto kValues = std::to_array<int64_t>({3, 5, 7, 4, 6, 9});
  size_t next = 0;
  for (size_t symbol = 0; symbol < ties.values.size(); ++symbol) {
    if (ties.values[symbol] > 0 && ties.try_value(examiner, symbol, kValues[next % kValues.size()]))
      ++next;
  }
  return ties;
}

// Finds the range of a tensor of integers, which is often given by a size.
class IndexRange {
 public:
  IndexRange(const Ties& usual, const Ties& distinct, size_t tensor, const Examiner& examiner)
      : usual_(usual), distinct_(distinct), tensor_(tensor), examiner_(examiner) {
    std::vector<size_t> cells;
    for (size_t c = 0; c < usual.cells.size(); ++c) {
      if (std::ranges::none_of(cells,
                               [&](size_t seen) { return usual.terms[seen] == usual.terms[c]; }))
        cells.push_back(c);
    }
    for (const size_t c : cells) bounds_.push_back({c});
    for (const size_t a : cells) {
      for (const size_t b : cells) {
        if (a < b) bounds_.push_back({a, b});
      }
    }
  }

  void widen(int64_t safe, Draft::TensorForm& form) const {
    form.high = high_end(safe);
    form.low = End{.number = static_cast<double>(safe)};
    while (form.low->number > -2 && allows(distinct_, as_integer(form.low->number) - 1))
      --form.low->number;
    if (form.low->number > -2) return;
    if (form.high && !form.high->cells.empty()) {
      form.low = End{.cells = form.high->cells, .negated = true};
      if (!allows(distinct_, -value_of(distinct_, form.high->cells))) form.low = End{.number = -1};
    } else if (allows(distinct_, -100)) {
      form.low.reset();
    }
  }

 private:
  bool allows(const Ties& ties, int64_t value) const {
    return examiner_.allows(
        with_domain(ties.example, tensor_, constant(static_cast<double>(value))));
  }

  static int64_t value_of(const Ties& ties, const std::vector<size_t>& cells) {
    int64_t product = 1;
    for (const size_t c : cells) product *= ties.terms[c].value(ties.values);
    return product;
  }

  // It goes up in order: a position far past the end may miss the guard.
  std::optional<End> high_end(int64_t safe) const {
    std::set<int64_t> steps{2, 3, 4, 8, 16, 100, 256};
    steps.insert(safe + 1);
    for (const auto& cells : bounds_)
      steps.insert({value_of(distinct_, cells), value_of(distinct_, cells) + 1});
    int64_t last_allowed = safe;
    for (const int64_t value : steps) {
      if (value <= safe) continue;
      if (!allows(distinct_, value))
        return end_before(value, allows(distinct_, value - 1) ? value - 1 : last_allowed);
      last_allowed = value;
    }
    return std::nullopt;
  }

  End end_before(int64_t refused, int64_t allowed) const {
    for (const auto& cells : bounds_) {
      const int64_t past = refused - value_of(distinct_, cells);
      const int64_t there = value_of(usual_, cells) + past;
      if ((past == 0 || past == 1) && allows(usual_, there - 1) && !allows(usual_, there))
        return {.cells = cells, .is_open = past == 0};
    }
    return {.number = static_cast<double>(allowed)};
  }

  const Ties& usual_;
  const Ties& distinct_;
  size_t tensor_;
  const Examiner& examiner_;
  std::vector<std::vector<size_t>> bounds_;  // cells, and pairs of them
};

// The ends of the range must be allowed, and so must its special and ordinary values.
bool allows_domain(const Sketch& example, size_t tensor, const Domain& domain,
                   const Examiner& examiner) {
  const Range& range = domain.range;
  std::set<double> values{0};
  if (!range.low_is_open) values.insert(std::max(range.low, -1000.0));
  if (!range.high_is_open) values.insert(std::min(range.high, 1000.0));
  const auto allows_value = [&](double value) {
    return value < range.low || (value == range.low && range.low_is_open) ||
           examiner.allows(with_domain(example, tensor, constant(value)));
  };
  Sketch nan = example;
  nan.domains[tensor].reset();
  nan.input.tensors[tensor].pattern.clear();
  nan.input.tensors[tensor].append(std::numeric_limits<double>::quiet_NaN());
  const auto allows_style = [&](Style style) {
    Sketch other = example;
    if (auto built = with_domain(example, tensor, domain).build(style)) {
      other.input.tensors[tensor] = built->tensors[tensor];
      other.domains[tensor].reset();
    }
    return examiner.allows(other);
  };
  return (domain.structure != Structure::none || std::ranges::all_of(values, allows_value)) &&
         (domain != Domain() || examiner.allows(nan)) &&
         std::ranges::all_of(std::array{Style::tame, Style::kinks, Style::special}, allows_style);
}

// Floats can stand for positions too. Then a 1 runs off the end of some tensor of size 1.
bool holds_positions(const Ties& ties, size_t tensor, const Examiner& examiner) {
  for (size_t symbol = 0; symbol < ties.values.size() && examiner.is_unchecked; ++symbol) {
    const Sketch least = ties.with(symbol, 1);
    if (examiner.ask(with_domain(least, tensor, constant(1))).is_unsafe() &&
        examiner.ask(with_domain(least, tensor, constant(0))).is_clean())
      return true;
  }
  return false;
}

Sketch with_dtypes(Sketch sketch, const std::vector<size_t>& tensors, DType dtype) {
  for (const size_t t : tensors) {
    Tensor& tensor = sketch.input.tensors[t];
    // No integer lies between 0 and 1.
    if (!is_inexact(dtype) && sketch.domains[t] == Domain{kFractions})
      sketch.domains[t] = constant(1);
    tensor = retyped(tensor, dtype);
  }
  return sketch;
}

std::vector<DType> allowed_dtypes(const Draft& draft, const std::vector<size_t>& tensors,
                                  const Examiner& examiner) {
  const DType own = draft.ties.example.input.tensors[tensors[0]].dtype;
  // An open range that was learned on floats may hold no integer.
  const bool needs_fractions = std::ranges::any_of(tensors, [&](size_t t) {
    const Draft::TensorForm& form = draft.tensors[t];
    return is_inexact(own) &&
           (form.structure != Structure::none || (form.high && form.high->number <= 1));
  });
  std::vector<DType> dtypes;
  for (const DTypeInfo& type : kDTypes) {
    const bool is_far = needs_fractions && !is_inexact(type.dtype);
    if (type.dtype == own ||
        (!is_far && examiner.allows(with_dtypes(draft.ties.example, tensors, type.dtype))))
      dtypes.push_back(type.dtype);
  }
  return dtypes;
}

}  // namespace

void choose_safe_values(Sketch& example, const Examiner& examiner) {
  for (size_t t = 0; t < example.input.tensors.size(); ++t) {
    if (examiner.is_unchecked && holds_data(example, t, examiner)) {
      example.domains[t] = Domain{{1, 4}};
      continue;
    }
    for (const Domain& domain : safe_domains(example.input.tensors[t])) {
      if (!examiner.ask(with_domain(example, t, domain)).is_clean()) continue;
      example.domains[t] = domain;
      break;
    }
  }
}

void widen_values(Draft& draft, const Examiner& examiner) {
  const auto wide_domains = std::to_array<Domain>({{},
                                                   {{-1000, 1000}},
                                                   {{0, kInfinity}},
                                                   {{0, kInfinity, true}},
                                                   {{0, 1000}},
                                                   {{0, 1000, true}},
                                                   {{1, 1000}},
                                                   {{-1, 1}},
                                                   {{0, 1}},
                                                   {{0, 1, true}},
                                                   kBoxes,
                                                   {{0, 1, false, true}},
                                                   {{0, 1, true, true}}});
  const Ties& ties = draft.ties;
  const Ties distinct = with_distinct_values(ties, examiner);
  for (size_t t = 0; t < draft.tensors.size(); ++t) {
    Draft::TensorForm& form = draft.tensors[t];
    const Tensor& tensor = ties.example.input.tensors[t];
    Domain domain = ties.example.domains[t].value_or(constant(as_real(tensor.pattern_at(0))));
    if (info(tensor.dtype).category == Category::integer && domain.structure == Structure::none) {
      IndexRange(ties, distinct, t, examiner).widen(as_integer(domain.range.low), form);
      continue;
    }
    const bool is_position = is_inexact(tensor.dtype) && holds_positions(ties, t, examiner);
    const auto* wider = std::ranges::find_if(wide_domains, [&](const Domain& other) {
      const bool fits = other.structure == Structure::boxes
                            ? can_hold_boxes(tensor)
                            : !is_position || other.range.high_is_open;
      return fits && (is_inexact(tensor.dtype) || other == Domain()) &&
             allows_domain(ties.example, t, other, examiner);
    });
    if (wider != wide_domains.end()) domain = *wider;
    form.set(domain);
    for (size_t c = 0; c < ties.cells.size() && domain.structure == Structure::boundaries; ++c) {
      if (ties.cells[c].kind == Cell::Kind::end && ties.cells[c].owner == t)
        form.high = End{.cells = {c}};
    }
  }
}

// Tensors of one dtype stay tied, which is what most calls look like, unless one of them holds the
// others back, as an index does that happens to have the dtype of the data.
void widen_dtypes(Draft& draft, const Examiner& examiner) {
  std::map<DType, std::vector<size_t>> groups;
  for (size_t t = 0; t < draft.tensors.size(); ++t)
    groups[draft.ties.example.input.tensors[t].dtype].push_back(t);
  for (auto& [dtype, tensors] : groups) {
    std::vector<DType> dtypes = allowed_dtypes(draft, tensors, examiner);
    for (size_t i = tensors.size(); i-- > 0 && tensors.size() > 1 && dtypes.size() <= 2;) {
      std::vector<size_t> others = tensors;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      std::vector<DType> wider = allowed_dtypes(draft, others, examiner);
      if (wider.size() <= dtypes.size()) continue;
      draft.tensors[tensors[i]].dtypes = allowed_dtypes(draft, {tensors[i]}, examiner);
      draft.tensors[tensors[i]].leader = tensors[i];
      tensors = std::move(others);
      dtypes = std::move(wider);
    }
    for (const size_t t : tensors) {
      draft.tensors[t].dtypes = dtypes;
      draft.tensors[t].leader = tensors[0];
    }
  }
}

}  // namespace opfuzz
