// The ops that other ops and gradients are composed from. The rest are private to their families.
#pragma once

#include <optional>

#include "api/precision.h"
#include "autograd/primitives.h"
#include "autograd/record.h"
#include "cpu/map/selection.h"
#include "tensor/tensor.h"

namespace qt::ops {

using autograd::broadcast_to, autograd::cast, autograd::clone, autograd::sum_to;
using autograd::imag, autograd::paired, autograd::real, autograd::view_as_complex, autograd::view_as_real;
using autograd::In, autograd::named, autograd::Record;

using MaybeDType = std::optional<DType>;

// arithmetic.cpp
inline Tensor operator+(const Operand& a, const Operand& b) { return autograd::plus(a, b); }
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator-(const Tensor& input);
// a * b / c, which overflows or underflows only if the whole does.
Tensor product_over(const Tensor& a, const Tensor& b, const Tensor& c);
// A factor that leaves this dtype as it is. For an integer dtype it must be whole.
Scalar factor_for(DType dtype, const Scalar& factor, std::string_view name);
Tensor abs(const Tensor& input);
Tensor sign(const Tensor& input);
Tensor pow(const Operand& base, const Operand& exponent);

// complex_parts.cpp
Tensor complex(const Operand& re, const Operand& im);
// A real tensor is its own conjugate. That of a complex one is a copy.
Tensor conj(const Tensor& input);
// The conjugate transpose of each matrix.
Tensor mH(const Tensor& input);
// re^2 + im^2, which is real, and may overflow where abs() does not.
Tensor squared_abs(const Tensor& input);

// rounding.cpp
Tensor floor(const Tensor& input);
Tensor round(const Tensor& input, int64_t decimals);
Tensor floor_divide(const Operand& a, const Operand& b);
Tensor trunc_divide(const Operand& a, const Operand& b);

// exponential.cpp
Tensor sqrt(const Tensor& input);
Tensor exp(const Tensor& input);
Tensor log(const Tensor& input);
Tensor log1p(const Tensor& input);
Tensor rsqrt(const Tensor& input);
Tensor expm1(const Tensor& input);
// a - b, where equal infinities are a tie, and give 0.
Tensor lead_over(const Tensor& a, const Tensor& b);
Tensor logaddexp(const Operand& a, const Operand& b);

// trigonometric.cpp
Tensor sin(const Tensor& input);
Tensor cos(const Tensor& input);

// special.cpp
Tensor erfc(const Tensor& input);

// softmax.cpp
Tensor softmax(const Tensor& input, int64_t dim, std::optional<DType> dtype = {});
Tensor log_softmax(const Tensor& input, int64_t dim, std::optional<DType> dtype = {});

// hyperbolic.cpp
Tensor sigmoid(const Tensor& input);
Tensor tanh(const Tensor& input);

// pointwise.cpp
Tensor hypot(const Operand& a, const Operand& b);
Tensor lerp(const Operand& start, const Operand& end, const Operand& weight);
Tensor clamp(const Tensor& input, const std::optional<Operand>& low, const std::optional<Operand>& high);
// A weight of zero cancels an infinite term.
Tensor weighted_term(const Operand& weight, const Tensor& term);
// The direction of a vector is that of its infinite parts, if it has any: they become 1 or -1, and the others 0.
Tensor tamed(const Tensor& part, const Tensor& vector_is_infinite);

// logic.cpp
Tensor eq(const Operand& a, const Operand& b);
Tensor ne(const Operand& a, const Operand& b);
Tensor lt(const Operand& a, const Operand& b);
Tensor le(const Operand& a, const Operand& b);
inline Tensor gt(const Operand& a, const Operand& b) { return lt(b, a); }
inline Tensor ge(const Operand& a, const Operand& b) { return le(b, a); }
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor logical_not(const Tensor& input);
Tensor isnan(const Tensor& input);
Tensor isinf(const Tensor& input);
Tensor isfinite(const Tensor& input);
bool any_true(const Tensor& input);
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

// extremes.cpp
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
Tensor amax(const Tensor& input, const std::optional<Dims>& dims, bool keepdim);
// `chosen` holds one of the input's values over the dims, which it keeps. Ties share its gradient evenly.
Tensor shared_among_ties(const Tensor& input, const Tensor& chosen, const Dims& dims);

// reductions.cpp
// The wrapped dims of a reduction. None, or an empty list, means all of them.
Dims reduced_dims(const Tensor& input, const std::optional<Dims>& dims);
// Takes away the reduced dims, which have size 1, unless they are to be kept.
Tensor drop_dims(const Tensor& kept, const Dims& dims, bool keepdim);
int64_t reduced_count(const Tensor& input, const Dims& dims);
// The dtype of a sum or product: the one asked for, the input's if it is inexact, or else int64.
DType total_dtype(const Tensor& input, std::optional<DType> dtype);
// For each element of the last dim, the product of the others.
Tensor products_of_others(const Tensor& lanes);
Tensor sum(const Tensor& input, const std::optional<Dims>& dims = {}, bool keepdim = false,
           std::optional<DType> dtype = {});
Tensor mean(const Tensor& input, const std::optional<Dims>& dims = {}, bool keepdim = false,
            std::optional<DType> dtype = {});

// norms.cpp
// For each lane over the dims, a power of two to divide it by, so that its squares and their sum stay in range. It is 1
// for ordinary values, keeps the dims, and has no history.
Tensor scale_for_squares(const Tensor& input, const Dims& dims);
Tensor vector_norm(const Tensor& input, Quad order, const Dims& dims, bool keepdim);

// statistics.cpp
// The input less its mean over the dims.
Tensor centred(const Tensor& input, const Dims& dims);

// scans.cpp
Tensor cumsum(const Tensor& input, int64_t dim, std::optional<DType> dtype = {});
Tensor cumprod(const Tensor& input, int64_t dim, std::optional<DType> dtype = {});

// views.cpp
void require_dims(const Tensor& input, int64_t count);
// The same elements with the given wrapped dims merged into one at the end.
Tensor merged_last(const Tensor& input, const Dims& dims);
Tensor movedim(const Tensor& input, const Dims& source, const Dims& destination);
Tensor reshape(const Tensor& input, const Shape& shape);
Tensor flattened(const Tensor& input);
Tensor permute(const Tensor& input, const Dims& dims);
Tensor transpose(const Tensor& input, int64_t first, int64_t second);
inline Tensor mT(const Tensor& input) { return transpose(input, -2, -1); }
Tensor unsqueeze(const Tensor& input, int64_t dim);
Tensor select(const Tensor& input, int64_t dim, int64_t index);
// The dim is wrapped, and the positions are in range.
Tensor slice(const Tensor& input, int64_t dim, int64_t start, int64_t count, int64_t step = 1);
Tensor diagonal(const Tensor& input, int64_t offset, int64_t first, int64_t second);

// joining.cpp
Tensor cat(const Tensors& tensors, int64_t dim);
Tensor stack(const Tensors& tensors, int64_t dim);
Tensors unbind(const Tensor& input, int64_t dim);

// rearranging.cpp
Tensor flip(const Tensor& input, const Dims& dims);
Tensor tril(const Tensor& input, int64_t offset = 0);
Tensor triu(const Tensor& input, int64_t offset = 0);
Tensor diag_embed(const Tensor& input, int64_t offset = 0, int64_t first = -2, int64_t second = -1);

// selection.cpp
using cpu::Selection;
Tensor pick(const Tensor& input, const Selection& selection);
// Writes or adds into the target, in place.
void put(const Tensor& target, const Selection& selection, const Operand& values, bool accumulate);
// Positions along one dim, and all of each other dim. They have the input's rank, and are in range.
Selection along(const Tensor& positions, int64_t dim);
// The same for a vector of positions, which holds in every lane of a tensor of this shape.
Selection slabs(const Shape& shape, const Tensor& positions, int64_t dim);
// A copy with negative indices counted from the end, if they may be. Fails on one that is out of range.
Tensor checked_positions(const Tensor& indices, int64_t dim, int64_t size, bool from_end = true);

// casts.cpp
// Composite ops on 16-bit floats compute in float32, and round once at the end.
inline Tensor widened(const Tensor& input) {
  return is_floating(input.dtype()) ? cast(input, compute_dtype(input.dtype())) : input;
}
// For an op's `dtype` argument.
inline Tensor in_dtype(const Tensor& input, MaybeDType dtype) { return cast(input, dtype.value_or(input.dtype())); }
void require_floating(DType dtype);
void require_inexact(DType dtype);
void assign(const Tensor& target, const Operand& source);

// creation.cpp
Tensor zeros(const Shape& shape, DType dtype);
Tensor eye(int64_t rows, std::optional<int64_t> columns, std::optional<DType> dtype);
inline Tensor zeros_like(const Tensor& input) { return zeros(input.shape(), input.dtype()); }
// Without a dtype, a quad argument makes a quad result, and other reals take the default.
DType creation_dtype(const Tensors& arguments, std::optional<DType> dtype);

// sequences.cpp
// 0, 1, ..., count - 1, as int64.
Tensor counting(int64_t count);

// products.cpp
Tensor matmul(const Operand& a, const Operand& b);
// The dtype of operands that PyTorch does not promote. Literals and float128 still are.
DType shared_dtype(const Tensors& operands);

}  // namespace qt::ops
