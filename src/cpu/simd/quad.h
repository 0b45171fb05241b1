// Sums and products of quads, a vector of them at a time, with the bits that number/quad.cpp gives. A vector that meets
// a zero, a subnormal, an overflow, Inf, NaN or a cancellation of over 50 bits is left to that file.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

using Limbs = Vector<uint64_t>;

// 128-bit numbers, by their two words.
struct Pairs {
  Limbs high;
  Limbs low;
};

inline constexpr uint64_t kSignBit = uint64_t{1} << 63;
inline constexpr uint64_t kLeadingBit = uint64_t{1} << 48;
inline constexpr uint64_t kTopExponent = 0x7fff;

// The odd or even words of two vectors, taken in turn. Doing it twice undoes it.
template <uint64_t Odd, uint64_t... Lane>
[[gnu::always_inline]] inline Limbs weave(Limbs a, Limbs b, std::integer_sequence<uint64_t, Lane...> /*lanes*/) {
  return QT_SHUFFLE(a, b, (Lane - Lane % 2 + Odd + Lane % 2 * sizeof...(Lane))...);
}

[[gnu::always_inline]] inline Pairs woven(Limbs a, Limbs b) {
  constexpr std::make_integer_sequence<uint64_t, kWidth<uint64_t>> lanes;
  return {weave<1>(a, b, lanes), weave<0>(a, b, lanes)};
}

[[gnu::always_inline]] inline Limbs one_if(Words condition) { return condition ? Limbs{} + 1 : Limbs{}; }

// For counts from 0 to 63: the bits that cross from one word into the other.
[[gnu::always_inline]] inline Limbs rising(Limbs low, Limbs count) { return low >> 1 >> (63 - count); }
[[gnu::always_inline]] inline Limbs falling(Limbs high, Limbs count) { return high << 1 << (63 - count); }

// Rounds a significand whose top bit is set after a shift by `room`. A lane of `trouble` is negative where that fails.
[[gnu::always_inline]] inline Pairs rounded(Pairs x, Limbs room, Limbs exponent, Limbs sign, Limbs& trouble) {
  const Limbs high = x.high << room | rising(x.low, room);
  const Limbs low = x.low << room;
  const Limbs field = exponent - room;
  trouble |= field | (kTopExponent - 2 - field);
  const Limbs kept = high << 49 | low >> 15;
  const Limbs result = kept + (((low & 0x7fff) + (kept & 1) + 0x3fff) >> 15);
  return {((high >> 15) + (field << 48) + ((kept & ~result) >> 63)) | sign, result};
}

[[gnu::always_inline]] inline Pairs sum_of(Pairs a, Pairs b, Limbs& trouble) {
  const auto size_a = bits_as<Words>(a.high & ~kSignBit);
  const auto size_b = bits_as<Words>(b.high & ~kSignBit);
  const Words swapped = size_a < size_b + bits_as<Words>(one_if(a.low < b.low));
  const Pairs large{swapped ? b.high : a.high, swapped ? b.low : a.low};
  const Pairs small{swapped ? a.high : b.high, swapped ? a.low : b.low};
  const Limbs exponent = large.high >> 48 & kTopExponent;
  const Limbs small_exponent = small.high >> 48 & kTopExponent;
  trouble |= (exponent - 1) | (kTopExponent - 1 - exponent);

  // With 14 guard bits, and one on top for the carry. A subnormal has no leading bit, and the exponent of 1.
  const Limbs leading = one_if(small_exponent != 0);
  Limbs high = ((small.high & (kLeadingBit - 1)) | leading << 48) << 14 | small.low >> 50;
  Limbs low = small.low << 14;
  const auto gap = bits_as<Limbs>(smaller(bits_as<Words>(exponent - small_exponent - 1 + leading), Words{} + 127));
  const Words far = (gap & 64) != 0;
  Limbs lost = far ? low : Limbs{};
  low = far ? high : low;
  high = far ? Limbs{} : high;
  lost |= falling(low, gap & 63);
  low = low >> (gap & 63) | falling(high, gap & 63) | one_if(lost != 0);
  high >>= gap & 63;

  const Words opposite = bits_as<Words>(a.high ^ b.high) < 0;
  high = opposite ? ~high + one_if(low == 0) : high;
  low = opposite ? -low : low;
  const Limbs total_low = low + (large.low << 14);
  const Limbs total =
      high + (((large.high & (kLeadingBit - 1)) | kLeadingBit) << 14 | large.low >> 50) + one_if(total_low < low);
  // The exponent of the top 52 bits, as a double, counts the leading zeros.
  const Limbs top = total >> 12;
  trouble |= top - 1;
  const Limbs place = bits_as<Limbs>(bits_as<Doubles>(top | 0x4330000000000000) - 0x1p52) >> 52;
  return rounded({total, total_low}, (1023 + 51 - place) & 63, exponent, large.high & kSignBit, trouble);
}

