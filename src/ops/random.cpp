// Random tensors.
#include "core/random.h"

#include "core/decimal.h"
#include "kernels/sampling.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

DType real_dtype(DType dtype) {
  if (!is_floating(dtype)) fail(Fault::dtype, "needs a floating dtype, not ", dtype, ".");
  return dtype;
}

Tensor rand(const Shape& shape, std::optional<DType> dtype) {
  return kernels::uniform(shape, real_dtype(dtype.value_or(default_dtype())), 0, 1, default_generator());
}

Tensor randn(const Shape& shape, std::optional<DType> dtype) {
  return kernels::normal(shape, real_dtype(dtype.value_or(default_dtype())), 0, 1, true, default_generator());
}

const Family kRandom{
    {"manual_seed", +[](std::optional<int64_t> seed) { set_manual_seed(seed); }},
    {"rand", rand, Op::Kind::factory},
    {"randn", randn, Op::Kind::factory},
};

}  // namespace
}  // namespace qt::ops
