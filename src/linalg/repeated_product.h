// A matrix that many vectors will multiply. A symmetric one is stored by rows, and only its lower triangle is read.
#pragma once

#include "cpu/quad_product/window.h"
#include "linalg/dense.h"

namespace qt::linalg {

// multiply(row, column, x, y, update) sets y to the block from (row, column) on, times x, or subtracts that from it.
// Both vectors are contiguous. The block of a symmetric matrix starts on the diagonal, and is not for subtracting. The
// entries are finite. After a change to a row or column, reload it.
// A complex matrix is read whole, even if it is Hermitian.
template <class T>
class RepeatedProduct;

template <>
class RepeatedProduct<double> {
 public:
  RepeatedProduct(Matrix<const double> a, bool symmetric) : a_(a), symmetric_(symmetric) {}
  void multiply(int64_t row, int64_t column, Matrix<const double> x, Matrix<double> y, Update update) const;
  void reload_row(int64_t /*i*/) const {}
  void reload_column(int64_t /*j*/) const {}

 private:
  Matrix<const double> a_;
  bool symmetric_;
};

// Unpacking an entry takes as long as several multiplications by it, so it is done once.
template <>
class RepeatedProduct<Quad> {
 public:
  RepeatedProduct(Matrix<const Quad> a, bool symmetric);
  void multiply(int64_t row, int64_t column, Matrix<const Quad> x, Matrix<Quad> y, Update update) const;
  void reload_row(int64_t i) const;
  void reload_column(int64_t j) const;

 private:
  Matrix<const Quad> a_;
  cpu::LaneVectors rows_;
  cpu::SharedVectors vector_;
};

template <>
class RepeatedProduct<Complex<double>> {
 public:
  using T = Complex<double>;
  RepeatedProduct(Matrix<const T> a, bool /*symmetric*/) : a_(a) {}
  void multiply(int64_t row, int64_t column, Matrix<const T> x, Matrix<T> y, Update update) const;
  void reload_row(int64_t /*i*/) const {}
  void reload_column(int64_t /*j*/) const {}

 private:
  Matrix<const T> a_;
};

template <>
class RepeatedProduct<Complex<Quad>> {
 public:
  using T = Complex<Quad>;
  RepeatedProduct(Matrix<const T> a, bool /*symmetric*/)
      : real_(part_of(a, 0), false), imaginary_(part_of(a, 1), false) {}
  void multiply(int64_t row, int64_t column, Matrix<const T> x, Matrix<T> y, Update update) const;
  void reload_row(int64_t i) const {
    real_.reload_row(i);
    imaginary_.reload_row(i);
  }
  void reload_column(int64_t j) const {
    real_.reload_column(j);
    imaginary_.reload_column(j);
  }

 private:
  RepeatedProduct<Quad> real_;
  RepeatedProduct<Quad> imaginary_;
};

}  // namespace qt::linalg
