#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// Overwrites a Hessenberg matrix, stored by rows, with its Schur form Q' H Q, and the basis with its product by Q. If
// the basis has no rows, only the blocks on the diagonal of the form are made. T is double or Quad, or their complex
// number. The entries must be in the range that Balance gives. It fails if the iteration does not converge.
template <class T>
void iterate_to_schur(Matrix<T> h, Matrix<T> basis);

}  // namespace qt::linalg
