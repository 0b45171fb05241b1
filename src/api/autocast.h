// PyTorch's autocasting, and its counterpart under a layer's policy.
#pragma once

#include "api/declaration.h"

namespace qt::ops {

// Casts the arguments of an op, if autocasting is on for its device or a layer's policy is in force. Autocasting never
// narrows float64 or float128.
void autocast(const Declaration& op, Arguments& arguments);

// A layer's buffers keep their dtype under a policy, so that they lose nothing as they are updated. An op that would
// refuse them beside operands in the compute dtype is given this one dtype for all.
std::optional<DType> policy_dtype_for(const Declaration& op, const Tensors& operands);

}  // namespace qt::ops
