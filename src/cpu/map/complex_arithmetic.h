// Arithmetic on whole tensors, for a result of a complex dtype. See run_map() for `target`.
#pragma once

#include "tensor/tensor.h"

namespace qt::cpu {

Tensor complex_sum(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target);
Tensor complex_difference(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target);
// As in C, a real factor or divisor acts on each part alone, so that an infinite part leaves the other as it is.
Tensor complex_product(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target);
Tensor complex_quotient(DType dtype, const Tensor& a, const Tensor& b);
Tensor complex_product_over(DType dtype, const Tensor& a, const Tensor& b, const Tensor& c);

}  // namespace qt::cpu
