// The B-spline basis, by the recurrence of Cox and de Boor.
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

void check_knots(const Tensor& input, const Tensor& knots, int64_t degree) {
  if (knots.rank() != 1 && (knots.rank() != 2 || input.rank() == 0 || knots.size(0) != input.size(-1))) {
    fail(Fault::shape,
         "`knots` must be a vector, or have a row for each element of the input's last dim. The shapes are ",
         knots.shape(), " and ", input.shape(), ".");
  }
  if (degree < 0) fail(Fault::argument, "`degree` must be 0 or more, not ", degree, ".");
  if (knots.size(-1) - 2 < degree) {
    fail(Fault::shape, "there must be at least two more knots than the degree, which is ", degree, ", and there are ",
         knots.size(-1), ".");
  }
}

Tensor bspline_basis(const Operand& input, const Operand& knots, int64_t degree) {
  check_knots(input, knots, degree);
  const DType dtype = floating_dtype(result_type({input, knots}));
  const Tensor all = computed(knots, dtype);
  const int64_t count = all.size(-1);
  const auto some = [&](int64_t first, int64_t size) { return slice(all, all.rank() - 1, first, size); };
  const Tensor starts = some(0, count - 1);
  const Tensor ends = some(1, count - 1);
  if (any_true(logical_not(isfinite(all))) || any_true(lt(ends, starts)))
    fail(Fault::argument, "`knots` must be finite, and must not decrease.");

  const Tensor given = unsqueeze(computed(input, dtype), -1);
  const Tensor last = some(count - 1, 1);
  // An interval holds its start, and the last one that has a length also holds its end.
  const Tensor holds = ge(given, starts) & (lt(given, ends) | (eq(given, last) & eq(ends, last) & lt(starts, ends)));
  // Beyond the knots every function is 0, and an infinite input must not make a NaN of it.
  const Tensor x = where(lt(given, some(0, 1)) | gt(given, last), last, given);
  Tensor basis = where(isnan(x), x, cast(holds, x.dtype()));
  const int64_t dim = basis.rank() - 1;
  for (int64_t k = 1; k <= degree; ++k) {
    const int64_t size = count - k;
    const Tensor low = some(0, size);
    const Tensor high = some(k, size);
    // A function whose knots coincide is 0 already.
    const Tensor scaled = basis / where(eq(low, high), 1, high - low);
    basis = slice((x - low) * scaled, dim, 0, size - 1) + slice((high - x) * scaled, dim, 1, size - 1);
  }
  return cast(basis, dtype);
}

const Family kSplines{
    {"nn.functional.bspline_basis(input, knots, degree = 3)", bspline_basis},
};

}  // namespace
}  // namespace qt::ops
