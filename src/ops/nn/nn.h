// What the families of torch$nn$functional share.
#pragma once

#include "api/literal.h"
#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {

using MaybeOperand = std::optional<Operand>;

// The floating dtype that a layer's operands share.
inline DType layer_dtype(Tensors operands, const MaybeOperand& bias = {}) {
  if (bias) operands.push_back(*bias);
  const DType dtype = shared_dtype(operands);
  require_floating(dtype);
  return dtype;
}

// An operand of that dtype, in the type that it computes in.
inline Tensor computed(const Tensor& operand, DType dtype) { return cast(operand, compute_dtype(dtype)); }

// One size for each of `count` dims, from that many or from one. The upper limit keeps sums and products in range.
inline Shape per_dim(const Shape& sizes, int64_t count, int64_t lowest, std::string_view name) {
  if (length(sizes) != 1 && length(sizes) != count) {
    fail(Fault::argument, "`", name, "` must have one size, or one for each of ", counted(count, "dim"), ", not ",
         sizes, ".");
  }
  for (const int64_t size : sizes) {
    if (size < lowest || size > INT32_MAX)
      fail(Fault::argument, "`", name, "` must be from ", lowest, " to ", int64_t{INT32_MAX}, ", not ", size, ".");
  }
  return length(sizes) == count ? sizes : Shape(count, sizes.front());
}

// A parameter with a value for each channel, shaped to broadcast over `trailing` later dims.
inline Tensor per_channel(const Tensor& values, int64_t channels, int64_t trailing, std::string_view name) {
  if (values.numel() != channels || values.rank() > 1)
    fail(Fault::shape, "`", name, "` must have shape [", channels, "], not ", values.shape(), ".");
  return trailing == 0 ? values : reshape(values, concatenated({channels}, Shape(trailing, 1)));
}

inline int64_t first_normalized_dim(const Tensor& input, const Shape& shape) {
  const int64_t first = input.rank() - length(shape);
  if (shape.empty() || first < 0 || !std::equal(shape.begin(), shape.end(), input.shape().begin() + first))
    fail(Fault::shape, "the input's shape ", input.shape(), " must end in `normalized_shape`, ", shape, ".");
  return first;
}

// For an `inplace` argument: f(input), written into the input if asked. The gradient may need the old values.
template <class F>
Tensor maybe_in_place(const Tensor& input, bool inplace, const F& f) {
  if (!inplace) return f(input);
  assign(input, f(autograd::is_recorded({input}) ? clone(input) : input));
  return input;
}

// pooling.cpp
// Means over windows that give the last dims these sizes. None of those dims is empty.
Tensor adaptive_means(const Tensor& input, const Shape& sizes);

// layers.cpp
Tensor linear(const Operand& input, const Operand& weight, const MaybeOperand& bias);
Tensor dropout(const Tensor& input, const Scalar& p, bool training, bool inplace);

}  // namespace qt::ops
