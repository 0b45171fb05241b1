// Products, and the cheap steps between them, which run where their data is. Nothing here records history.
#pragma once

#include "cpu/quad_product/quad_product.h"
#include "tensor/tensor.h"

namespace qt::backend {

// It broadcasts and promotes. The result may be an alias of `out`, if that is defined.
Tensor sum(const Tensor& a, const Tensor& b, const Tensor& out);
Tensor negated(const Tensor& input);
// Of a floating tensor.
Tensor halved(const Tensor& input);
// The products of two batches of matrices of one dtype, whose shapes agree and broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, cpu::ProductRoute route = cpu::ProductRoute::automatic);

}  // namespace qt::backend
