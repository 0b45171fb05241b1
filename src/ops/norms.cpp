// Norms and distances.
#include "core/decimal.h"
#include "core/math.h"
#include "kernels/map.h"
#include "ops/linalg.h"
#include "ops/literal.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

// Dividing by a power of two near the dominant element is exact, and keeps the powers in range.
Tensor scaled_power_sum_root(const Tensor& x, Quad order, const Dims& dims) {
  const Tensor magnitudes = abs(x.alias());
  const Tensor dominant = order > 0 ? amax(magnitudes, dims, true) : -amax(-magnitudes, dims, true);
  const auto binade = [](auto m) {
    return m > 0 && math::isfinite(m) ? math::ldexp(decltype(m){1}, math::ilogb(m)) : decltype(m){1};
  };
  // A large order needs the dominant element at exactly 1.
  const Tensor scale = math::abs(order) <= 16 ? kernels::map_floating(x.dtype(), binade, dominant)
                                              : where(gt(dominant, 0) & isfinite(dominant), dominant, 1);
  const Tensor scaled = x / scale;
  // The gradient is taken as zero at a zero norm, and at a zero element.
  const auto except_at_zero = [](In value, const auto& f) {
    return where(eq(value, 0), 0, f(where(eq(value, 0), 1, value)));
  };
  const auto power = [&](In value) { return pow(abs(value), order); };
  const Tensor total = sum(order == 2 ? scaled * scaled : except_at_zero(scaled, power), dims, true);
  const auto root = [&](In value) { return order == 2 ? sqrt(value) : pow(value, 1 / order); };
  // For a negative order, one zero element makes the norm zero.
  return (order > 0 ? except_at_zero(total, root) : where(eq(dominant, 0), 0, root(where(eq(dominant, 0), 1, total)))) *
         scale;
}

Tensor norm(const Tensor& input, const Argument& p, const std::optional<Dims>& dim, bool keepdim,
            std::optional<DType> dtype) {
  const bool is_name = p.value().get<Strings>() != nullptr;
  if (is_name && p.as<std::string>() != "fro") {
    return matrix_norm(in_dtype(input, dtype), p, dim.value_or(all_dims(input.rank())), keepdim);
  }
  const Quad order = is_name || p.value().is_none() ? 2 : p.as<Scalar>().value();
  return vector_norm(in_dtype(input, dtype), order, reduced_dims(input, dim), keepdim);
}

Tensor dist(const Operand& a, const Operand& b, const Scalar& p) {
  const DType dtype = result_type({a, b});
  require_floating(dtype);
  const Tensor gap = cast(a, compute_dtype(dtype)) - cast(b, compute_dtype(dtype));
  return named("DistBackward0", cast(vector_norm(gap, p.value(), all_dims(gap.rank()), false), dtype));
}

// From the differences themselves, which do not cancel as |x|^2 + |y|^2 - 2 x.y does.
Tensor cdist(const Operand& a, const Operand& b, const Scalar& p, const std::string& compute_mode) {
  if (compute_mode != "use_mm_for_euclid_dist_if_necessary" && compute_mode != "donot_use_mm_for_euclid_dist") {
    fail(Fault::unsupported, "the `compute_mode` \"", compute_mode,
         "\" is not available: distances always come from differences.");
  }
  if (a.rank() < 2 || b.rank() < 2 || a.size(-1) != b.size(-1)) {
    fail(Fault::shape, "needs rows of one length, not shapes ", a.shape(), " and ", b.shape(), ".");
  }
  if (!(p.value() >= 0)) fail(Fault::argument, "`p` must be zero or more, not ", p, ".");
  const DType dtype = shared_dtype({a, b});
  require_floating(dtype);
  const Tensor left = unsqueeze(widened(settle(a, dtype)), -2);
  const Tensor right = unsqueeze(widened(settle(b, dtype)), -3);
  const int64_t rows = a.size(-2);
  const Shape pairs = broadcast_shapes(left.shape(), right.shape());
  const int64_t differences = element_count(pairs);
  require_room(element_count({pairs.begin(), pairs.end() - 1}), element_size(left.dtype()));
  constexpr int64_t block_elements = 1 << 20;
  const int64_t block = std::max<int64_t>(1, rows / (differences / block_elements + 1));
  Tensors blocks;
  for (int64_t first = 0; first < rows || blocks.empty(); first += block) {
    const Tensor gaps = slice(left, left.rank() - 3, first, std::min(block, rows - first)) - right;
    blocks.push_back(vector_norm(gaps, p.value(), {gaps.rank() - 1}, false));
  }
  return named("CdistBackward0", cast(cat(blocks, -2), dtype));
}

}  // namespace

Tensor vector_norm(const Tensor& input, Quad order, const Dims& dims, bool keepdim) {
  require_floating(input.dtype());
  if (order.is_nan()) fail(Fault::argument, "the order of a norm cannot be NaN.");
  const Tensor x = widened(input);
  Tensor kept;
  if (order == 0) {
    kept = sum(abs(sign(where(isnan(x), 1, x))), dims, true);
  } else if (order == 1 || (order > 0 && reduced_count(x, dims) == 0)) {
    kept = sum(abs(x), dims, true);
  } else if (order.is_inf()) {
    kept = order > 0 ? amax(abs(x), dims, true) : -amax(-abs(x), dims, true);
  } else {
    kept = scaled_power_sum_root(x, order, dims);
  }
  return named("LinalgVectorNormBackward0", drop_dims(cast(kept, input.dtype()), dims, keepdim));
}

const Family kNorms{{"norm", norm}, {"dist", dist}, {"cdist", cdist}};

}  // namespace qt::ops
