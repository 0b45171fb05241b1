// Running results and differences along a dim.
#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/search.h"
#include "cpu/reduce/scan.h"
#include "ops/ops.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {
// Each element moves one place on, and `fill` comes in at the start.
Tensor delayed(const Tensor& input, int64_t dim, const Scalar& fill) {
  if (input.size(dim) == 0) return input;
  return cat({zeros_like(slice(input, dim, 0, 1)) + fill, slice(input, dim, 0, input.size(dim) - 1)}, dim);
}

Tensor recurrence(const Tensor& factors, const Tensor& terms, int64_t dim);

// r[i] = grad[i] + conj(factors[i + 1]) r[i + 1].
Tensor backward_recurrence(const Tensor& factors, const Tensor& grad, int64_t dim) {
  return flip(recurrence(delayed(flip(conj(factors), {dim}), dim, 0), flip(grad, {dim}), dim), {dim});
}

Tensor recurrence(const Tensor& factors, const Tensor& terms, int64_t dim) {
  const Tensor y = cpu::recurrence(factors, terms, dim);
  return Record("RecurrenceBackward", y)
      .wrt(
          factors, [dim](In grad, In a, In y) { return backward_recurrence(a, grad, dim) * delayed(conj(y), dim, 0); },
          factors, y)
      .wrt(
          terms, [dim](In grad, In a) { return backward_recurrence(a, grad, dim); }, factors);
}

// For R's cummax() and cummin().
template <bool Largest>
Tensor running_extreme(const Tensor& input) {
  return pick(input, along(cpu::running_extreme(input, 0, Largest), 0));
}

template <bool Largest>
Value running_extreme_along(const Tensor& input, int64_t dim) {
  dim = wrap_dim(dim, input.rank());
  const Tensor positions = cpu::running_extreme(input, dim, Largest);
  const Tensor values = named(Largest ? "CummaxBackward0" : "CumminBackward0", pick(input, along(positions, dim)));
  return parts({"values", "indices"}, {values, clone(positions)});
}

// Each running sum is in units of its largest term, so none overflows. That term is 1, and leaving it out keeps the
// digits of a result near zero.
Tensor logcumsumexp(const Tensor& input, int64_t dim) {
  require_floating(input.dtype());
  dim = wrap_dim(dim, input.rank());
  if (input.rank() == 0 || input.numel() == 0) return clone(input);
  const Tensor x = cast(input, promote_types(input.dtype(), DType::float64));
  const Tensor top = pick(x.alias(), along(cpu::running_extreme(x, dim, true), dim));
  const Tensor earlier = delayed(top, dim, Quad::infinity(true));
  const Tensor factors = exp(lead_over(earlier, top));
  const Tensor others = recurrence(factors, exp(-abs(lead_over(x.alias(), earlier))), dim);
  const auto rule = [dim, top, factors](In grad, In x) {
    const Tensor terms = exp(lead_over(x, top));
    return terms * backward_recurrence(factors, grad / recurrence(factors, terms, dim), dim);
  };
  const Tensor result = Record("", top + log1p(others)).wrt(x, rule, x);
  return named("LogcumsumexpBackward0", cast(result, input.dtype()));
}

Tensor diff(const Tensor& input, int64_t n, int64_t dim, const std::optional<Operand>& prepend,
            const std::optional<Operand>& append) {
  require_dims(input, 1);
  if (n < 0) fail(Fault::argument, "`n` cannot be negative, and is ", n, ".");
  dim = wrap_dim(dim, input.rank());
  if (n == 0) return clone(input);
  Tensors pieces = {input};
  if (prepend) pieces.insert(pieces.begin(), *prepend);
  if (append) pieces.push_back(*append);
  Tensor result = pieces.size() > 1 ? cat(pieces, dim) : input;
  // With no elements, only the size changes.
  if (result.numel() == 0) return clone(slice(result, dim, 0, std::max<int64_t>(0, result.size(dim) - n)));
  for (; n > 0 && result.size(dim) > 0; --n) {
    check_interrupt();
    const Tensor later = slice(result, dim, 1, result.size(dim) - 1);
    const Tensor earlier = slice(result, dim, 0, later.size(dim));
    result = result.dtype() == DType::boolean ? ne(later, earlier) : later - earlier;
  }
  return result;
}

}  // namespace

Tensor cumsum(const Tensor& input, int64_t dim, std::optional<DType> dtype) {
  dim = wrap_dim(dim, input.rank());
  const DType result = total_dtype(input, dtype);
  Tensor sums = cpu::running_sum(input, dim, result);
  if (compute_dtype(result) != DType::float32 && !cpu::all_finite(sums)) {
    // A sum that has overflowed may come back into range.
    const Tensor shrunk = cpu::running_sum(cast(input.alias(), result) * 0x1p-64, dim, result);
    sums = where(isfinite(sums), sums, shrunk * 0x1p64);
  }
  return Record("CumsumBackward0", sums).wrt(input, [dim](In grad) {
    return flip(cumsum(flip(grad, {dim}), dim), {dim});
  });
}

// The gradient divides by nothing, and so is right where elements are zero.
Tensor cumprod(const Tensor& input, int64_t dim, std::optional<DType> dtype) {
  dim = wrap_dim(dim, input.rank());
  const DType result = total_dtype(input, dtype);
  if (is_complex(input.dtype()) && !is_complex(result)) return cumprod(cast(input, result), dim, dtype);
  const Tensor y = cpu::running_product(input, dim, result);
  const auto rule = [dim](In grad, In x, In y) {
    return x.rank() == 0 ? grad : backward_recurrence(x, grad, dim) * delayed(conj(y), dim, 1);
  };
  return Record("CumprodBackward0", y).wrt(input, rule, input, y);
}

const Family kScans{
    {"cumsum(input, dim, dtype = none)", cumsum, kInPlace | kComplex},
    {"cumprod(input, dim, dtype = none)", cumprod, kInPlace | kComplex},
    {"cummax(x)", running_extreme<true>, kInternal},
    {"cummin(x)", running_extreme<false>, kInternal},
    {"Tensor.cummax(input, dim)", running_extreme_along<true>, kFunction | kMethod},
    {"Tensor.cummin(input, dim)", running_extreme_along<false>, kFunction | kMethod},
    {"logcumsumexp(input, dim)", logcumsumexp},
    {"diff(input, n = 1, dim = -1, prepend = none, append = none)", diff, kComplex},
};

}  // namespace qt::ops
