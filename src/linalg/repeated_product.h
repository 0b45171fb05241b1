// A matrix that many vectors will multiply. A symmetric one is stored by rows, and only its lower triangle is read.
#pragma once

#include "cpu/quad_product/window.h"
#include "linalg/dense.h"

namespace qt::linalg {

// multiply(row, column, x, y) sets y to the block from (row, column) on, times x. Both vectors are contiguous. The
// block of a symmetric matrix starts on the diagonal.
template <class T>
class RepeatedProduct;

template <>
class RepeatedProduct<double> {
 public:
  RepeatedProduct(Matrix<const double> a, bool symmetric) : a_(a), symmetric_(symmetric) {}
  void multiply(int64_t row, int64_t column, Matrix<const double> x, Matrix<double> y) const;

 private:
  Matrix<const double> a_;
  bool symmetric_;
};

// Unpacking an entry takes as long as ten multiplications by it, so it is done once.
template <>
class RepeatedProduct<Quad> {
 public:
  RepeatedProduct(Matrix<const Quad> a, bool symmetric);
  void multiply(int64_t row, int64_t column, Matrix<const Quad> x, Matrix<Quad> y) const;

 private:
  cpu::LaneVectors rows_;
  cpu::SharedVectors vector_;
};

}  // namespace qt::linalg
