// The structures of the last two dimensions. Each is built and mostly checked through a dominant
// diagonal, which takes quadratic time and survives rounding to any dtype.
#include <algorithm>

#include "generators/structures.h"

namespace opfuzz {
namespace {

template <class T>
struct Matrix {
  std::span<T> elements;
  size_t columns;

  size_t rows() const { return elements.size() / columns; }
  size_t order() const { return std::min(rows(), columns); }
  T& operator()(size_t row, size_t column) const { return elements[row * columns + column]; }
};

double weight(Complex z) { return std::abs(z.real()) + std::abs(z.imag()); }

double weight_beside(const auto& matrix, size_t row, size_t column) {
  double total = 0;
  for (size_t j = 0; j < matrix.order(); ++j) total += j == column ? 0 : weight(matrix(row, j));
  return total;
}

// Small enough that a row's sum fits every dtype: an integer matrix is a band.
Complex draw_entry(DType dtype, Style style, Random& random, size_t distance) {
  if (is_inexact(dtype)) {
    const bool is_small = style < Style::index || style == Style::kinks;
    return as_complex(
        rounded(dtype, draw_element(random, is_small ? style : Style::tame, dtype, 0)));
  }
  if (dtype == DType::boolean || distance > 4) return 0;
  return static_cast<double>(random.below(3));
}

bool is_kept(Structure structure, size_t row, size_t column) {
  if (structure == Structure::lower_triangular) return column <= row;
  return structure != Structure::upper_triangular || column >= row;
}

void mirror(const Matrix<Complex>& matrix) {
  for (size_t i = 0; i < matrix.order(); ++i) {
    for (size_t j = 0; j < i; ++j) matrix(j, i) = std::conj(matrix(i, j));
    matrix(i, i) = matrix(i, i).real();
  }
}

// So that a factorisation has to pivot, and determinants have both signs.
void shuffle_rows(const Matrix<Complex>& matrix, Random& random) {
  for (size_t i = matrix.order(); i > 1; --i) {
    const size_t other = random.below(i);
    for (size_t j = 0; j < matrix.columns; ++j) std::swap(matrix(i - 1, j), matrix(other, j));
  }
}

void draw_regular(const Material& material, Style style, Random& random,
                  const Matrix<Complex>& matrix) {
  const DType dtype = material.dtype;
  for (size_t i = 0; i < matrix.rows(); ++i) {
    for (size_t j = 0; j < matrix.columns; ++j) {
      const size_t distance = std::max(i, j) - std::min(i, j);
      matrix(i, j) =
          is_kept(material.structure, i, j) ? draw_entry(dtype, style, random, distance) : 0;
    }
  }
  if (material.structure == Structure::positive_definite) mirror(matrix);
  const bool is_general = material.structure == Structure::invertible;
  for (size_t i = 0; i < matrix.order(); ++i) {
    const double margin = 1 + static_cast<double>(random.below(8)) / 4;
    const double sign = is_general && info(dtype).lowest < 0 ? random.sign() : 1;
    matrix(i, i) = sign * (std::ceil(weight_beside(matrix, i, i) * 1.0625) + margin);
  }
  if (is_general) shuffle_rows(matrix, random);
}

bool is_hermitian(const Matrix<const Complex>& matrix) {
  for (size_t i = 0; i < matrix.order(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      const bool both_nan = is_nan(matrix(i, j)) && is_nan(matrix(j, i));
      if (matrix(i, j) != std::conj(matrix(j, i)) && !both_nan) return false;
    }
  }
  return true;
}

bool has_positive_diagonal(const Matrix<const Complex>& matrix) {
  for (size_t i = 0; i < matrix.order(); ++i) {
    if (matrix(i, i).imag() != 0 || !(matrix(i, i).real() > 0)) return false;
  }
  return true;
}

// Each row has an entry that outweighs its others, each in a column of its own.
bool is_dominant(const Matrix<const Complex>& matrix, bool on_diagonal) {
  std::vector<bool> taken(matrix.order());
  for (size_t i = 0; i < matrix.order(); ++i) {
    const auto row = matrix.elements.subspan(i * matrix.columns, matrix.order());
    const size_t j = on_diagonal ? i : std::ranges::max_element(row, {}, weight) - row.begin();
    if (taken[j] || magnitude(row[j]) <= weight_beside(matrix, i, j)) return false;
    taken[j] = true;
  }
  return true;
}

// Gaussian elimination. With no exchange of rows, the pivots must be positive too.
bool has_pivots(const Matrix<const Complex>& given, bool exchanges_rows, double epsilon) {
  std::vector<Complex> copy(given.elements.begin(), given.elements.end());
  const Matrix<Complex> matrix{copy, given.columns};
  const size_t order = matrix.order();
  const double least = epsilon * weight(std::ranges::max(copy, {}, weight));
  for (size_t k = 0; k < order; ++k) {
    size_t best = k;
    for (size_t i = k + 1; i < order && exchanges_rows; ++i) {
      if (weight(matrix(i, k)) > weight(matrix(best, k))) best = i;
    }
    for (size_t j = k; j < order; ++j) std::swap(matrix(k, j), matrix(best, j));
    if (!((exchanges_rows ? weight(matrix(k, k)) : matrix(k, k).real()) > least)) return false;
    for (size_t i = k + 1; i < order; ++i) {
      const Complex factor = matrix(i, k) / matrix(k, k);
      for (size_t j = k; j < order; ++j) matrix(i, j) -= factor * matrix(k, j);
    }
  }
  return true;
}

bool is_triangular(Structure structure, const Matrix<const Complex>& matrix) {
  for (size_t i = 0; i < matrix.rows(); ++i) {
    for (size_t j = 0; j < matrix.columns; ++j) {
      if (!is_kept(structure, i, j) && matrix(i, j) != 0.0) return false;
    }
  }
  return has_positive_diagonal(matrix);
}

}  // namespace

void draw_matrix(const Material& material, Style style, Random& random, std::span<Complex> matrix,
                 size_t columns) {
  if (material.structure != Structure::symmetric)
    return draw_regular(material, style, random, {matrix, columns});
  // A conjugate would leave a range that is not symmetric, so only a free matrix is complex.
  const bool is_free = !material.bounds.has_low() && !material.bounds.has_high();
  for (Complex& value : matrix) {
    value = is_free && is_inexact(material.dtype) ? as_complex(material.bounds.draw(random, style))
                                                  : material.bounds.draw_real(random, style);
  }
  mirror({matrix, columns});
}

bool is_matrix_of(const Material& material, std::span<const Complex> matrix, size_t columns) {
  const Matrix<const Complex> view{matrix, columns};
  if (material.structure == Structure::symmetric) {
    return is_hermitian(view) && std::ranges::all_of(matrix, [&](Complex z) {
             return material.bounds.holds(Complex(z.real(), z.real()));
           });
  }
  if (!std::ranges::all_of(matrix, is_finite)) return false;
  const double epsilon = std::max(info(material.dtype).epsilon, 0x1p-50);
  switch (material.structure) {
    case Structure::positive_definite:
      return is_hermitian(view) && has_positive_diagonal(view) &&
             (is_dominant(view, true) || has_pivots(view, false, epsilon));
    case Structure::invertible: return is_dominant(view, false) || has_pivots(view, true, epsilon);
    default: return is_triangular(material.structure, view);
  }
}

}  // namespace opfuzz
