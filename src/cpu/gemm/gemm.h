// Matrix products of float, double, Quad, their complex numbers and wrapping 64-bit integers.
#pragma once

#include "cpu/complex_matrix.h"
#include "number/quad.h"

namespace qt::cpu {

template <class T>
struct GemmKernel;

enum class Update { assign, subtract };

// C = A B, or C -= A B. C has unit stride one way, and does not overlap A or B. Each entry is summed in an order that
// the threads do not change.
template <class T>
void gemm(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b, Update update = Update::assign);

// C = A B by a kernel that gives the elements of A and B its own meaning. No size is 0, and C is stored by rows.
void gemm_with(const GemmKernel<float>& kernel, Matrix<float> c, Matrix<const float> a, Matrix<const float> b);

// For factorizations. Each sum is accurate to far below an ulp of its largest term, and has the same bits on any CPU,
// but is not always correctly rounded, as those of quad_product() are.
template <>
void gemm<Quad>(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update);

// These are real products too: see complex_product.cpp.
template <>
void gemm(Matrix<Complex<float>> c, ConstMatrix<Complex<float>> a, ConstMatrix<Complex<float>> b, Update update);
template <>
void gemm(Matrix<Complex<double>> c, ConstMatrix<Complex<double>> a, ConstMatrix<Complex<double>> b, Update update);
template <>
void gemm(Matrix<Complex<Quad>> c, ConstMatrix<Complex<Quad>> a, ConstMatrix<Complex<Quad>> b, Update update);

}  // namespace qt::cpu
