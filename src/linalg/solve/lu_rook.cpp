// Crout's LU with rook pivoting (Neal and Poole, 1992). Each pivot is the largest of both its row and its column, which
// rules out exponential growth (Foster, 1997). The search needs only a few rows and columns of each Schur complement.
#include "linalg/solve/lu.h"

namespace qt::linalg {
namespace {

// Writes column k of the Schur complement after j steps, from row j on, and returns the row of its largest entry. On
// the transposed factors, it does the same for a row.
template <class T>
int64_t eliminate(Matrix<T> a, int64_t j, int64_t k, Matrix<T> line) {
  const int64_t count = a.rows - j;
  copy_matrix(line.row_range(j, count), a.block(j, k, count, 1));
  gemm<T>(line.row_range(j, count), a.block(j, 0, count, j), a.block(0, k, j, 1), Update::subtract);
  return j + largest_row(line.row_range(j, count));
}

}  // namespace

template <class T>
void factor_lu_rook(Matrix<T> a, int64_t* pivots, int64_t* column_order) {
  const Dense<T> column(a.rows, 1);
  const Dense<T> row(a.rows, 1);
  const Matrix<T> sides[] = {a, a.transposed()};
  const Matrix<T> lines[] = {column, row};
  for (int64_t j = 0; j < a.rows; ++j) {
    check_interrupt();
    // The pivot's row and column. Each move makes the pivot larger, so the search ends.
    int64_t place[] = {eliminate<T>(a, j, j, column), j};
    RealOf<T> size = math::abs(column(place[0], 0));
    for (int side = 1;; side = 1 - side) {
      const int64_t best = eliminate(sides[side], j, place[1 - side], lines[side]);
      if (!(math::abs(lines[side](best, 0)) > size)) break;
      size = math::abs(lines[side](best, 0));
      place[side] = best;
    }
    for (const int side : {0, 1}) {
      swap_rows(sides[side], j, place[side]);
      swap_rows(lines[side], j, place[side]);
    }
    pivots[j] = place[0];
    std::swap(column_order[j], column_order[place[1]]);
    const T pivot = a(j, j) = column(j, 0);
    for (int64_t i = j + 1; i < a.rows; ++i) {
      a(i, j) = pivot == T{} ? T{} : column(i, 0) / pivot;
      a(j, i) = row(i, 0);
    }
  }
}

template void factor_lu_rook<float>(Matrix<float>, int64_t*, int64_t*);
template void factor_lu_rook<double>(Matrix<double>, int64_t*, int64_t*);
template void factor_lu_rook<Quad>(Matrix<Quad>, int64_t*, int64_t*);
template void factor_lu_rook<Complex<float>>(Matrix<Complex<float>>, int64_t*, int64_t*);
template void factor_lu_rook<Complex<double>>(Matrix<Complex<double>>, int64_t*, int64_t*);
template void factor_lu_rook<Complex<Quad>>(Matrix<Complex<Quad>>, int64_t*, int64_t*);

}  // namespace qt::linalg
