// Sums and products of quads, a vector of them at a time, with the bits that number/quad.cpp gives. A vector that meets
// a zero, a subnormal, an overflow, Inf, NaN or a cancellation of over 50 bits is left to that file.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

using Unsigned = Vector<uint64_t>;

// A vector of 128-bit numbers, by their two words.
struct Uint128s {
  Unsigned high;
  Unsigned low;
};

// The high word of a quad holds the sign, the biased exponent, and this many bits of the fraction.
inline constexpr int kHighFractionBits = Quad::kFractionBits - 64;
inline constexpr uint64_t kSignBit = uint64_t{1} << 63;
inline constexpr uint64_t kLeadingBit = uint64_t{1} << kHighFractionBits;  // Implied, and not stored.
inline constexpr uint64_t kHighFractionMask = kLeadingBit - 1;
inline constexpr uint64_t kTopExponent = Quad::kMaxBiased;  // That of Inf and NaN. All its bits are set.
inline constexpr uint64_t kShiftMask = 63;                  // Keeps the part of a shift that is within a word.
// What two words hold beyond a significand.
inline constexpr int kSpareBits = 128 - Quad::kPrecision;

// The odd or even words of two vectors, taken in turn. Doing it twice undoes it.
template <uint64_t Odd, uint64_t... Lane>
[[gnu::always_inline]] inline Unsigned weave(Unsigned a, Unsigned b,
                                             std::integer_sequence<uint64_t, Lane...> /*lanes*/) {
  return QT_SHUFFLE(a, b, (Lane - Lane % 2 + Odd + Lane % 2 * sizeof...(Lane))...);
}

// From two vectors of whole quads to a vector of their high words and one of their low words, or back.
[[gnu::always_inline]] inline Uint128s woven(Unsigned a, Unsigned b) {
  constexpr std::make_integer_sequence<uint64_t, kWidth<uint64_t>> lanes;
  return {weave<1>(a, b, lanes), weave<0>(a, b, lanes)};
}

[[gnu::always_inline]] inline Unsigned one_if(Words condition) { return condition ? Unsigned{} + 1 : Unsigned{}; }

// For whole numbers under 2^52. Put in the fraction of 2^52, whose last bit is worth 1, such a number is added to it.
[[gnu::always_inline]] inline Doubles as_doubles(Unsigned x) {
  return bits_as<Doubles>(x | bits_as<Unsigned>(splat(0x1p52))) - 0x1p52;
}

// The bits that cross from one word into the other in a shift by 0 to 63. Two steps avoid a shift by 64.
[[gnu::always_inline]] inline Unsigned rising(Unsigned low, Unsigned count) { return low >> 1 >> (63 - count); }
[[gnu::always_inline]] inline Unsigned falling(Unsigned high, Unsigned count) { return high << 1 << (63 - count); }

[[gnu::always_inline]] inline Unsigned biased_exponent(Unsigned high) {
  return high >> kHighFractionBits & kTopExponent;
}

// The high word of the significand of a normal number.
[[gnu::always_inline]] inline Unsigned with_leading_bit(Unsigned high) {
  return (high & kHighFractionMask) | kLeadingBit;
}

// The high word of a 128-bit number after a shift left by Count.
template <int Count>
[[gnu::always_inline]] inline Unsigned raised(Unsigned high, Unsigned low) {
  return high << Count | low >> (64 - Count);
}

// The functions below report a case that they cannot handle by making its lane of `trouble` negative. They test a
// range with (value - least) | (most - value), which is negative outside it.

// The nearest quads, with ties to even. x has `room` leading zeros, and its last bit is sticky: it is set if any bit
// below it was. `exponent` is the biased exponent of bit 126.
[[gnu::always_inline]] inline Uint128s rounded(Uint128s x, Unsigned room, Unsigned exponent, Unsigned sign,
                                               Unsigned& trouble) {
  constexpr uint64_t spare_mask = (uint64_t{1} << kSpareBits) - 1;
  constexpr uint64_t just_under_half = spare_mask / 2;
  const Unsigned high = x.high << room | rising(x.low, room);
  const Unsigned low = x.low << room;
  // This is one short of the result's biased exponent, since the leading bit is added into it.
  const Unsigned field = exponent - room;
  trouble |= field | (kTopExponent - 2 - field);
  const Unsigned kept = high << (64 - kSpareBits) | low >> kSpareBits;
  // The spare bits carry if they are over a half, or are a half and the last bit kept is odd.
  const Unsigned result = kept + (((low & spare_mask) + (kept & 1) + just_under_half) >> kSpareBits);
  // The low word has wrapped, and carries into the high one, if its top bit was set and is no longer.
  return {((high >> kSpareBits) + (field << kHighFractionBits) + ((kept & ~result) >> 63)) | sign, result};
}

