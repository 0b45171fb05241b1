// Eigenvectors from a Schur form. T is the complex number of double or Quad. Each column of a result has a scale of its
// own.
#pragma once

#include <vector>

#include "linalg/schur/schur.h"

namespace qt::linalg {

// One for each entry of the diagonal, by back substitution.
template <class T>
void own_vectors(const BalancedSchur<T>& schur, Matrix<T> vectors);

// One for each of some eigenvalues that were found in another way, by a step of inverse iteration.
template <class T>
void vectors_for(const BalancedSchur<T>& schur, const std::vector<T>& values, Matrix<T> vectors);

}  // namespace qt::linalg
