#include "linalg/dense.h"

namespace qt::linalg {
namespace {

Wide sum_of_squares(Matrix<const Quad> x) {
  Wide squares;
  for (int64_t i = 0; i < x.rows; ++i) squares = squares + Wide(x(i, 0)) * Wide(x(i, 0));
  return squares;
}

}  // namespace

double column_length(Matrix<const double> x) {
  double squares = 0;
  gemm<double>(Matrix<double>::row_major(&squares, 1, 1), x.transposed(), x);
  if (squares > 0x1p-900 && squares < 0x1p900) return std::sqrt(squares);
  const int largest = largest_exponent(x);
  if (largest == kNoExponent) return 0;
  squares = 0;
  for (int64_t i = 0; i < x.rows; ++i) squares += scaled_by(x(i, 0), -largest) * scaled_by(x(i, 0), -largest);
  return scaled_by(std::sqrt(squares), largest);
}

Quad column_length(Matrix<const Quad> x) { return square_root(sum_of_squares(x)).rounded(); }

double column_length(Matrix<const Complex<double>> x) {
  if (x.row_stride == 1) return column_length(interleaved(x.transposed()).transposed());
  return math::hypot(column_length(part_of(x, 0)), column_length(part_of(x, 1)));
}

Quad column_length(Matrix<const Complex<Quad>> x) {
  return square_root(sum_of_squares(part_of(x, 0)) + sum_of_squares(part_of(x, 1))).rounded();
}

}  // namespace qt::linalg
