// torch$autocast: products run in 16 bits, and ops that need more are given float32.
#pragma once

#include "api/arguments.h"

namespace qt::ops {

// Casts the arguments of a public op, if autocasting is on for its device or a layer's policy is in force. Autocasting
// never narrows float64 or float128.
void autocast(std::string_view name, Arguments& arguments);

// Whether this call of einsum, tensordot or inner is one that PyTorch computes as a matrix product.
bool contraction_is_product(std::string_view name, const Arguments& arguments);

}  // namespace qt::ops
