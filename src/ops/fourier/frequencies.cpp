// The frequencies of a transform's terms, and putting the terms in their order.
#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

template <bool Real>
Tensor frequencies(int64_t n, const Operand& spacing, MaybeDType given) {
  if (n < 1) fail(Fault::argument, "`n` must be at least 1, not ", n, ".");
  if (spacing.rank() != 0) fail(Fault::shape, "`d` must be a single number, not of shape ", spacing.shape(), ".");
  const DType dtype = given.value_or(floating_dtype(creation_dtype({spacing}, {})));
  require_floating(dtype);
  const DType wide = promote_types(dtype, DType::float64);
  const Tensor k = counting(Real ? n / 2 + 1 : n);
  const Tensor cycles = cast(Real ? k : where(lt(2 * k, n), k, k - n), wide);
  return cast(cycles / n / cast(spacing, wide), dtype);
}

template <bool Inverse>
Tensor frequency_shift(const Tensor& input, const std::optional<Dims>& dims) {
  if (dims && !dims->empty()) require_dims(input, 1);
  Tensor result = input;
  for (const int64_t dim : dims ? wrap_dims(*dims, input.rank()) : all_dims(input.rank())) {
    const int64_t size = input.size(dim);
    const int64_t moved = Inverse ? size - size / 2 : size / 2;
    result = cat({slice(result, dim, size - moved, moved), slice(result, dim, 0, size - moved)}, dim);
  }
  return named("RollBackward0", result.is(input) ? clone(input) : result);
}

const Family kFrequencies{
    {"fft.fftfreq(n, d = 1.0, dtype = none)", frequencies<false>, kFactory},
    {"fft.rfftfreq(n, d = 1.0, dtype = none)", frequencies<true>, kFactory},
    {"fft.fftshift(input, dim = none)", frequency_shift<false>, kComplex},
    {"fft.ifftshift(input, dim = none)", frequency_shift<true>, kComplex},
};

}  // namespace
}  // namespace qt::ops
