// The eigenproblem of a diagonal matrix plus z z'. T is double or Quad.
#pragma once

#include <vector>

#include "linalg/dense.h"

namespace qt::linalg {

template <class T>
struct Secular {
  std::vector<T> poles;    // Strictly increasing, and of size 1 or so.
  std::vector<T> weights;  // z^2, with the sign of z. None is zero.
  bool squared;            // Whether the diagonal holds the poles' squares, as it does for singular values.
};

// Returns the eigenvalues, or their square roots, in order. Row i of `vectors` becomes the i-th eigenvector, scaled
// so that its product with z is -1.
template <class T>
std::vector<T> solve_secular(const Secular<T>& problem, Matrix<T> vectors);

}  // namespace qt::linalg
