// Activation functions and their slopes, on float and double. Each has its limits at infinity, and keeps a NaN.
#pragma once

#include "cpu/simd/logistic.h"

namespace qt::cpu {
namespace {

template <class T>
class ActivationLoops {
 public:
  // In the order of Curve.
  static constexpr CurveTable table() {
    using Logistic = LogisticFunctions<T>;
    return {row<gelu, gelu_slope>(),
            row<gelu_tanh, gelu_tanh_slope>(),
            row<Logistic::silu, Logistic::silu_slope>(),
            row<Logistic::softplus, Math::sigmoid, Logistic::sigmoid_slope>(),
            row<Math::sigmoid, Logistic::sigmoid_slope>(),
            row<Math::tanh, Logistic::tanh_slope, Logistic::tanh_bend>(),
            row<Logistic::tanh_slope, Logistic::tanh_bend, Logistic::tanh_third>(),
            row<Logistic::tanh_bend, Logistic::tanh_third>(),
            CurveLoops{map<Logistic::logit_loss, 0, 1>, map<Logistic::logit_loss_gradient, 0, 1, 2>},
            CurveLoops{map<Logistic::chance_loss, 0, 1, 2>, map<Logistic::chance_loss_gradient, 0, 1, 2>}};
  }

 private:
  using V = Vector<T>;
  using Math = FloatLoops<T>;
  using Integers = typename Math::Integers;
  static constexpr bool kIsFloat = Math::kIsFloat;

  // Calls F on the operands I. The last vector is padded, so an element's result does not depend on its place.
  template <auto F, int... I>
  [[gnu::flatten]] static void map(void* out, const void* const* in, int64_t count) {
    const T* const operands[] = {static_cast<const T*>(in[I])...};
    T* results = static_cast<T*>(out);
    int64_t i = 0;
    for (; i + kWidth<T> <= count; i += kWidth<T>) store(results + i, F(load<V>(operands[I] + i)...));
    if (i == count) return;
    V last[sizeof...(I)] = {};
    (std::memcpy(&last[I], operands[I] + i, (count - i) * sizeof(T)), ...);
    store_first(results + i, F(last[I]...), count - i);
  }

  template <V (*F)(V)>
  [[gnu::always_inline]] static V times(V grad, V x) {
    return grad * F(x);
  }

  template <V (*F)(V)>
  [[gnu::always_inline]] static V times_both(V outer, V grad, V x) {
    return outer * grad * F(x);
  }

  template <V (*Value)(V), V (*Slope)(V), V (*Bend)(V)>
  static constexpr CurveLoops row() {
    return {map<Value, 0>, map<times<Slope>, 0, 1>, map<times_both<Bend>, 0, 1, 2>};
  }

  template <V (*Value)(V), V (*Slope)(V)>
  static constexpr CurveLoops row() {
    return {map<Value, 0>, map<times<Slope>, 0, 1>};
  }

  // The highest power comes first.
  template <class... Rest>
  [[gnu::always_inline]] static V polynomial(V x, double first, Rest... rest) {
    V total = splat(static_cast<T>(first));
    ((total = total * x + static_cast<T>(rest)), ...);
    return total;
  }

  // Past this size, the tails of both forms of gelu and of their slopes round to zero.
  static constexpr T kGeluLimit = kIsFloat ? 15 : 39;

  [[gnu::always_inline]] static V gelu_size(V x) {
    return smaller(splat(kGeluLimit), Math::flipped(x, Math::sign_bits(x)));
  }

  // exp(-a^2 / 2). The rounding of the square would cost a^2 / 2 ulp, so it is found from a short head, and put back.
  [[gnu::always_inline]] static V bell(V a) {
    const V head = bits_as<V>(bits_as<Integers>(a) & -(typename Math::Integer{1} << (kIsFloat ? 12 : 27)));
    const V large = head * head;
    const V small = (a - head) * (a + head);
    const V square = large + small;
    const V power = Math::exp(square * T{-0.5});
    return power - power * (((large - square) + small) * T{0.5});
  }

  // The normal distribution's tail beyond a, over bell(a). Times a + 4, it is a polynomial in (a - 4) / (a + 4) to
  // within an ulp. tools/fixtures/fit-normal-tail.py gives the coefficients.
  [[gnu::always_inline]] static V tail_over_bell(V a) {
    const V inverse = 1 / (a + 4);
    const V u = (a - 4) * inverse;
    if constexpr (kIsFloat) {
      return inverse * polynomial(u, -0.000125558386, 0.000188996519, 0.00156688169, -0.00352097282, -0.00752540242,
                                  0.0604061855, -0.186523307, 0.387136683, -0.607896594, 0.755285139);
    } else {
      return inverse *
             polynomial(u, -9.6534254202285047e-10, 7.2695454790266895e-11, 1.392402399350171e-8, 1.457859334703646e-8,
                        -7.6380820534904503e-8, -1.5426320536771074e-7, 2.6368248576407625e-7, 1.0198048518135173e-6,
                        -6.2513210404786802e-7, -5.9188927317632364e-6, 7.1500559592160987e-7, 3.5144181157760973e-5,
                        -1.9078665316613574e-6, -0.00023109481831937621, 0.00013334425401904912, 0.0016308184418903596,
                        -0.0034796923622425333, -0.007540188965593059, 0.060396574890699464, -0.18652185795969416,
                        0.38713740074221888, -0.60789664197189176, 0.75528513041575148);
    }
  }

  [[gnu::always_inline]] static V gelu(V x) {
    const V a = gelu_size(x);
    const V lost = a * tail_over_bell(a) * bell(a);
    return x < 0 ? -lost : x - lost;
  }

  [[gnu::always_inline]] static V gelu_slope(V x) {
    constexpr auto peak_density = static_cast<T>(0.3989422804014327);
    const V a = gelu_size(x);
    const V below = (tail_over_bell(a) - a * peak_density) * bell(a);
    return x < 0 ? below : 1 - below;
  }

  // The approximation's gate is the sigmoid of sqrt(8 / pi) (x + 0.044715 x^3).
  static constexpr auto kLinearTerm = static_cast<T>(1.5957691216057308);
  static constexpr auto kCubicTerm = static_cast<T>(1.5957691216057308 * 0.044715);

  [[gnu::always_inline]] static V odds_against(V a) { return Math::exp(-a * (kLinearTerm + a * a * kCubicTerm)); }

  [[gnu::always_inline]] static V gelu_tanh(V x) {
    const V a = gelu_size(x);
    const V odds = odds_against(a);
    return (x < 0 ? -a * odds : x) / (1 + odds);
  }

  [[gnu::always_inline]] static V gelu_tanh_slope(V x) {
    const V a = gelu_size(x);
    const V odds = odds_against(a);
    const V gate = 1 / (1 + odds);
    const V below = (1 - a * (kLinearTerm + a * a * (3 * kCubicTerm)) * gate) * gate * odds;
    return x < 0 ? below : 1 - below;
  }
};

}  // namespace
}  // namespace qt::cpu
