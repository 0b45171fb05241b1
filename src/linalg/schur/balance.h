// The exact similarity that comes before a search for eigenvalues (Parlett and Reinsch, 1969).
#pragma once

#include <vector>

#include "linalg/dense.h"

namespace qt::linalg {

enum class Balancing { permute, permute_and_scale };

// Entry (i, j) of the balanced matrix is entry (order[i], order[j]) of the given one, times 2^power(i, j).
struct Balance {
  // From floor(log2 |a_ij|), with kNoExponent for a zero, and the largest exponent that the type holds.
  Balance(Matrix<const int> exponents, int limit, Balancing balancing);

  int power(int64_t i, int64_t j) const { return range + powers[j] - powers[i]; }
  // Whether diagonal entry i was an eigenvalue from the start, and so meets no rounding.
  bool is_isolated(int64_t i) const { return i < first || i >= end; }

  std::vector<int64_t> order;
  std::vector<int> powers;
  int range = 0;  // Keeps sums from overflow, and their rounding errors from underflow. It is even.
  int64_t first = 0;
  int64_t end;

 private:
  void isolate(Matrix<const int> exponents);
  void equalize(Matrix<const int> exponents);
};

template <class T>
Balance balance_of(Matrix<const T> a, Balancing balancing) {
  const Dense<int> exponents(a.rows, a.rows);
  for_each_entry(a, [&](int64_t i, int64_t j) { exponents(i, j) = exponent_of(a(i, j)); });
  return {exponents, float_format(dtype_of<RealOf<T>>()).max_exponent, balancing};
}

template <class T>
void copy_balanced(Matrix<T> to, ConstMatrix<T> from, const Balance& balance) {
  for_each_entry(to, [&](int64_t i, int64_t j) {
    to(i, j) = scaled_by(from(balance.order[i], balance.order[j]), balance.power(i, j));
  });
}

}  // namespace qt::linalg
