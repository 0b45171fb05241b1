// Discrete Fourier transforms of any length, in O(n log n).
#pragma once

#include <cstdint>

namespace qt::cpu {

struct Fourier {
  // A real sequence goes forward to the first n / 2 + 1 terms of its transform, and the inverse comes back from those.
  bool real;
  bool inverse;
  int64_t n;
  // The sums are divided by sqrt(n) this many times: 0, 1 or 2.
  int divisions;
  // A real sequence goes forward to all n terms.
  bool whole = false;
};

// Whether the transform can run down the columns of a matrix. Otherwise there must be only one column.
template <class T>
bool takes_columns(const Fourier& job, int64_t columns);

// Transforms each column of `count` contiguous matrices. T is float, double or Quad, and a complex number is two of
// them. A sequence that holds Inf or NaN gives NaN throughout. Nothing else overflows unless its result does.
template <class T>
void fourier(const Fourier& job, int64_t count, int64_t columns, const T* from, T* to);

}  // namespace qt::cpu
