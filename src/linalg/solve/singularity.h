#pragma once

#include "cpu/matrix.h"

namespace qt::linalg {

// Whether a finite square matrix is singular in exact arithmetic, which rounded pivots cannot tell.
// Floats are dyadic rationals, so they have exact images modulo a prime. A determinant that is not
// zero there is not zero; one that vanishes modulo two 50-bit primes is taken to be zero.
template <class T>
bool is_exactly_singular(cpu::Matrix<const T> a);

// The ranks of a matrix and of its square, by the same means. They differ if zero is a defective eigenvalue.
struct ExactRanks {
  int64_t own;
  int64_t of_square;
};

template <class T>
ExactRanks exact_ranks(cpu::Matrix<const T> a);

}  // namespace qt::linalg