[[gnu::always_inline]] inline Uint128s sum_of(Uint128s a, Uint128s b, Unsigned& trouble) {
  const auto size_a = bits_as<Words>(a.high & ~kSignBit);
  const auto size_b = bits_as<Words>(b.high & ~kSignBit);
  const Words swapped = size_a < size_b + bits_as<Words>(one_if(a.low < b.low));
  const Uint128s large{swapped ? b.high : a.high, swapped ? b.low : a.low};
  const Uint128s small{swapped ? a.high : b.high, swapped ? a.low : b.low};
  const Unsigned exponent = biased_exponent(large.high);
  const Unsigned small_exponent = biased_exponent(small.high);
  trouble |= (exponent - 1) | (kTopExponent - 1 - exponent);

  // Of the spare bits, one stays on top for the carry, and the others go below the significand to guard its rounding.
  constexpr int guard_bits = kSpareBits - 1;
  // A subnormal has no leading bit, and is scaled as if its biased exponent were 1.
  const Unsigned leading = one_if(small_exponent != 0);
  Unsigned high = raised<guard_bits>((small.high & kHighFractionMask) | leading << kHighFractionBits, small.low);
  Unsigned low = small.low << guard_bits;

  // The smaller number moves right to line up with the larger: by a whole word if it is far, and then by the rest.
  constexpr int widest_gap = 127;  // This already leaves nothing but the sticky bit.
  const auto gap =
      bits_as<Unsigned>(smaller(bits_as<Words>(exponent - small_exponent - 1 + leading), Words{} + widest_gap));
  const Words far = (gap & 64) != 0;
  Unsigned lost = far ? low : Unsigned{};
  low = far ? high : low;
  high = far ? Unsigned{} : high;
  lost |= falling(low, gap & kShiftMask);
  low = low >> (gap & kShiftMask) | falling(high, gap & kShiftMask) | one_if(lost != 0);
  high >>= gap & kShiftMask;

  // Where the signs differ, its two's complement is added.
  const Words opposite = bits_as<Words>(a.high ^ b.high) < 0;
  high = opposite ? ~high + one_if(low == 0) : high;
  low = opposite ? -low : low;
  const Unsigned total_low = low + (large.low << guard_bits);
  const Unsigned total = high + raised<guard_bits>(with_leading_bit(large.high), large.low) + one_if(total_low < low);

  // AVX2 cannot count leading zeros, so they are read from the exponent of the top 52 bits as a double.
  const Unsigned top = total >> (64 - kDoubleFractionBits);
  trouble |= top - 1;
  const Unsigned place = bits_as<Unsigned>(as_doubles(top)) >> kDoubleFractionBits;
  constexpr int highest_place = kDoubleBias + kDoubleFractionBits - 1;
  return rounded({total, total_low}, (highest_place - place) & kShiftMask, exponent, large.high & kSignBit, trouble);
}

[[gnu::always_inline]] inline Uint128s difference_of(Uint128s a, Uint128s b, Unsigned& trouble) {
  return sum_of(a, {b.high ^ kSignBit, b.low}, trouble);
}

// Long multiplication. Four digits of 29 bits hold a significand, each fits the CPU's 32-bit multiplier, and the four
// products in a column sum without overflow.
[[gnu::always_inline]] inline Uint128s product_of(Uint128s a, Uint128s b, Unsigned& trouble) {
  constexpr int digit_bits = 29;
  constexpr uint64_t mask = (uint64_t{1} << digit_bits) - 1;
  Unsigned digits[2][4];
  Unsigned exponent = Unsigned{} - Quad::kBias;
#pragma GCC unroll 2
  for (int k = 0; k < 2; ++k) {
    const Uint128s x = k == 0 ? a : b;
    const Unsigned own = biased_exponent(x.high);
    trouble |= (own - 1) | (kTopExponent - 1 - own);
    exponent += own;
    digits[k][0] = x.low & mask;
    digits[k][1] = x.low >> digit_bits & mask;
    digits[k][2] = (x.low >> 2 * digit_bits | x.high << (64 - 2 * digit_bits)) & mask;
    digits[k][3] = with_leading_bit(x.high) >> (3 * digit_bits - 64);
  }
  Unsigned columns[7] = {};
#pragma GCC unroll 16
  for (int k = 0; k < 16; ++k) columns[k / 4 + k % 4] += Level::multiply_halves(digits[0][k / 4], digits[1][k % 4]);
#pragma GCC unroll 6
  for (int k = 0; k < 6; ++k) {
    columns[k + 1] += columns[k] >> digit_bits;
    columns[k] &= mask;
  }
  // Two words keep the top of the product, with at most one leading zero. These are the places in them of the last
  // bits of columns 3 to 6. Column 3 starts below the low word, and column 5 reaches into the high one.
  constexpr int dropped_bits = 2 * Quad::kPrecision - 128;
  constexpr int place3 = 3 * digit_bits - dropped_bits;
  constexpr int place4 = place3 + digit_bits;
  constexpr int place5 = place4 + digit_bits;
  constexpr int place6 = place5 + digit_bits;
  const Unsigned high = columns[6] << (place6 - 64) | columns[5] >> (64 - place5);
  const Unsigned lost = columns[0] | columns[1] | columns[2] | (columns[3] & ((1 << -place3) - 1));
  const Unsigned low = columns[5] << place5 | columns[4] << place4 | columns[3] >> -place3 | one_if(lost != 0);
  return rounded({high, low}, ~high >> 63, exponent, (a.high ^ b.high) & kSignBit, trouble);
}

template <Uint128s (*Fast)(Uint128s, Uint128s, Unsigned&), Quad (*Slow)(Quad, Quad)>
void map_quads(int64_t count, const Quad* a, const Quad* b, Quad* out) {
  constexpr int64_t width = kWidth<uint64_t>;
  int64_t i = 0;
  // Two lanes are no faster than one.
  for (; width > 2 && i + width <= count; i += width) {
    Unsigned trouble{};
    const Uint128s result = Fast(woven(load<Unsigned>(a + i), load<Unsigned>(a + i + width / 2)),
                                 woven(load<Unsigned>(b + i), load<Unsigned>(b + i + width / 2)), trouble);
    if (Level::any_negative(trouble)) {
      for (int64_t j = i; j < i + width; ++j) out[j] = Slow(a[j], b[j]);
      continue;
    }
    const Uint128s stored = woven(result.low, result.high);
    store(out + i, stored.low);
    store(out + i + width / 2, stored.high);
  }
  for (; i < count; ++i) out[i] = Slow(a[i], b[i]);
}

}  // namespace
}  // namespace qt::cpu