[[gnu::always_inline]] inline Pairs difference_of(Pairs a, Pairs b, Limbs& trouble) {
  return sum_of(a, {b.high ^ kSignBit, b.low}, trouble);
}

// In four digits of 29 bits, whose products sum without a carry.
[[gnu::always_inline]] inline Pairs product_of(Pairs a, Pairs b, Limbs& trouble) {
  constexpr uint64_t mask = (uint64_t{1} << 29) - 1;
  Limbs digits[2][4];
  Limbs exponent = Limbs{} - Quad::kBias;
#pragma GCC unroll 2
  for (int k = 0; k < 2; ++k) {
    const Pairs x = k == 0 ? a : b;
    const Limbs own = x.high >> 48 & kTopExponent;
    trouble |= (own - 1) | (kTopExponent - 1 - own);
    exponent += own;
    digits[k][0] = x.low & mask;
    digits[k][1] = x.low >> 29 & mask;
    digits[k][2] = (x.low >> 58 | x.high << 6) & mask;
    digits[k][3] = ((x.high & (kLeadingBit - 1)) | kLeadingBit) >> 23;
  }
  Limbs columns[7] = {};
#pragma GCC unroll 16
  for (int k = 0; k < 16; ++k) columns[k / 4 + k % 4] += Level::multiply_halves(digits[0][k / 4], digits[1][k % 4]);
#pragma GCC unroll 6
  for (int k = 0; k < 6; ++k) {
    columns[k + 1] += columns[k] >> 29;
    columns[k] &= mask;
  }
  const Limbs high = columns[6] << 12 | columns[5] >> 17;
  const Limbs lost = columns[0] | columns[1] | columns[2] | (columns[3] & 0x7ff);
  const Limbs low = columns[5] << 47 | columns[4] << 18 | columns[3] >> 11 | one_if(lost != 0);
  return rounded({high, low}, ~high >> 63, exponent, (a.high ^ b.high) & kSignBit, trouble);
}

template <Pairs (*Fast)(Pairs, Pairs, Limbs&), Quad (*Slow)(Quad, Quad)>
void map_quads(int64_t count, const Quad* a, const Quad* b, Quad* out) {
  constexpr int64_t width = kWidth<uint64_t>;
  int64_t i = 0;
  // Two lanes are no faster than one.
  for (; width > 2 && i + width <= count; i += width) {
    Limbs trouble{};
    const Pairs result = Fast(woven(load<Limbs>(a + i), load<Limbs>(a + i + width / 2)),
                              woven(load<Limbs>(b + i), load<Limbs>(b + i + width / 2)), trouble);
    if (Level::any_negative(trouble)) {
      for (int64_t j = i; j < i + width; ++j) out[j] = Slow(a[j], b[j]);
      continue;
    }
    const Pairs stored = woven(result.low, result.high);
    store(out + i, stored.low);
    store(out + i + width / 2, stored.high);
  }
  for (; i < count; ++i) out[i] = Slow(a[i], b[i]);
}

}  // namespace
}  // namespace qt::cpu
