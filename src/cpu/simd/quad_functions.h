// The loops of the elementary functions on quads. Each makes the first pass of number/rounding.h on whole vectors. An
// element that this cannot settle goes to the function of one Quad, so the result is correctly rounded either way.
#pragma once

#include "cpu/simd/quad_math.h"

namespace qt::cpu {
namespace {

// Floating-point arithmetic on Scaled. A result has a value from 1 to 2, and is within 2^-135 of the larger of itself
// and its operands. So a formula of a few steps stays within kTripleError, as long as what cancels is exact.

// A value that has lost over 30 bits is given up.
inline Scaled normalized(const Scaled& x) {
  const Doubles shift = exponent_of(x.value.estimate());
  return {only_where(shift > -30, aligned(x.value * two_to(-shift))), x.exponent + shift};
}
[[gnu::always_inline]] inline Triple at_exponent(Scaled x, Doubles exponent) {
  return aligned(x.value * two_to(x.exponent - exponent));
}
[[gnu::always_inline]] inline Scaled plain_sum(Scaled a, Scaled b) {
  const Doubles exponent = larger(a.exponent, b.exponent);
  return {at_exponent(a, exponent) + at_exponent(b, exponent), exponent};
}
inline Scaled operator+(const Scaled& a, const Scaled& b) { return normalized(plain_sum(a, b)); }
inline Scaled operator-(const Scaled& a) { return {-a.value, a.exponent}; }
inline Scaled operator-(const Scaled& a, const Scaled& b) { return a + -b; }
inline Scaled operator*(const Scaled& a, const Scaled& b) {
  return normalized({a.value * b.value, a.exponent + b.exponent});
}
inline Scaled one() { return {short_triple(splat(1.0)), Doubles{}}; }
inline Scaled magnitude(const Scaled& x) { return {x.value * sign_of(x.value.head), x.exponent}; }
inline Scaled root_of(const Scaled& x) { return root(x).number; }

// An odd function at x, from its value at |x|.
inline Approximation odd_in(const Scaled& x, const Scaled& y) {
  return approximately(y.value * sign_of(x.value.head), y.exponent);
}

// The absolute error of the product is the relative error of the result.
[[gnu::always_inline]] inline Approximation exp_of_product(Scaled a, Scaled b) {
  const Doubles exponent = a.exponent + b.exponent;
  return {exponential({a.value * b.value, exponent}).number, (4 * two_to(exponent) + 1) * kTripleError};
}

template <int Base>
inline Approximation log_to_base(const Scaled& x) {
  static const Limbs factor = limbs_of(1 / math::log(Precise(Base)));
  const Scaled natural = logarithm(x).number;
  return approximately(natural.value * triple_of(factor), natural.exponent);
}

// (exp(|x|) + sign exp(-|x|)) / 2.
inline Scaled half_sum(const Scaled& x, double sign) {
  const Scaled growth = exponential(magnitude(x)).number;
  const Triple decay = at_exponent({short_triple(splat(sign)) / growth.value, -growth.exponent}, growth.exponent);
  return {growth.value + decay, growth.exponent - 1};
}

inline Scaled other_leg(const Scaled& x) { return root_of((one() - x) * (one() + x)); }

namespace first {

inline Approximation rsqrt(const Scaled& x) { return quotient(one(), root_of(x)); }
inline Approximation hypot(const Scaled& x, const Scaled& y) {
  return root(plain_sum({x.value * x.value, 2 * x.exponent}, {y.value * y.value, 2 * y.exponent}));
}

inline Approximation pow(const Scaled& x, const Scaled& y) { return exp_of_product(logarithm(x).number, y); }
inline Approximation exp2(const Scaled& x) {
  static const Limbs ln2 = limbs_of(math::precise_ln2());
  return exp_of_product({triple_of(ln2), Doubles{}}, x);
}
inline Approximation expm1(const Scaled& x) { return approximately(plain_sum(exponential(x).number, -one())); }
inline Approximation log1p(const Scaled& x) { return logarithm(one() + x); }

inline Approximation sin(const Scaled& x) { return sine(x, 0); }
inline Approximation cos(const Scaled& x) { return sine(x, 1); }
inline Approximation tan(const Scaled& x) {
  const Scaled rise = normalized(sin(x).number);
  const Scaled run = normalized(cos(x).number);
  return {quotient(rise, run).number, 2 * (two_to(-rise.exponent) + two_to(-run.exponent)) * kTripleError};
}
inline Approximation asin(const Scaled& x) { return angle(x, other_leg(x)); }
inline Approximation acos(const Scaled& x) { return angle(other_leg(x), x); }
inline Approximation atan(const Scaled& x) { return angle(x, one()); }

inline Approximation sinh(const Scaled& x) { return odd_in(x, half_sum(x, -1)); }
inline Approximation cosh(const Scaled& x) { return approximately(half_sum(x, 1)); }
inline Approximation tanh(const Scaled& x) {
  const Triple decay = at_exponent(exponential({-magnitude(x).value, x.exponent + 1}).number, Doubles{});
  return odd_in(x, {(one().value + -decay) / (one().value + decay), Doubles{}});
}
inline Approximation sigmoid(const Scaled& x) { return quotient(one(), plain_sum(one(), exponential(-x).number)); }
inline Approximation asinh(const Scaled& x) {
  return odd_in(x, logarithm(magnitude(x) + hypot(x, one()).number).number);
}
inline Approximation acosh(const Scaled& x) { return logarithm(x + root_of((x - one()) * (x + one()))); }
inline Approximation atanh(const Scaled& x) {
  const Scaled twice = logarithm(normalized(quotient(one() + x, one() - x).number)).number;
  return approximately(twice.value, twice.exponent - 1);
}

}  // namespace first

// A function is a long chain of steps that wait for each other. So a block of vectors is unpacked, then computed, then
// rounded, in loops that are short enough for the CPU to overlap their turns.
inline constexpr int64_t kBlockVectors = 8;

[[gnu::noinline]] inline std::array<Scaled, kBlockVectors> unpack_block(int64_t vectors, const Quad* x) {
  std::array<Scaled, kBlockVectors> block;
  for (int64_t v = 0; v < vectors; ++v, x += kWidth<double>) {
    block[v] = unpack(woven(load<Unsigned>(x), load<Unsigned>(x + kWidth<double> / 2)));
  }
  return block;
}

// Returns a bit for each element that is not settled.
[[gnu::noinline]] inline uint64_t round_block(int64_t vectors, const Approximation* block, Quad* out) {
  constexpr int64_t width = kWidth<double>;
  uint64_t unsettled = 0;
  for (int64_t v = 0; v < vectors; ++v, out += width) {
    Unsigned trouble;
    const Uint128s result = round(block[v].number, block[v].error, trouble);
    const Uint128s stored = woven(result.low, result.high);
    store(out, stored.low);
    store(out + width / 2, stored.high);
    if (!Level::any_negative(trouble)) continue;
    // Weaving has interleaved the two halves of the elements.
    for (int i = 0; i < width; ++i) unsettled |= (trouble[i] & 1) << (v * width + i / 2 + i % 2 * width / 2);
  }
  return unsettled;
}

template <auto Fast, class... Blocks>
[[gnu::always_inline]] inline uint64_t first_pass(int64_t vectors, Quad* out, const Blocks&... in) {
  Approximation block[kBlockVectors];
  for (int64_t v = 0; v < vectors; ++v) block[v] = Fast(in[v]...);
  return round_block(vectors, block, out);
}

// The output may be one of the inputs.
template <auto Fast, class Slow, class... Inputs>
[[gnu::always_inline]] inline void map_in_passes(int64_t count, Quad* out, Slow slow, const Inputs*... in) {
  constexpr int64_t width = kWidth<double>;
  int64_t i = 0;
  if constexpr (Level::kHasFma) {
    while (count - i >= width) {
      const int64_t vectors = std::min((count - i) / width, kBlockVectors);
      Quad results[kBlockVectors * width];
      for (uint64_t left = first_pass<Fast>(vectors, results, unpack_block(vectors, in + i)...); left != 0;
           left &= left - 1) {
        results[__builtin_ctzll(left)] = slow(in[i + __builtin_ctzll(left)]...);
      }
      std::copy_n(results, vectors * width, out + i);
      i += vectors * width;
    }
  }
  for (; i < count; ++i) out[i] = slow(in[i]...);
}

template <Approximation (*Fast)(const Scaled&), Quad (*Slow)(Quad)>
void map_one(int64_t count, const Quad* x, Quad* out) {
  map_in_passes<Fast>(count, out, Slow, x);
}

template <Approximation (*Fast)(const Scaled&, const Scaled&), Quad (*Slow)(Quad, Quad)>
void map_two(int64_t count, const Quad* a, const Quad* b, Quad* out) {
  map_in_passes<Fast>(count, out, Slow, a, b);
}

constexpr QuadKernels quad_table() {
  QuadKernels table{};
  table.add = map_quads<sum_of, (qt::operator+)>;
  table.subtract = map_quads<difference_of, (qt::operator-)>;
  table.multiply = map_quads<product_of, (qt::operator*)>;
  table.divide = map_two<quotient, (qt::operator/)>;
  table.hypot = map_two<first::hypot, math::hypot>;
  table.pow = map_two<first::pow, math::pow>;
  table.atan2 = map_two<angle, math::atan2>;
  table.sqrt = map_one<root, math::sqrt>;
  table.rsqrt = map_one<first::rsqrt, math::rsqrt>;
  table.exp = map_one<exponential, math::exp>;
  table.exp2 = map_one<first::exp2, math::exp2>;
  table.expm1 = map_one<first::expm1, math::expm1>;
  table.log = map_one<logarithm, math::log>;
  table.log2 = map_one<log_to_base<2>, math::log2>;
  table.log10 = map_one<log_to_base<10>, math::log10>;
  table.log1p = map_one<first::log1p, math::log1p>;
  table.sin = map_one<first::sin, math::sin>;
  table.cos = map_one<first::cos, math::cos>;
  table.tan = map_one<first::tan, math::tan>;
  table.asin = map_one<first::asin, math::asin>;
  table.acos = map_one<first::acos, math::acos>;
  table.atan = map_one<first::atan, math::atan>;
  table.sinh = map_one<first::sinh, math::sinh>;
  table.cosh = map_one<first::cosh, math::cosh>;
  table.tanh = map_one<first::tanh, math::tanh>;
  table.asinh = map_one<first::asinh, math::asinh>;
  table.acosh = map_one<first::acosh, math::acosh>;
  table.atanh = map_one<first::atanh, math::atanh>;
  table.sigmoid = map_one<first::sigmoid, math::sigmoid>;
  return table;
}

}  // namespace
}  // namespace qt::cpu
