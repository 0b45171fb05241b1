#pragma once

#include "cpu/gemm/gemm.h"
#include "cpu/quad_product/quad_product.h"
#include "tensor/tensor.h"

namespace qt::cpu {

// The products of two batches of matrices of one dtype, whose shapes agree and broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, ProductRoute route = ProductRoute::automatic);

// Each part of each entry is the exact sum, rounded once.
void quad_product(Matrix<Complex<Quad>> c, ConstMatrix<Complex<Quad>> a, ConstMatrix<Complex<Quad>> b,
                  ProductRoute route = ProductRoute::automatic);

// One product of float, double or Quad, or of their complex numbers.
template <class T>
void multiply(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b) {
  if constexpr (kHasQuadParts<T>) {
    quad_product(c, a, b);
  } else {
    gemm<T>(c, a, b);
  }
}

}  // namespace qt::cpu
