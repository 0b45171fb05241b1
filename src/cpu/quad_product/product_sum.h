#pragma once

#include "cpu/quad_product/quad_product.h"
#include "tensor/tensor.h"

namespace qt::cpu {

// beta C + alpha A B for float128 matrices, with each entry rounded once. It gives no tensor if
// alpha or beta cannot be carried exactly, which takes an infinity or an entry at an end of the range.
Tensor quad_product_sum(const Tensor& c, const Tensor& a, const Tensor& b, Quad beta, Quad alpha, ProductRoute route);

}  // namespace qt::cpu
