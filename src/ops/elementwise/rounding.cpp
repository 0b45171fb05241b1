// Rounding, and division with a remainder.
#include "api/op.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

template <class F>
Tensor rounded(std::string_view name, const Tensor& input, const F& f) {
  if (!is_floating(input.dtype())) return clone(input);
  return Record(name, cpu::map_floating(input.dtype(), f, input)).constant_in(input);
}

Tensor ceil(const Tensor& input) {
  return rounded("CeilBackward0", input, [](auto x) { return math::ceil(x); });
}

Tensor trunc(const Tensor& input) {
  return rounded("TruncBackward0", input, [](auto x) { return math::trunc(x); });
}

Tensor frac(const Tensor& input) {
  require_floating(input.dtype());
  return Record("FracBackward0", cpu::map_floating(
                                     input.dtype(), [](auto x) { return x - math::trunc(x); }, input))
      .passes_to(input);
}

template <class T>
struct Division {
  T quotient;
  T remainder;
};

Division<int64_t> divide(int64_t x, int64_t y, bool floored) {
  if (y == 0) fail(Fault::value, "integer division by zero.");
  if (y == -1) return {static_cast<int64_t>(-cpu::wrapping(x)), 0};
  const bool adjust = floored && x % y != 0 && (x < 0) != (y < 0);
  return {x / y - (adjust ? 1 : 0), x % y + (adjust ? y : 0)};
}

// The quotient comes from the exact remainder, so that 1 %/% 0.1 agrees with 1 %% 0.1.
template <class T>
Division<T> divide(T x, T y, bool floored) {
  const T rest = math::fmod(x, y);
  if (y == 0 || math::isinf(x) || !floored) return {math::trunc(x / y), rest};
  const bool adjust = rest != 0 && (rest < 0) != (y < 0);
  const T quotient = math::nearbyint((x - rest) / y) - (adjust ? 1 : 0);
  return {quotient == 0 ? math::copysign(quotient, x / y) : quotient, adjust ? rest + y : rest};
}

Tensor quotient(const Operand& a, const Operand& b, bool floored) {
  const auto whole = [floored](auto x, auto y) { return divide(x, y, floored).quotient; };
  return Record("DivBackward2", cpu::map(result_type({a, b}), whole, a, b)).constant_in(a).constant_in(b);
}

template <bool Floored>
Tensor leftover(const Operand& a, const Operand& b) {
  const auto rest = [](auto x, auto y) { return divide(x, y, Floored).remainder; };
  return Record(Floored ? "RemainderBackward0" : "FmodBackward0", cpu::map(result_type({a, b}), rest, a, b))
      .passes_to(a)
      .wrt(
          b,
          [](In grad, In a, In b) {
            return -grad * (Floored ? floor_divide(a, b) : sign(a) * sign(b) * floor_divide(abs(a), abs(b)));
          },
          a, b);
}

}  // namespace

Tensor floor(const Tensor& input) {
  return rounded("FloorBackward0", input, [](auto x) { return math::floor(x); });
}

Tensor round(const Tensor& input, int64_t decimals) {
  if (decimals == 0) return rounded("RoundBackward0", input, [](auto x) { return math::nearbyint(x); });
  if (!is_floating(input.dtype()) && decimals > 0) return clone(input);
  // In quad, the scaling of any narrower float is exact for the usual numbers of decimals.
  const Quad scale = math::pow(10, math::abs(Quad(decimals)));
  const auto to_decimals = [=](Quad x) {
    if (decimals < 0) return scale.is_inf() ? (x.is_finite() ? x * 0 : x) : math::nearbyint(x / scale) * scale;
    const Quad scaled = x * scale;
    return math::abs(scaled) < 0x1p113 ? math::nearbyint(scaled) / scale : x;
  };
  return Record("RoundBackward1", cpu::map_as<Quad>(input.dtype(), to_decimals, input)).constant_in(input);
}

Tensor floor_divide(const Operand& a, const Operand& b) { return quotient(a, b, true); }

Tensor trunc_divide(const Operand& a, const Operand& b) { return quotient(a, b, false); }

const Family kRounding{
    {"floor(input)", floor, kInPlace},
    {"ceil(input)", ceil, kInPlace},
    {"trunc(input)", trunc, kInPlace},
    {"round(input, decimals = 0)", round, kInPlace},
    {"special.round(input, decimals = 0)", SameAs{"round"}},
    {"frac(input)", frac, kInPlace},
    {"floor_divide(input, other)", floor_divide, kInPlace},
    {"remainder(input, other)", leftover<true>, kInPlace},
    {"fmod(input, other)", leftover<false>, kInPlace},
};

}  // namespace qt::ops
