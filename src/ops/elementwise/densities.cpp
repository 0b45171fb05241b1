// The pieces of the distributions' formulas that tensor ops cannot give to full precision, or in linear memory.
// R/distr-numerics.R composes them. Each takes the order of a derivative, so its gradient is itself at a higher order.
#include <limits>
#include <vector>

#include "api/op.h"
#include "number/math_stirling.h"
#include "ops/elementwise/unary.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

// Whether a sum still changes by this term. A NaN ends the sum.
template <class T>
bool matters(T term, T sum) {
  return math::abs(sum) + math::abs(term) > math::abs(sum);
}

Tensor stirling_remainder(const Tensor& input, int64_t order) {
  const Tensor result =
      map_precisely([order](auto x) { return math::stirling_remainder(static_cast<int>(order), x); }, input);
  const auto rule = [order](In grad, In x, In y) { return grad * (y * order + stirling_remainder(x, order + 1)) / x; };
  return Record("StirlingRemainderBackward", result).wrt(input, rule, input, result);
}

// 1 - log1p(x) / x, by its series x/2 - x^2/3 + ... It is NaN unless |x| <= 1/2.
Tensor log1p_shortfall(const Tensor& input, int64_t order) {
  const auto series = [order](auto x) {
    using T = decltype(x);
    if (!(math::abs(x) <= 0.5)) return T(std::numeric_limits<double>::quiet_NaN());
    T power = order == 0 ? x : -1;
    for (int64_t n = 1; n <= order; ++n) power = power * T(-n);
    T sum = 0;
    for (int64_t n = std::max<int64_t>(order, 1); matters(power, sum); ++n) {
      sum = sum + power / T(n + 1);
      power = power * -x;
      if (order > 0) power = power * T(n + 1) / T(n + 1 - order);
    }
    return sum;
  };
  return Record("Log1pShortfallBackward", map_precisely(series, input))
      .wrt(
          input, [order](In grad, In x) { return grad * log1p_shortfall(x, order + 1); }, input);
}

// The sum over k of x^k / ((a + 1) ... (a + k)), differentiated in a and in x. It takes about 13 sqrt(x) terms past
// its peak, so the caller keeps x near a or under it.
Tensor gamma_series(const Tensor& shape, const Tensor& point, int64_t in_shape, int64_t in_point) {
  const auto series = [=](auto a, auto x) {
    using T = decltype(x);
    constexpr int64_t terms_between_polls = 256;
    // The term's derivatives in a, from order 0 up.
    std::vector<T> term(in_shape + 1, T(0));
    term[0] = 1;
    T sum = in_point == 0 ? term.back() : 0;
    for (int64_t k = 1;; ++k) {
      const T factor = k <= in_point ? T(k) : in_point == 0 ? x : x * T(k) / T(k - in_point);
      const T inverse = 1 / (a + T(k));
      term[0] = term[0] * (factor * inverse);
      for (int64_t i = 1; i <= in_shape; ++i) term[i] = (term[i] * factor - term[i - 1] * T(i)) * inverse;
      if (k < in_point) continue;
      sum = sum + term.back();
      // Past the peak, the rest is under a geometric series.
      const T ratio = factor * inverse;
      if (k > in_point && !(ratio >= 1) && !matters(term.back(), sum * (1 - ratio))) return sum;
      if (k % terms_between_polls == 0) check_interrupt();
    }
  };
  return Record("GammaSeriesBackward", map_precisely(series, shape, point))
      .wrt(
          shape, [=](In grad, In a, In x) { return grad * gamma_series(a, x, in_shape + 1, in_point); }, shape, point)
      .wrt(
          point, [=](In grad, In a, In x) { return grad * gamma_series(a, x, in_shape, in_point + 1); }, shape, point);
}

// A quad holds the product of two doubles exactly.
double rounded_off(double a, double b) { return static_cast<double>(Quad(a) * Quad(b) - Quad(a * b)); }

// Dekker's product (1971), of halves with 56 bits.
Quad rounded_off(Quad a, Quad b) {
  constexpr int dropped = 57;
  const auto high = [](Quad x) {
    return Quad::from_bits((x.bits() + (Uint128{1} << (dropped - 1))) & ~low_bits(dropped));
  };
  const Quad a_low = a - high(a);
  const Quad b_low = b - high(b);
  return high(a) * high(b) - a * b + high(a) * b_low + a_low * high(b) + a_low * b_low;
}

// The true product less the rounded one, or 0 if that is not finite. It has no gradient.
Tensor product_error(const Tensor& first, const Tensor& second) {
  const auto finite_error = [](auto a, auto b) {
    const auto error = rounded_off(a, b);
    return math::isfinite(error) ? error : decltype(error){0};
  };
  return map_precisely(finite_error, first, second);
}

const Family kDensities{
    {"stirling_remainder(x, order)", stirling_remainder, kInternal},
    {"log1p_shortfall(x, order = 0)", log1p_shortfall, kInternal},
    {"gamma_series(shape, x, in_shape = 0, in_x = 0)", gamma_series, kInternal},
    {"product_error(a, b)", product_error, kInternal},
};

}  // namespace
}  // namespace qt::ops
