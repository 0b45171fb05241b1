// Norms and distances.
#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/map.h"
#include "number/math.h"
#include "ops/linalg/linalg.h"

namespace qt::ops {
namespace {

// The element that counts most in a norm of this order, as a magnitude with no history.
Tensor dominant(const Tensor& x, Quad order, const Dims& dims) {
  const Tensor magnitudes = abs(x.alias());
  return order > 0 ? amax(magnitudes, dims, true) : -amax(-magnitudes, dims, true);
}

// A divisor that keeps the powers in range. A power of two is exact, but a large order needs the dominant element at 1.
Tensor scale_for_powers(const Tensor& dominant, Quad order) {
  const auto scale = [exact = math::abs(order) <= 16](auto m) {
    if (!(m > 0 && math::isfinite(m))) return decltype(m){1};
    return exact ? math::ldexp(decltype(m){1}, math::ilogb(m)) : m;
  };
  return cpu::map_floating(dominant.dtype(), scale, dominant);
}

// Scaling leaves the gradient as it is. It is taken as zero at a zero norm, and at a zero element.
Tensor norm_slopes(const Tensor& x, Quad order, const Dims& dims) {
  const Tensor top = dominant(x, order, dims);
  const Tensor scaled = tamed(x, isinf(top)) / scale_for_powers(top, order);
  const Tensor size = vector_norm(scaled, order, dims, true);
  if (order == 2) return scaled / where(eq(size, 0), Quad::infinity(), size);
  const Tensor flat = eq(scaled, 0) | eq(size, 0);
  const Tensor share = abs(where(flat, 1, scaled)) / where(eq(size, 0), 1, size);
  return where(flat, 0, sign(scaled) * pow(share, order - 1));
}

Tensor power_sum_root(const Tensor& x, Quad order, const Dims& dims) {
  const Tensor scale = scale_for_powers(dominant(x, order, dims), order);
  const Tensor scaled = x.alias() / scale;
  const Tensor root =
      order == 2 ? sqrt(sum(scaled * scaled, dims, true)) : pow(sum(pow(abs(scaled), order), dims, true), 1 / order);
  return Record("LinalgVectorNormBackward0", root * scale)
      .wrt(
          x, [order, dims](In grad, In x) { return grad * norm_slopes(x, order, dims); }, x);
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
  require_inexact(dtype);
  const Tensor gap = cast(a, compute_dtype(dtype)) - cast(b, compute_dtype(dtype));
  return named("DistBackward0", cast(vector_norm(gap, p.value(), all_dims(gap.rank()), false), real_dtype(dtype)));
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

Tensor scale_for_squares(const Tensor& input, const Dims& dims) {
  if (is_complex(input.dtype()))
    return select(scale_for_squares(input.as_parts(), concatenated(dims, {input.rank()})), -1, 0);
  if (input.numel() == 0) return sum(input.alias(), dims, true) + 1;
  // The scale goes no further than it must, since a gradient is multiplied by it on its way back.
  const auto scale = [limit = float_format(input.dtype()).max_exponent / 4](auto m) {
    const int exponent = m > 0 && math::isfinite(m) ? math::ilogb(m) : 0;
    return math::ldexp(decltype(m){1}, exponent - std::clamp(exponent, -limit, limit));
  };
  return cpu::map_floating(input.dtype(), scale, dominant(input, 2, dims));
}

Tensor vector_norm(const Tensor& input, Quad order, const Dims& dims, bool keepdim) {
  if (is_complex(input.dtype())) {
    if (order != 2) return vector_norm(abs(input), order, dims, keepdim);
    // The norm of the parts is smooth where an element is zero.
    const Dims parts = {input.rank()};
    const Tensor kept = vector_norm(view_as_real(input), order, concatenated(dims, parts), true);
    return named("LinalgVectorNormBackward0", drop_dims(kept, keepdim ? parts : concatenated(dims, parts), false));
  }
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
    kept = power_sum_root(x, order, dims);
  }
  return named("LinalgVectorNormBackward0", drop_dims(cast(kept, input.dtype()), dims, keepdim));
}

const Family kNorms{
    {"norm(input, p = 'fro', dim = none, keepdim = false, dtype = none)", norm, kComplex},
    {"dist(input, other, p = 2.0)", dist, kComplex},
    {"cdist(x1, x2, p = 2.0, compute_mode = 'use_mm_for_euclid_dist_if_necessary')", cdist, kFunction | kAutocastWide},
};

}  // namespace qt::ops
