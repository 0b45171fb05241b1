// Fixed-point numbers of 138 bits as three doubles, a vector of them at a time, and their conversions from and to
// quads. They need a fused multiply-add. A lane that cannot be computed becomes NaN, and is then reported by round().
#pragma once

#include "cpu/simd/quad.h"

namespace qt::cpu {
namespace {

inline constexpr int kTripleLimbBits = math::Fixed::kFractionBits / 3;
inline constexpr double kHeadUnit = 1.0 / (int64_t{1} << kTripleLimbBits);
inline constexpr double kMiddleUnit = kHeadUnit * kHeadUnit;
inline constexpr double kTailUnit = kMiddleUnit * kHeadUnit;

// The sum of three limbs. The head is a multiple of 2^-46 under 2^5, the middle is a multiple of 2^-92 under 2^-41, and
// the tail is near 2^-92. So limbs add exactly, with no carries. A loose triple has limbs of any size: see aligned().
struct Triple {
  Doubles head;
  Doubles middle;
  Doubles tail;

  [[gnu::always_inline]] Doubles estimate() const { return head + middle + tail; }
};

// value * 2^exponent. The exponent is whole.
struct Scaled {
  Triple value;
  Doubles exponent;
};

[[gnu::always_inline]] inline Triple operator+(Triple a, Triple b) {
  return {a.head + b.head, a.middle + b.middle, a.tail + b.tail};
}
[[gnu::always_inline]] inline Triple operator-(Triple a) { return {-a.head, -a.middle, -a.tail}; }
// For a power of two. The result is loose unless that is whole.
[[gnu::always_inline]] inline Triple operator*(Triple a, Doubles b) { return {a.head * b, a.middle * b, a.tail * b}; }
[[gnu::always_inline]] inline Triple choose(Words condition, Triple yes, Triple no) {
  return {condition ? yes.head : no.head, condition ? yes.middle : no.middle, condition ? yes.tail : no.tail};
}
// For a multiple of 2^-46.
[[gnu::always_inline]] inline Triple short_triple(Doubles head) { return {head, Doubles{}, Doubles{}}; }
[[gnu::always_inline]] inline Triple only_where(Words condition, Triple x) {
  return {condition ? x.head : splat(std::numeric_limits<double>::quiet_NaN()), x.middle, x.tail};
}

// The last bit of this number is worth one unit, so adding it rounds to a multiple of that.
constexpr double bias_for(double unit) { return unit * 0x1.8p52; }
[[gnu::always_inline]] inline Doubles nearest(Doubles x, double unit) { return x + bias_for(unit) - bias_for(unit); }
[[gnu::always_inline]] inline Unsigned in_units(Doubles x, double unit) {
  return bits_as<Unsigned>(x + bias_for(unit)) - bits_as<Unsigned>(splat(bias_for(unit)));
}

// 1 or -1, by the top bit.
[[gnu::always_inline]] inline Doubles sign_from(Unsigned bits) {
  return bits_as<Doubles>((bits & kSignBit) | bits_as<Unsigned>(splat(1.0)));
}
[[gnu::always_inline]] inline Doubles sign_of(Doubles x) { return sign_from(bits_as<Unsigned>(x)); }
[[gnu::always_inline]] inline Doubles exponent_of(Doubles x) {
  return as_doubles(bits_as<Unsigned>(x) << 1 >> (kDoubleFractionBits + 1)) - kDoubleBias;
}
// It saturates at 2^-200, which is as good as zero, and at 2^200.
[[gnu::always_inline]] inline Doubles two_to(Doubles power) {
  const Doubles biased = smaller(larger(power, splat(-200.0)), splat(200.0)) + (bias_for(1) + kDoubleBias);
  return bits_as<Doubles>(bits_as<Unsigned>(biased) << kDoubleFractionBits);
}

[[gnu::always_inline]] inline Triple aligned(Doubles x) {
  const Doubles head = nearest(x, kHeadUnit);
  const Doubles middle = nearest(x - head, kMiddleUnit);
  return {head, middle, x - head - middle};
}
[[gnu::always_inline]] inline Triple aligned(Triple loose) {
  return aligned(loose.head) + aligned(loose.middle) + aligned(loose.tail);
}

// Adds a b to a sum that holds the bias of some unit, and returns what the sum's rounding left out.
[[gnu::always_inline]] inline Doubles add_product(Doubles& sum, Doubles a, Doubles b) {
  const Doubles before = sum;
  sum = Level::fma(a, b, before);
  return Level::fma(a, b, before - sum);
}

// a b + c. The error is from the two products that are left out, a.middle b.tail and a.tail b.middle, and the rounding
// of the tail. It is about 2^-137 for aligned limbs, and grows with them.
[[gnu::always_inline]] inline Triple multiply_add(Triple a, Triple b, Triple c) {
  Doubles head = c.head + bias_for(kHeadUnit);
  Doubles middle = c.middle + bias_for(kMiddleUnit);
  Doubles tail = Level::fma(a.middle, b.middle, c.tail);
  const Doubles carry = add_product(head, a.head, b.head);
  tail += add_product(middle, a.head, b.middle);
  tail += add_product(middle, a.middle, b.head);
  return {head - bias_for(kHeadUnit), middle - bias_for(kMiddleUnit) + carry,
          Level::fma(a.tail, b.head, Level::fma(a.head, b.tail, tail))};
}
[[gnu::always_inline]] inline Triple operator*(Triple a, Triple b) {
  return multiply_add(a, b, short_triple(Doubles{}));
}

// Long division, a limb at a time. `inverse` is that of the rate at which remainder() falls.
template <class Remainder>
[[gnu::always_inline]] inline Triple solved(Doubles estimate, Doubles inverse, const Remainder& remainder) {
  Triple x = short_triple(nearest(estimate, kHeadUnit));
  x.middle = nearest(remainder(x).estimate() * inverse, kMiddleUnit);
  x.tail = remainder(x).estimate() * inverse;
  return x;
}

// For 1 <= |b| <= 8.
[[gnu::always_inline]] inline Triple operator/(Triple a, Triple b) {
  const Doubles inverse = 1 / b.estimate();
  return solved(
      a.estimate() * inverse, inverse, [&](Triple x) __attribute__((always_inline)) { return multiply_add(-x, b, a); });
}

// A constant under 2^5 in four limbs, of which the last is for its large multiples.
using Limbs = std::array<double, 4>;

[[gnu::noinline]] inline Limbs limbs_of(const Precise& x) {
  Limbs limbs{};
  for (int i = 0; i < 4; ++i) {
    const uint64_t word = x.word(kTripleLimbBits * (i + 1));
    limbs[i] = std::ldexp(i == 0 ? word : word % (uint64_t{1} << kTripleLimbBits), -kTripleLimbBits * (i + 1));
  }
  return limbs;
}

[[gnu::always_inline]] inline Triple triple_of(const Limbs& x) { return {splat(x[0]), splat(x[1]), splat(x[2])}; }

// The entries of a table, each under 2^5.
template <const math::Fixed* (*Table)()>
[[gnu::always_inline]] inline Triple look_up(Unsigned index) {
  static const math::Fixed* const table = Table();
  Unsigned low{};
  Unsigned middle{};
  Unsigned high{};
#pragma GCC unroll 8
  for (int lane = 0; lane < kWidth<double>; ++lane) {
    low[lane] = low_word(table[index[lane]].low);
    middle[lane] = high_word(table[index[lane]].low);
    high[lane] = table[index[lane]].high;
  }
  constexpr uint64_t mask = (uint64_t{1} << kTripleLimbBits) - 1;
  return {as_doubles(raised<128 - 2 * kTripleLimbBits>(high, middle)) * kHeadUnit,
          as_doubles(raised<64 - kTripleLimbBits>(middle, low) & mask) * kMiddleUnit,
          as_doubles(low & mask) * kTailUnit};
}

// The value has the quad's sign, and a magnitude in [1, 2). Only normal quads are taken.
[[gnu::always_inline]] inline Scaled unpack(Uint128s x) {
  constexpr int middle_bits = Quad::kFractionBits - kTripleLimbBits;
  constexpr int tail_bits = middle_bits - kTripleLimbBits;
  const Unsigned high = with_leading_bit(x.high);
  const Doubles biased = as_doubles(biased_exponent(x.high));
  const Triple magnitude = {
      as_doubles(high >> (middle_bits - 64)) * kHeadUnit,
      as_doubles(raised<64 - tail_bits>(high, x.low) & ((uint64_t{1} << kTripleLimbBits) - 1)) * kMiddleUnit,
      as_doubles(x.low & ((1 << tail_bits) - 1)) * (kMiddleUnit / (1 << tail_bits))};
  return {only_where((biased > 0) & (biased < Quad::kMaxBiased), magnitude * sign_from(x.high)), biased - Quad::kBias};
}

// The nearest quads to a number whose value is under 16, and within `error`. `trouble` is negative in the lanes where
// that does not settle the rounding, or the result is not normal.
[[gnu::always_inline]] inline Uint128s round(Scaled x, Doubles error, Unsigned& trouble) {
  // The value is scaled into [1, 2). Its estimate may have been rounded up to a power of two.
  const Doubles estimate = x.value.estimate();
  const auto power = bits_as<Doubles>(bits_as<Unsigned>(estimate) >> kDoubleFractionBits << kDoubleFractionBits);
  const Words is_under = (x.value.head - power + x.value.middle + x.value.tail) * power < 0;
  const Doubles exponent = exponent_of(estimate) - (is_under ? splat(1.0) : Doubles{});
  const Doubles scale = two_to(-exponent) * sign_of(estimate);
  const Triple value = x.value * scale;

  // It is cut into whole numbers of 2^-50, 2^-96 and 2^-112. The last two may be negative, and total under 2^-50.
  const Doubles top = value.estimate() + 4;
  const Unsigned middle = in_units(value.head - (top - 4) + value.middle, 0x1p-96);
  const Unsigned rest = (middle << (112 - 96)) + in_units(value.tail, 0x1p-112);
  const Unsigned top_bits = bits_as<Unsigned>(top) - bits_as<Unsigned>(splat(4.0));

  const Doubles dropped = value.tail - nearest(value.tail, 0x1p-112);
  const Doubles reach = dropped * sign_of(dropped) + error * scale * sign_of(estimate);
  // This is one short of the biased exponent, since the leading bit is added into it.
  const Doubles field = x.exponent + exponent + (Quad::kBias - 1);
  trouble = ~bits_as<Unsigned>((reach < 0x1p-113) & (top > 4) & (field >= 0) & (field < Quad::kMaxBiased - 1));
  const Unsigned high = ((top_bits - (rest >> 63)) >> 2) + (in_units(field, 1) << kHighFractionBits);
  return {high | (bits_as<Unsigned>(estimate) & kSignBit), (top_bits << 62) + rest};
}

}  // namespace
}  // namespace qt::cpu
