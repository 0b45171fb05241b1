// From the host's numbers, arrays, text and nested lists to tensors, with a single rounding.
#pragma once

#include "api/value.h"

namespace qt::ops {

// A new tensor with no history.
Tensor to_tensor(const Value& data, std::optional<DType> dtype);

// The same, but a tensor is kept, or cast with its history.
Tensor as_tensor(const Value& data, std::optional<DType> dtype);

// Data at full precision, as a literal. What cannot be a literal becomes an ordinary tensor.
// `peer` is the dtype of the tensors beside it, if there are any.
Tensor to_literal(const Value& data, std::optional<DType> peer);

// A differentiable cast, which refuses a literal that an integer or bool dtype cannot hold.
Tensor settle(const Tensor& operand, DType dtype);
// The same for a literal. A tensor is left as it is.
inline Tensor settle_literal(const Tensor& operand, DType dtype) {
  return operand.is_literal() ? settle(operand, dtype) : operand;
}

}  // namespace qt::ops
