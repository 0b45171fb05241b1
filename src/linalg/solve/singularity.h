#pragma once

#include "cpu/matrix.h"
#include "number/quad.h"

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

// The steps of is_exactly_singular() for a matrix that is held as panels of columns, each stored by rows. `prime`
// counts from 0.
constexpr int64_t kPrimeCount = 2;
void take_residues(int64_t prime, cpu::Matrix<const Quad> a, cpu::Matrix<uint64_t> residues);
// As factor_lu(), but with -L for L. It stops at a zero pivot, and returns whether there was none.
bool factor_residues(int64_t prime, cpu::Matrix<uint64_t> panel, int64_t* pivots);
// Takes later columns, whose rows are already exchanged, through the steps of a factored panel.
void update_residues(int64_t prime, cpu::Matrix<const uint64_t> factored, cpu::Matrix<uint64_t> later);

}  // namespace qt::linalg
