// The relatives of the sigmoid, on vectors of float and double. Most are written in exp(-|x|), so that both tails keep
// their digits, and an infinite x gives the limit.
#pragma once

#include "cpu/simd/math.h"

namespace qt::cpu {
namespace {

template <class T>
struct LogisticFunctions {
  using Math = FloatLoops<T>;
  using V = Vector<T>;
  using Limits = std::numeric_limits<T>;

  [[gnu::always_inline]] static V magnitude(V x) { return Math::flipped(x, Math::sign_bits(x)); }
  [[gnu::always_inline]] static V decay(V x) { return Math::exp(-magnitude(x)); }
  // A weight of zero cancels an infinite term.
  [[gnu::always_inline]] static V weighted(V weight, V term) { return weight == 0 ? 0 : weight * term; }

  // log(1 + e) for e from 0 to 1: 2 atanh(r) with r = e / (2 + e), whose first term is e - e r. A tiny e is kept out
  // of the series, since underflow is slow.
  [[gnu::always_inline]] static V log1p_small(V e) {
    const V counted = e < Limits::epsilon() / 4 ? 0 : e;
    const V ratio = counted / (2 + counted);
    V series{};
#pragma GCC unroll 16
    for (int k = Math::kIsFloat ? 13 : 31; k > 1; k -= 2) series = series * (ratio * ratio) + T{2} / static_cast<T>(k);
    return e - ratio * (counted - ratio * ratio * series);
  }

  [[gnu::always_inline]] static V softplus(V x) { return larger(V{}, x) + log1p_small(decay(x)); }

  [[gnu::always_inline]] static V silu(V x) { return larger(splat(Limits::lowest()), x) * Math::sigmoid(x); }

  [[gnu::always_inline]] static V silu_slope(V x) {
    const V e = decay(x);
    const V upper = 1 / (1 + e);
    const V lower = e * upper;
    return x > 0 ? upper * (1 + weighted(lower, x)) : weighted(lower, 1 + x * upper);
  }

  [[gnu::always_inline]] static V sigmoid_slope(V x) {
    const V e = decay(x);
    return e / (1 + e * (2 + e));
  }

  [[gnu::always_inline]] static V tanh_slope(V x) { return 4 * sigmoid_slope(2 * x); }
  [[gnu::always_inline]] static V tanh_bend(V x) { return -2 * Math::tanh(x) * tanh_slope(x); }
  [[gnu::always_inline]] static V tanh_third(V x) {
    const V slope = tanh_slope(x);
    return slope * (4 - 6 * slope);
  }

  [[gnu::always_inline]] static V logit_loss(V x, V t) {
    return weighted(x > 0 ? 1 - t : t, magnitude(x)) + log1p_small(decay(x));
  }

  // sigmoid(x) - t, by way of the smaller of the two chances.
  [[gnu::always_inline]] static V logit_loss_gradient(V grad, V x, V t) {
    const V e = decay(x);
    const V lower = e / (1 + e);
    return grad * (x > 0 ? (1 - t) - lower : lower - t);
  }

  // For p from 0 to 1.
  [[gnu::always_inline]] static V log_chance(V p) {
    constexpr int shift = 64;
    const auto is_tiny = p < Limits::min();
    const V logarithm = Math::log(is_tiny ? p * T{0x1p64} : p);
    return p == 0 ? -Limits::infinity() : is_tiny ? logarithm - static_cast<T>(shift * 0.6931471805599453) : logarithm;
  }

  [[gnu::always_inline]] static V chance_loss(V p, V t, V least) {
    const V rest = 1 - p;
    // The second term puts back what the rounding of 1 - p dropped.
    const V log_rest = log_chance(rest) + ((1 - rest) - p) / larger(splat(T{0.5}), rest);
    const V loss = weighted(t - 1, larger(least, log_rest)) - weighted(t, larger(least, log_chance(p)));
    return p == p ? loss : p;
  }

  // As in PyTorch, it is finite at 0 and 1.
  [[gnu::always_inline]] static V chance_loss_gradient(V grad, V p, V t) {
    const V spread = p * (1 - p);
    return grad * (p - t) / (spread == 0 ? static_cast<T>(1e-12) : larger(splat(Limits::min()), spread));
  }
};

}  // namespace
}  // namespace qt::cpu
