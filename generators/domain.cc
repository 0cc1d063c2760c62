#include "generators/domain.h"

#include <algorithm>

#include "generators/structures.h"

namespace opfuzz {
namespace {

// A prime, so that a long tensor's pattern lines up with no vector width or row length.
constexpr int64_t kLongestPattern = 67;

// How many of the last dimensions one row or matrix spans: 0 where only the range applies.
size_t core_rank(Structure structure, size_t rank) {
  if (structure == Structure::none) return 0;
  if (structure < Structure::symmetric) return 1;
  return rank >= 2 ? 2 : 0;
}

// A tensor with no dimension is one row of one element.
int64_t core_size(const Dims& shape, size_t core) {
  if (shape.empty()) return 1;
  return shape.back() * (core == 2 ? shape[shape.size() - 2] : 1);
}

Material material_for(const Domain& domain, DType dtype) {
  Range range = domain.range;
  if (domain.structure == Structure::offsets || domain.structure == Structure::boundaries) {
    range.low = 0;
    range.low_is_open = false;
  }
  return {domain.structure, dtype, Bounds(range, dtype)};
}

void unexpand_core(Tensor& tensor, size_t core) {
  const Dims distinct = tensor.distinct_shape();
  if (core_size(distinct, core) == core_size(tensor.shape, core)) return;
  static_cast<View&>(tensor) = layout_of(tensor).view(tensor.dtype, tensor.shape);
}

void fill_range(Tensor& tensor, const Bounds& bounds, Style style, uint64_t seed) {
  const int64_t count = element_count(tensor.distinct_shape());
  const bool ramp_fits = bounds.low() <= 1 && bounds.high() >= static_cast<double>(count) &&
                         tensor.dtype != DType::boolean;
  if (style == Style::ramp && ramp_fits) return fill_values(tensor, style, count, seed);
  Random random(seed);
  const int64_t length = style == Style::constant ? 1 : std::min(count, kLongestPattern);
  for (int64_t i = 0; i < length; ++i) tensor.append(bounds.draw(random, style));
}

void fill_cores(Tensor& tensor, const Material& material, size_t core, Style style, uint64_t seed) {
  const int64_t size = core_size(tensor.shape, core);
  const int64_t most =
      size > 16 * kLongestPattern ? 1 : std::max<int64_t>(kLongestPattern / size, 3);
  const int64_t drawn = std::min(element_count(tensor.distinct_shape()) / size, most);
  tensor.pattern.resize(drawn * size * info(tensor.dtype).size, boost::container::default_init);
  Random random(seed);
  std::vector<Complex> values(size);
  for (int64_t done = 0; done < drawn; ++done) {
    if (core == 1) {
      draw_row(material, style, random, values);
    } else {
      draw_matrix(material, style, random, values, tensor.shape.back());
    }
    for (int64_t i = 0; i < size; ++i) tensor.set_pattern_at(done * size + i, values[i]);
  }
}

// The elements in row-major order, as far as they differ: whole cores of `size` that then repeat.
Array leading_elements(const Tensor& tensor, size_t core, int64_t size) {
  const Dims distinct = tensor.distinct_shape();
  if (core > 0 && core_size(distinct, core) != size) return tensor.elements();
  const int64_t period = tensor.pattern_size();
  if (tensor.step != 0 || period % size != 0 || period > element_count(distinct))
    return tensor.distinct_elements();
  Array values;
  values.dtype = tensor.dtype;
  values.bytes = tensor.pattern;
  return values;
}

}  // namespace

std::span<const std::string_view> structure_words() {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"", "sorted", "offsets", "boundaries", "distinct", "permutation", "probabilities",
       "log_probabilities", "boxes", "symmetric", "positive_definite", "invertible",
       "lower_triangular", "upper_triangular"});
  static_assert(kWords.size() == static_cast<size_t>(Structure::upper_triangular) + 1);
  return kWords;
}

void fill_domain(Tensor& tensor, const Domain& domain, Style style, uint64_t seed) {
  tensor.pattern.clear();
  tensor.step = 0;
  if (tensor.count() == 0) return;
  const Material material = material_for(domain, tensor.dtype);
  const size_t core = core_rank(domain.structure, tensor.shape.size());
  if (core == 0) return fill_range(tensor, material.bounds, style, seed);
  unexpand_core(tensor, core);
  fill_cores(tensor, material, core, style, seed);
}

bool is_in_domain(const Tensor& tensor, const Domain& domain) {
  if (tensor.count() == 0 || domain == Domain()) return true;
  const Material material = material_for(domain, tensor.dtype);
  const size_t core = core_rank(domain.structure, tensor.shape.size());
  const int64_t size = core == 0 ? 1 : core_size(tensor.shape, core);
  const Array elements = leading_elements(tensor, core, size);
  std::vector<Complex> values(size);
  for (int64_t start = 0; start < elements.count(); start += size) {
    for (int64_t i = 0; i < size; ++i) values[i] = as_complex(elements.at(start + i));
    const bool fits = core == 0   ? material.bounds.holds(values[0])
                      : core == 1 ? is_row_of(material, values)
                                  : is_matrix_of(material, values, tensor.shape.back());
    if (!fits) return false;
  }
  return true;
}

}  // namespace opfuzz
