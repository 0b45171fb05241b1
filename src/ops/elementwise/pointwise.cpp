// Elementwise ops that build on arithmetic.
#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/search.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {
namespace {

Tensor reciprocal(const Tensor& input) {
  const DType dtype = floating_dtype(input.dtype());
  const ComplexForms on_complex([](auto z) { return math::reciprocal(z); });
  const Tensor values = is_complex(dtype) ? on_complex(input)
                                          : cpu::map_floating(
                                                dtype, [](auto x) { return 1 / x; }, input);
  return by_result("ReciprocalBackward0", input, values, [](In grad, In y) { return -grad * y * y; });
}

// input + value * combine(a, b).
Tensor add_combination(std::string_view name, const Operand& input, const Operand& a, const Operand& b,
                       const Scalar& value, bool divide) {
  const DType dtype = result_type({input, a, b});
  if (divide && !is_inexact(result_type({a, b})))
    fail(Fault::dtype, "cannot divide integer tensors here. Cast them to a floating dtype.");
  const Tensor scaled = cast(a, compute_dtype(dtype)) * factor_for(dtype, value, "value");
  const Tensor other = cast(b, scaled.dtype());
  return named(name, cast(cast(input, scaled.dtype()) + (divide ? scaled / other : scaled * other), dtype));
}

Tensor copysign(const Operand& magnitude, const Operand& signs) {
  const Tensor result = cpu::map_floating(
      floating_dtype(result_type({magnitude, signs})), [](auto x, auto y) { return math::copysign(x, y); }, magnitude,
      signs);
  return Record("CopysignBackward0", result)
      .wrt(
          magnitude, [](In grad, In x, In y) { return grad * (sign(x) * sign(y)); }, magnitude, result)
      .wrt(signs, [](In grad) { return zeros_like(grad); });
}

// One step in the bits of a 16-bit float.
template <class Half>
float next_half(float from, float to) {
  if (!(from < to || from > to)) return std::isnan(from) ? from : to;
  Half value = Half::nearest(from == 0 ? std::copysign(0.0F, to) : from);
  value.bits += from == 0 || (from < to) == (from > 0) ? 1 : -1;
  return value.widened();
}

Tensor nextafter(const Operand& from, const Operand& to) {
  const DType dtype = result_type({from, to});
  require_floating(dtype);
  const Tensor start = cast(from, dtype);
  const Tensor next =
      dtype == compute_dtype(dtype)
          ? cpu::map_floating(
                dtype, [](auto x, auto y) { return math::nextafter(x, y); }, start, to)
          : cpu::map_as<float>(dtype, dtype == DType::float16 ? next_half<Float16> : next_half<BFloat16>, start,
                               cast(to, dtype));
  return Record("NextafterBackward0", next)
      .wrt(
          from, [](In grad, In x, In y) { return where(ne(x, y), grad, 0); }, from, to)
      .wrt(to, [](In grad) { return zeros_like(grad); });
}

Tensor nan_to_num(const Tensor& input, const std::optional<Scalar>& nan, const std::optional<Scalar>& posinf,
                  const std::optional<Scalar>& neginf) {
  if (is_complex(input.dtype()))
    return named("NanToNumBackward0", paired(nan_to_num(view_as_real(input), nan, posinf, neginf)));
  if (!is_floating(input.dtype())) return clone(input);
  const Quad largest = float_format(input.dtype()).largest();
  const auto stand_in = [&](const std::optional<Scalar>& given, Quad otherwise) {
    return Tensor::scalar(given.value_or(otherwise), input.dtype());
  };
  const auto replace = [](auto x, auto for_nan, auto high, auto low) {
    return math::isfinite(x) ? x : math::isnan(x) ? for_nan : x > 0 ? high : low;
  };
  return Record("NanToNumBackward0", cpu::map_floating(input.dtype(), replace, input, stand_in(nan, 0),
                                                       stand_in(posinf, largest), stand_in(neginf, -largest)))
      .wrt(
          input, [](In grad, In x) { return where(isfinite(x), grad, 0); }, input);
}

Tensor complex_lerp(const Tensor& start, const Tensor& end, const Tensor& weight) {
  if (!is_complex(weight.dtype())) return paired(lerp(view_as_real(start), view_as_real(end), unsqueeze(weight, -1)));
  const Tensor is_near = lt(real(weight), 0.5);
  return where(is_near, start, end) + where(is_near, weight, weight - 1) * (end - start);
}

}  // namespace

