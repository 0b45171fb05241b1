// Layers built from cosines.
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

Tensor scaled_cosine(const Operand& input, const Operand& weight) {
  const DType dtype = floating_dtype(result_type({input, weight}));
  return cast(cos(computed(input, dtype)) * computed(weight, dtype), dtype);
}

// cos(k x + phi) = cos(k x) cos(phi) - sin(k x) sin(phi), so the sum is a product of matrices, and no tensor has a
// term for every sample, output, input and frequency.
Tensor kan(const Operand& input, const Operand& phis, const Operand& amplitudes, const Operand& ks) {
  if (input.rank() == 0 || phis.rank() != 3 || amplitudes.shape() != phis.shape() || ks.rank() > 1 ||
      phis.size(1) != input.size(-1) || phis.size(2) != ks.numel()) {
    fail(Fault::shape, "needs shapes [..., in], [out, in, k], [out, in, k] and [k], not ", input.shape(), ", ",
         phis.shape(), ", ", amplitudes.shape(), " and ", ks.shape(), ".");
  }
  const DType dtype =
      ks.dtype() == DType::float128 && !ks.is_literal() ? ks.dtype() : layer_dtype({input, phis, amplitudes});
  const auto joined = [](In first, In second) {
    return merged_last(cat({first, second}, -1), {first.rank() - 2, first.rank() - 1});
  };
  const Tensor angles = unsqueeze(computed(input, dtype), -1) * computed(ks, dtype);
  const Tensor phases = computed(phis, dtype);
  const Tensor sizes = computed(amplitudes, dtype);
  return cast(linear(joined(cos(angles), sin(angles)), joined(sizes * cos(phases), -sizes * sin(phases)), {}), dtype);
}

const Family kCosineLayers{
    {"nn.functional.scaled_cosine(input, weight)", scaled_cosine, kPolicyNarrow},
    {"nn.functional.kan(input, phis, amplitudes, ks)", kan, kAutocastNarrow},
};

}  // namespace
}  // namespace qt::ops
