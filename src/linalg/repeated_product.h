// A matrix that many vectors will multiply. A symmetric one is stored by rows, and only its lower triangle is read.
#pragma once

#include "cpu/quad_product/window.h"
#include "linalg/dense.h"

namespace qt::linalg {

// multiply(row, column, x, y, update) sets y to the block from (row, column) on, times x, or subtracts that from it.
// Both vectors are contiguous. The block of a symmetric matrix starts on the diagonal, and is not for subtracting. The
// entries are finite. After a change to a row or column, reload it.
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

}  // namespace qt::linalg
