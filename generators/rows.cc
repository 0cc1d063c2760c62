// The structures along the last dimension.
#include <algorithm>
#include <numeric>

#include "generators/structures.h"

namespace opfuzz {
namespace {

// A longer row repeats so many drawn values, which keeps it cheap.
constexpr size_t kMostDrawn = 67;
constexpr size_t kCorners = 4;

using Reals = SmallVector<double, kMostDrawn>;

Reals draw_reals(const Bounds& bounds, Style style, Random& random, size_t length) {
  Reals values(style == Style::constant ? 1 : std::min(length, kMostDrawn));
  for (double& value : values) value = bounds.draw_real(random, style);
  return values;
}

void shuffle(std::span<Complex> row, Random& random) {
  for (size_t i = row.size(); i > 1; --i) std::swap(row[i - 1], row[random.below(i)]);
}

bool has_ties(std::span<const Complex> row) {
  SmallVector<std::pair<double, double>, kMostDrawn> values;
  for (const Complex z : row) {
    if (!is_nan(z)) values.emplace_back(z.real(), z.imag());
  }
  std::sort(values.begin(), values.end());
  return std::adjacent_find(values.begin(), values.end()) != values.end();
}

void draw_sorted(const Material& material, Style style, Random& random, std::span<Complex> row) {
  Reals values = draw_reals(material.bounds, style, random, row.size());
  std::sort(values.begin(), values.end());
  for (size_t i = 0; i < row.size(); ++i) row[i] = values[i * values.size() / row.size()];
  if (material.structure == Structure::sorted) return;
  if (material.structure == Structure::boundaries && material.bounds.has_high())
    row.back() = material.bounds.high();
  row.front() = 0;
}

bool is_sorted_row(const Material& material, std::span<const Complex> row) {
  if (!std::ranges::is_sorted(row, {}, [](Complex z) { return z.real(); })) return false;
  if (material.structure == Structure::sorted) return true;
  const bool must_end =
      material.structure == Structure::boundaries && material.bounds.has_high() && row.size() > 1;
  return row.front() == 0.0 && (!must_end || row.back() == material.bounds.high());
}

// Evenly spaced values inside the bounds.
struct Grid {
  double first;
  double step;
  size_t slots;
  bool is_enough;  // the dtype tells as many of them apart as the row needs
};

Grid grid_for(const Material& material, size_t length) {
  const Bounds& bounds = material.bounds;
  const DTypeInfo& type = info(material.dtype);
  const double width = bounds.high() - bounds.low();
  const auto wanted = static_cast<double>(2 * length);
  const bool inexact = is_inexact(material.dtype);
  const double step = inexact ? std::min(0.25, width / wanted) : 1;
  const double slots = inexact ? wanted : std::min(wanted, width + 1);
  const double reach = step * (slots - 1);
  const double first =
      std::max(bounds.low(), std::min(-step * static_cast<double>(length), bounds.high() - reach));
  const double largest = std::max({std::abs(first), std::abs(first + reach), type.smallest_normal});
  const bool is_enough =
      slots >= static_cast<double>(length) && step > 2 * largest * std::max(type.epsilon, 0x1p-52);
  return {first, step, static_cast<size_t>(slots), is_enough};
}

void draw_distinct(const Material& material, Style style, Random& random, std::span<Complex> row) {
  if (row.size() <= kMostDrawn) {
    for (Complex& value : row) value = material.bounds.draw_real(random, style);
    if (!has_ties(row)) return;
  }
  // Each element takes one slot of its own stretch of the grid.
  const Grid grid = grid_for(material, row.size());
  for (size_t i = 0; i < row.size(); ++i) {
    const size_t start = i * grid.slots / row.size();
    const size_t slot = start + random.below((i + 1) * grid.slots / row.size() - start);
    row[i] = std::fmin(grid.first + grid.step * static_cast<double>(slot), material.bounds.high());
  }
  shuffle(row, random);
}

bool is_permutation_row(DType dtype, std::span<const Complex> row) {
  const double most = is_inexact(dtype) ? 2 / info(dtype).epsilon : info(dtype).highest;
  const auto length = static_cast<double>(row.size());
  if (length - 1 > most) return true;
  std::vector<bool> seen(row.size());
  for (const Complex z : row) {
    if (!(z.real() >= 0 && z.real() < length) || z != std::floor(z.real())) return false;
    const auto at = static_cast<size_t>(z.real());
    if (seen[at]) return false;
    seen[at] = true;
  }
  return true;
}

double draw_weight(Style style, Random& random) {
  switch (style) {
    case Style::constant: return 1;
    case Style::kinks:
    case Style::special:
    case Style::index: return static_cast<double>(random.below(3));
    case Style::wide:
    case Style::overflow: return std::exp2(-30 * random.unit());
    case Style::generic: return random.unit() + 0x1p-10;
    default: return static_cast<double>(1 + random.below(8));
  }
}

void draw_probabilities(const Material& material, Style style, Random& random,
                        std::span<Complex> row) {
  const bool inexact = is_inexact(material.dtype);
  for (Complex& value : row) value = inexact ? draw_weight(style, random) : 0;
  double total = std::accumulate(row.begin(), row.end(), Complex()).real();
  if (total == 0) row[random.below(row.size())] = total = 1;
  for (Complex& value : row) {
    const double share = value.real() / total;
    const double logarithm = inexact ? std::log(share) : 0;
    value = material.structure == Structure::probabilities ? share : logarithm;
  }
}

bool sums_to_one(const Material& material, std::span<const Complex> row) {
  const bool is_log = material.structure == Structure::log_probabilities;
  if (is_log && !is_inexact(material.dtype)) return true;
  double total = 0;
  for (const Complex z : row) {
    const double share = is_log ? std::exp(z.real()) : z.real();
    if (!(share >= 0) || z.imag() != 0) return false;
    total += share;
  }
  const DTypeInfo& type = info(material.dtype);
  const auto length = static_cast<double>(row.size());
  return std::abs(total - 1) <=
         type.epsilon * (4 + std::log(length) + length * type.smallest_normal) + length * 0x1p-52;
}

void draw_box(const Material& material, Style style, Random& random, std::span<Complex> row) {
  const std::span<Complex> corners = row.last(std::min(row.size(), kCorners));
  std::ranges::fill(row, 0);
  for (Complex& value : corners) value = material.bounds.draw_real(random, style);
  for (size_t i = 0; i + 2 < corners.size(); ++i) {
    if (corners[i].real() > corners[i + 2].real()) std::swap(corners[i], corners[i + 2]);
  }
}

bool are_inside(const Bounds& bounds, std::span<const Complex> values) {
  return std::ranges::all_of(values, [&](Complex z) { return bounds.holds_real(z.real()); });
}

bool is_box(const Material& material, std::span<const Complex> row) {
  const std::span<const Complex> corners = row.last(std::min(row.size(), kCorners));
  for (size_t i = 0; i + 2 < corners.size(); ++i) {
    if (corners[i].real() > corners[i + 2].real()) return false;
  }
  return are_inside(material.bounds, corners) &&
         std::ranges::all_of(row.first(row.size() - corners.size()),
                             [](Complex z) { return z == 0.0; });
}

}  // namespace

void draw_row(const Material& material, Style style, Random& random, std::span<Complex> row) {
  switch (material.structure) {
    case Structure::distinct: return draw_distinct(material, style, random, row);
    case Structure::permutation:
      for (size_t i = 0; i < row.size(); ++i) row[i] = static_cast<double>(i);
      if (style != Style::ramp) shuffle(row, random);
      return;
    case Structure::probabilities:
    case Structure::log_probabilities: return draw_probabilities(material, style, random, row);
    case Structure::boxes: return draw_box(material, style, random, row);
    default: return draw_sorted(material, style, random, row);
  }
}

bool is_row_of(const Material& material, std::span<const Complex> row) {
  switch (material.structure) {
    case Structure::distinct:
      return are_inside(material.bounds, row) &&
             (!grid_for(material, row.size()).is_enough || !has_ties(row));
    case Structure::permutation: return is_permutation_row(material.dtype, row);
    case Structure::probabilities:
    case Structure::log_probabilities: return sums_to_one(material, row);
    case Structure::boxes: return is_box(material, row);
    default: return are_inside(material.bounds, row) && is_sorted_row(material, row);
  }
}

}  // namespace opfuzz
