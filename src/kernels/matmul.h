#pragma once

#include "core/tensor.h"
#include "kernels/quad_product.h"

namespace qt::kernels {

// The products of two batches of matrices of one dtype, whose shapes agree and broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, ProductRoute route = ProductRoute::automatic);

}  // namespace qt::kernels
