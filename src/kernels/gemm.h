// Matrix products of float, double and wrapping 64-bit integers.
#pragma once

#include "kernels/matrix.h"

namespace qt::kernels {

enum class Update { assign, subtract };

// C = A B, or C -= A B. C has unit stride one way, and does not overlap A or B. Source is T, or
// float when T is double. Each entry is summed in an order that the threads do not change.
template <class T, class Source = T>
void gemm(Matrix<T> c, ConstMatrix<Source> a, ConstMatrix<Source> b, Update update = Update::assign);

}  // namespace qt::kernels
