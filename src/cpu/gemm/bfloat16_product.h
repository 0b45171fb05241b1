// Products on the CPU's own bfloat16 instruction.
#pragma once

#include "tensor/tensor.h"

namespace qt::cpu {

// Writes the float32 products of two batches of bfloat16 matrices. It writes nothing, and returns false, if the CPU
// lacks the instruction, if the matrices are too small to gain, or if the instruction would lose a subnormal number.
bool multiply_bfloat16(const Tensor& result, const Tensor& a, const Tensor& b);

}  // namespace qt::cpu
