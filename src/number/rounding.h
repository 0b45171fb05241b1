// Correct rounding in two passes (Ziv, 1991). A function is one formula, which is first evaluated in Wide. If every
// number within the formula's error bound rounds to the same Quad, that is the result. Otherwise, about once in a few
// thousand calls, the formula is evaluated again in Precise.
//
// The second pass is within 2^-480, and takes a result that near a midpoint for a tie. That is how the true ties of
// pow(), exp2() and hypot() go to the even quad. No other root comes within 2^-350 of a midpoint. For the
// transcendental functions the closest case is unknown. By counting arguments it is near 2^-240 for those of one
// argument, and 2^-360 for those of two, while the series of exp() at 0 leads to cases near 2^-340.
#pragma once

#include "number/precise.h"

namespace qt::math {

inline bool is_positive_and_finite(Quad x) { return !x.is_negative() && x.is_finite() && !x.is_zero(); }

// An odd function at x, from its value at |x|.
inline Quad odd_in(Quad x, Quad value) { return Quad::from_bits(value.bits() ^ (x.bits() >> 127 << 127)); }

// A constant, in the type of a formula's argument.
inline Wide like(Wide /*argument*/, const Precise& constant) { return constant.wide(); }
inline Precise like(const Precise& /*argument*/, const Precise& constant) { return constant; }

// How many second passes this thread has made. The tests read it.
inline int64_t& second_passes() {
  thread_local int64_t count = 0;
  return count;
}

// For a first pass that is too near a midpoint, or is not a normal quad. Its error is in units of its last bit.
template <class Second>
[[gnu::noinline]] Quad settled(bool negative, Uint128 significand, int exponent, uint64_t units, Second second) {
  if (significand == 0) return Quad::zero(negative);
  // One bit is dropped to make room for a carry.
  const auto moved = [&](Int128 step) { return Quad::round(negative, (significand >> 1) + step, exponent - 126); };
  const Quad lowest = moved(-Int128{units / 2 + 1});
  if (lowest == moved(units / 2 + 2)) return lowest;
  ++second_passes();
  return second().rounded();
}

// `first` is within error * 2^-127 of the truth, relatively, and second() gives it as a Precise.
template <class Second>
[[gnu::always_inline]] inline Quad rounded_or(Wide first, uint64_t error, const Second& second) {
  constexpr int spare_bits = 128 - Quad::kPrecision;
  constexpr uint64_t half = uint64_t{1} << (spare_bits - 1);
  const uint64_t units = 2 * error;
  const Uint128 significand = first.significand();
  const bool is_clear = units < half / 2 && (low_word(significand) + half + units) % (2 * half) > 2 * units;
  // This is one short of the biased exponent, since the leading bit is added into it.
  const auto field = static_cast<uint64_t>(first.exponent() + Quad::kBias - 1);
  if (!is_clear || field >= Quad::kMaxBiased - 1) {
    return settled(first.is_negative(), significand, first.exponent(), units, second);
  }
  const uint64_t top = uint64_t{first.is_negative()} << 63 | field << (Quad::kFractionBits - 64);
  return Quad::from_bits((significand >> spare_bits) + join_words(top, low_word(significand) / half % 2));
}

// The formula takes the arguments as Wide or as Precise, and `error` bounds the first of these.
template <class Formula, class... Quads>
[[gnu::always_inline]] inline Quad correctly_rounded(uint64_t error, const Formula& formula, Quads... x) {
  return rounded_or(formula(Wide(x)...), error, [=] { return formula(Precise(x)...); });
}

}  // namespace qt::math