// The gradient at the origin is taken as zero, as that of a norm is.
Tensor hypot(const Operand& a, const Operand& b) {
  const Tensor result = cpu::map_elementary(
      floating_dtype(result_type({a, b})), [](auto x, auto y) { return math::hypot(x, y); }, cpu::quad_kernels().hypot,
      a, b);
  const auto share = [](In grad, In leg, In other, In length) {
    if (!cpu::any_infinite(length)) return grad * (leg / where(eq(length, 0), 1, length));
    // Halves have the same direction, and a length that does not overflow.
    const Tensor unbounded = isinf(leg) | isinf(other);
    const Tensor half = tamed(leg, unbounded) / 2;
    const Tensor size = hypot(half, tamed(other, unbounded) / 2);
    return grad * (half / where(eq(size, 0), 1, size));
  };
  return Record("HypotBackward0", result).wrt(a, share, a, b, result).wrt(b, share, b, a, result);
}

Tensor weighted_term(const Operand& weight, const Tensor& term) {
  return weight * (cpu::any_infinite(term) ? where(eq(weight, 0) & isinf(term), 0, term) : term);
}

Tensor tamed(const Tensor& part, const Tensor& vector_is_infinite) {
  return any_true(vector_is_infinite) ? where(vector_is_infinite, sign(part) * isinf(part), part) : part;
}

// Starts from the nearer end, so that weights of 0 and 1 give the ends exactly. Ends whose
// difference is not finite are weighed one by one.
Tensor lerp(const Operand& start, const Operand& end, const Operand& weight) {
  const DType dtype = result_type({start, end, weight});
  if (is_complex(dtype))
    return named("LerpBackward0",
                 complex_lerp(cast(start, dtype), cast(end, dtype), cast(weight, of_kind(dtype, weight.dtype()))));
  require_floating(dtype);
  const auto between = [](auto a, auto b, auto w) {
    const auto step = b - a;
    if (!math::isfinite(step) && w >= 0 && w <= 1) return w == 0 ? a : w == 1 ? b : a * (1 - w) + b * w;
    return math::abs(w) < 0.5F ? a + w * step : b - step * (1 - w);
  };
  return Record("LerpBackward0", cpu::map_floating(dtype, between, start, end, weight))
      .wrt(
          start, [](In grad, In w) { return grad * (1 - w); }, weight)
      .wrt(
          end, [](In grad, In w) { return grad * w; }, weight)
      .wrt(
          weight, [](In grad, In a, In b) { return grad * (b - a); }, start, end);
}

// A value on a bound keeps its gradient.
Tensor clamp(const Tensor& input, const std::optional<Operand>& low, const std::optional<Operand>& high) {
  if (!low && !high) fail(Fault::argument, "needs `min` or `max`.");
  const DType dtype = result_type({input, low.value_or(input), high.value_or(input)});
  Tensor result = cast(input, dtype);
  for (const bool upper : {false, true}) {
    const std::optional<Operand>& given = upper ? high : low;
    if (!given) continue;
    // A number past the end of an integer dtype, on the open side, limits nothing.
    if (given->is_literal() && given->rank() == 0 && category(dtype) == Category::integer) {
      const Quad value = given->item().value();
      if (upper ? value > integer_range(dtype).highest : value < integer_range(dtype).lowest) continue;
    }
    const Tensor bound = settle(*given, dtype);
    const auto limit = [upper](auto x, auto y) { return (upper ? x > y : x < y) || math::isnan(y) ? y : x; };
    result = Record("ClampBackward1", cpu::map(dtype, limit, result, bound))
                 .wrt(
                     result, [upper](In grad, In x, In y) { return where(upper ? le(x, y) : ge(x, y), grad, 0); },
                     result, bound)
                 .wrt(
                     bound, [upper](In grad, In x, In y) { return where(upper ? gt(x, y) : lt(x, y), grad, 0); },
                     result, bound);
  }
  return result.is(input) ? clone(input) : result;
}

const Family kPointwise{
    {"reciprocal(input)", reciprocal, kInPlace | kComplex},
    {"square(input)", +[](In input) { return pow(input, 2); }, kInPlace | kPerElement | kComplex},
    {"clamp(input, min = none, max = none)", clamp, kInPlace | kPerElement},
    {"clip(input, min = none, max = none)", SameAs{"clamp"}, kInPlace},
    {"lerp(input, end, weight)", lerp, kInPlace | kComplex},
    {"addcmul(input, tensor1, tensor2, value = 1)",
     +[](const Operand& input, const Operand& a, const Operand& b, const Scalar& value) {
       return add_combination("AddcmulBackward0", input, a, b, value, false);
     },
     kInPlace | kComplex},
    {"addcdiv(input, tensor1, tensor2, value = 1)",
     +[](const Operand& input, const Operand& a, const Operand& b, const Scalar& value) {
       return add_combination("AddcdivBackward0", input, a, b, value, true);
     },
     kInPlace | kComplex},
    {"hypot(input, other)", hypot, kInPlace},
    {"copysign(input, other)", copysign, kInPlace},
    {"nextafter(input, other)", nextafter, kInPlace},
    {"nan_to_num(input, nan = 0.0, posinf = none, neginf = none)", nan_to_num, kInPlace | kComplex},
};

}  // namespace qt::ops
