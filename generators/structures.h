// The structures of domain.h, one row or one matrix at a time.
#pragma once

#include <span>

#include "generators/bounds.h"

namespace opfuzz {

struct Material {
  Structure structure;
  DType dtype;
  Bounds bounds;
};

void draw_row(const Material& material, Style style, Random& random, std::span<Complex> row);
bool is_row_of(const Material& material, std::span<const Complex> row);

// Matrices are row-major. Of one that is not square, the leading square has the structure.
void draw_matrix(const Material& material, Style style, Random& random, std::span<Complex> matrix,
                 size_t columns);
bool is_matrix_of(const Material& material, std::span<const Complex> matrix, size_t columns);

}  // namespace opfuzz
