#include "linalg/orthogonal/householder.h"

#include "linalg/runs.h"
#include "linalg/solve/triangular.h"

namespace qt::linalg {
namespace {

// Q = I - V S^-1 V', where S is the upper triangle of V'V with its diagonal halved (Joffrain and others, 2006).
template <class T>
void apply_block(Matrix<const T> v, Matrix<T> b, bool transposed) {
  if (b.columns == 0) return;
  const Dense<T> gram(v.columns, v.columns);
  const auto rows = adjoint(v);
  gemm<T>(gram, rows, v);
  for (int64_t i = 0; i < v.columns; ++i) {
    const RealOf<T> half = math::real(gram(i, i)) / 2;
    gram(i, i) = half == 0 ? T(1) : T(half);
    if constexpr (kIsComplex<T>) gram(i, i).im = half * (transposed ? v(i, i).im : -v(i, i).im);
  }
  const Dense<T> weights(v.columns, b.columns);
  gemm<T>(weights, rows, b);
  solve_triangular(gram, transposed ? Triangle::lower : Triangle::upper, Diagonal::stored, Matrix<T>(weights));
  gemm<T>(b, v, weights, Update::subtract);
}

// Starting from the identity, a block meets only zeros in the columns before its own.
template <class T>
void apply_blocks(Matrix<const T> v, Matrix<T> b, bool transposed, bool from_identity) {
  const int64_t block = reflector_block<T>(b.columns);
  const int64_t blocks = divide_up(v.columns, block);
  for (int64_t step = 0; step < blocks; ++step) {
    const int64_t first = (transposed ? step : blocks - 1 - step) * block;
    const int64_t skipped = from_identity ? first : 0;
    apply_block(v.block(first, first, v.rows - first, std::min(block, v.columns - first)),
                b.block(first, skipped, b.rows - first, b.columns - skipped), transposed);
  }
}

}  // namespace

template <class T>
RealOf<T> make_reflector(ConstMatrix<T> x, Matrix<T> v, Aligned aligned) {
  using Real = RealOf<T>;
  const Real head = math::real(x(0, 0));
  const Real sideways = math::imag(x(0, 0));
  Real tail = x.rows == 1 ? Real{} : column_length(x.row_range(1, x.rows - 1));
  if (sideways != 0) tail = math::hypot(tail, sideways);
  if (tail == 0 && (aligned == Aligned::keep || head == 0 || x.rows == 1)) {
    set_diagonal(v, 0);
    return head;
  }
  const Real landing = -math::copysign(math::hypot(head, tail), head);
  const Real divisor = head - landing;
  v(0, 0) = T(1);
  if constexpr (kIsComplex<T>) v(0, 0).im = sideways / divisor;
  if (x.row_stride == 1 && v.row_stride == 1) {
    divide_runs(kParts<T> * (x.rows - 1), parts_at(x.data + 1), divisor, parts_at(v.data + 1));
  } else {
    for (int64_t i = 1; i < x.rows; ++i) v(i, 0) = x(i, 0) / divisor;
  }
  return landing;
}

template <class T>
void apply_reflectors(ConstMatrix<T> v, Matrix<T> b, bool transposed) {
  apply_blocks(v, b, transposed, false);
}

template <class T>
void form_reflectors(ConstMatrix<T> v, Matrix<T> q) {
  set_diagonal(q, 1);
  apply_blocks(v, q, false, true);
}

template double make_reflector<double>(ConstMatrix<double>, Matrix<double>, Aligned);
template Quad make_reflector<Quad>(ConstMatrix<Quad>, Matrix<Quad>, Aligned);
template void apply_reflectors<double>(ConstMatrix<double>, Matrix<double>, bool);
template void apply_reflectors<Quad>(ConstMatrix<Quad>, Matrix<Quad>, bool);
template void form_reflectors<double>(ConstMatrix<double>, Matrix<double>);
template void form_reflectors<Quad>(ConstMatrix<Quad>, Matrix<Quad>);
template double make_reflector<Complex<double>>(ConstMatrix<Complex<double>>, Matrix<Complex<double>>, Aligned);
template Quad make_reflector<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Matrix<Complex<Quad>>, Aligned);
template void apply_reflectors<Complex<double>>(ConstMatrix<Complex<double>>, Matrix<Complex<double>>, bool);
template void apply_reflectors<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Matrix<Complex<Quad>>, bool);
template void form_reflectors<Complex<double>>(ConstMatrix<Complex<double>>, Matrix<Complex<double>>);
template void form_reflectors<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
