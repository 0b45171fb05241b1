// The SIMD loops of products and substitution in hardware types. products.h has their source.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/matrix.h"

namespace qt::cpu {

constexpr int64_t kSubstitutionRows = 32;

template <class T>
struct GemmKernel {
  int tile_rows;
  int tile_columns;
  int vector_columns;
  int block_depth;    // So that a strip of A stays in the first cache,
  int block_columns;  // and a block of B in the second.
  // C = scale A B, or C += that, on one tile. For tile[0], A is a packed strip, depth outermost. For tile[1], its rows
  // are contiguous. Loop i of each makes only the first i + 1 vectors of each row.
  void (*tile[2][3])(int64_t depth, const T* a, int64_t a_stride, const T* b, int64_t b_stride, T* c, int64_t c_stride,
                     T scale, bool accumulate);
  // Strips of `width` elements from each of `depth` runs, which are `stride` apart, for as many as are whole.
  void (*pack)(T* packed, const T* source, int64_t stride, int64_t depth, int64_t strips, int64_t width);
  T (*dot)(int64_t count, const T* x, const T* y);
  void (*axpy)(int64_t count, T scale, const T* x, T* y);
  // Solves with a lower triangle of at most kSubstitutionRows, in place. The rows of B are contiguous.
  void (*substitute)(Matrix<const T> a, bool unit, Matrix<T> b);
};

struct ProductKernels {
  GemmKernel<float> floats;
  GemmKernel<double> doubles;
  GemmKernel<uint64_t> integers;
  // Each float of A and B is in fact two bfloat16 numbers, from two steps of depth. It is null on most CPUs.
  const GemmKernel<float>* bfloat16;
  // Returns row . x, and adds scale * row to y: both halves of a symmetric product in one pass.
  double (*dot_axpy)(int64_t count, const double* row, const double* x, double scale, double* y);
};

const ProductKernels& product_kernels();

template <class T>
const GemmKernel<T>& gemm_kernel() {
  if constexpr (std::is_same_v<T, float>) {
    return product_kernels().floats;
  } else if constexpr (std::is_same_v<T, double>) {
    return product_kernels().doubles;
  } else {
    return product_kernels().integers;
  }
}

}  // namespace qt::cpu
