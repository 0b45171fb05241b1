// Crout's LU on the window dot: step j finishes column j of L and row j of U, each entry in one dot.

#include "linalg/solve/crout.h"
#include "linalg/solve/lu.h"

namespace qt::linalg {
void factor_lu(Matrix<Quad> a, int64_t* pivots) {
  const int64_t steps = std::min(a.rows, a.columns);
  CroutSide lower(a, steps);
  CroutSide upper(a.transposed(), steps);
  for (int64_t j = 0; j < steps; ++j) {
    check_interrupt();
    const std::vector<Wide>& column = lower.eliminate(j, j, a);
    pivots[j] = std::max_element(column.begin() + j, column.end(), Wide::smaller_magnitude) - column.begin();
    if (pivots[j] != j) lower.swap(j, pivots[j]);
    const Quad pivot = a(j, j) = column[j].rounded();
    lower.store(j, pivot.is_zero() || !pivot.is_finite() ? 0 : 1 / Wide(pivot));
    upper.eliminate(j, j + 1, a.transposed());
    upper.store(j, 1);
  }
}

std::vector<Quad> column_sizes(Matrix<const Quad> a, bool upper_only) {
  std::vector<Quad> sizes(a.columns, 0);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = upper_only ? i : 0; j < a.columns; ++j) sizes[j] = std::max(sizes[j], math::abs(a(i, j)));
  }
  return sizes;
}

}  // namespace qt::linalg
