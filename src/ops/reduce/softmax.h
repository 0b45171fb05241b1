// The form of softmax that attention builds on.
#pragma once

#include "ops/ops.h"

namespace qt::ops {

// Along the last dim, over the elements that are not `hidden`, which may be undefined. A lane with none of those above
// -Inf is filled with `blind`.
Tensor masked_softmax(const Tensor& input, const Tensor& hidden, const Scalar& blind);

}  // namespace qt::ops
