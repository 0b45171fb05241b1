// The product of a dense layer, in float or double. gemm.cpp has its source.
#pragma once

#include "cpu/matrix.h"

namespace qt::cpu {

// C = A B as gemm() gives it, and then `offsets` added to each row, with no second pass over memory. C is stored by
// rows.
template <class T>
void affine_product(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b, const T* offsets);

}  // namespace qt::cpu
