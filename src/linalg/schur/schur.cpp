#include "linalg/schur/schur.h"

#include "linalg/schur/blocks.h"
#include "linalg/schur/hessenberg.h"
#include "linalg/schur/qr_iteration.h"

namespace qt::linalg {
namespace {

// Works in T, and leaves the results in a type that may be its complex number.
template <class T, class Result>
void reduce_balanced(Matrix<const T> a, const Balance& balance, const BalancedSchur<Result>& result) {
  const int64_t n = a.rows;
  // Rows that are a power of two apart would fall on the same cache sets.
  const int64_t stride = n % 32 == 0 ? n + 8 : n;
  const Dense<T> padded_form(n, stride);
  const Dense<T> padded_basis(result.basis.rows, stride);
  const Matrix<T> form = padded_form.column_range(0, n);
  const Matrix<T> basis = padded_basis.column_range(0, n);
  copy_balanced(form, a, balance);
  reduce_to_hessenberg(form, basis);
  iterate_to_schur(form, basis);
  for_each_entry(form, [&](int64_t i, int64_t j) {
    result.form(i, j) = form(i, j);
    if (basis.rows > 0) result.basis(i, j) = basis(i, j);
  });
}

}  // namespace

template <class T>
BalancedSchur<T>::BalancedSchur(Matrix<const T> a, const Balance& balance, bool with_basis)
    : form(a.rows, a.rows), basis(with_basis ? a.rows : 0, a.rows) {
  if constexpr (kIsComplex<T>) {
    if (is_real(a)) {
      reduce_balanced(part_of(a, 0), balance, *this);
      for (int64_t k = 0; k + 1 < a.rows; ++k) settle_block<T>(form, basis, k);
      return;
    }
  }
  reduce_balanced(a, balance, *this);
}

template <class T>
void schur(ConstMatrix<T> a, Matrix<T> form, Matrix<T> basis) {
  const Balance balance = balance_of(a, Balancing::permute);
  const BalancedSchur<T> found(a, balance, true);
  for_each_entry(form, [&](int64_t i, int64_t j) {
    form(i, j) = scaled_by(found.form(i, j), -balance.range);
    basis(balance.order[i], j) = found.basis(i, j);
  });
}

template struct BalancedSchur<Complex<double>>;
template struct BalancedSchur<Complex<Quad>>;
template void schur<double>(ConstMatrix<double>, Matrix<double>, Matrix<double>);
template void schur<Quad>(ConstMatrix<Quad>, Matrix<Quad>, Matrix<Quad>);
template void schur<Complex<double>>(ConstMatrix<Complex<double>>, Matrix<Complex<double>>, Matrix<Complex<double>>);
template void schur<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Matrix<Complex<Quad>>, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
