// The principal square root and logarithm of a matrix.
#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

enum class Principal { sqrt, log };

// What a matrix turned out to have, if not the function.
enum class Obstacle { none, zero_eigenvalue, negative_eigenvalue, overflow };

// The matrix is finite, and T is the complex number of double or Quad. A negative eigenvalue has the angle pi, and is
// an obstacle only if the result must be real.
template <class T>
Obstacle principal_function(Principal function, ConstMatrix<T> a, bool must_be_real, Matrix<T> result);

}  // namespace qt::linalg
