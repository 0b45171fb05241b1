// The SIMD loops of convolution in hardware types. convolution.h has their source.
#pragma once

#include <cstdint>

#include "cpu/matrix.h"

namespace qt::cpu {

// Elements that are next to each other in a staged row, and evenly spaced in a tensor.
struct StagedRun {
  int64_t staged;
  int64_t stored;
  int64_t count;
};

struct StagedRuns {
  const StagedRun* runs;
  int64_t count;
  int64_t step;  // In the tensor.
};

// A matrix whose rows may overlap. Vector v of row p is at data + offsets[p] + starts[v].
template <class T>
struct ShiftedRows {
  const T* data;
  const int64_t* offsets;
  int64_t depth;
  const int64_t* starts;  // Its last is repeated, to fill a whole tile.
  int64_t vectors;
};

// The rows of C have room for whole tiles, both ways.
template <class T>
struct ConvolutionKernel {
  int tile_rows;
  int tile_vectors;
  int width;
  void (*gather)(T* staged, const T* stored, StagedRuns runs);
  // Adds to what is stored if `bias` is null, and else stores the sum with it.
  void (*scatter)(T* stored, const T* staged, StagedRuns runs, const T* bias);
  // C = A B, or C += that. A is in strips of `tile_rows`, depth outermost, which are `strip_stride` apart.
  void (*combine)(Matrix<T> c, const T* a, int64_t strip_stride, const ShiftedRows<T>& b, bool accumulate);
  // A += C B'. The rows of A are contiguous.
  void (*correlate)(Matrix<T> a, Matrix<const T> c, const ShiftedRows<T>& b);
};

struct ConvolutionKernels {
  ConvolutionKernel<float> floats;
  ConvolutionKernel<double> doubles;
};

const ConvolutionKernels& convolution_kernels();

}  // namespace qt::cpu
