// The ways in and out of WindowTerms, a vector at a time: from quads, from long integers, and back to quads.
#pragma once

#include "cpu/simd/quad.h"

namespace qt::cpu {
namespace {

// A chunk is a digit of a long integer. Its word leaves room for a carry and a sign.
inline constexpr int64_t kChunkBits = 52;
inline constexpr int64_t kChunkMask = (int64_t{1} << kChunkBits) - 1;

using Exponents = VectorType<int32_t, Level::kBytes / 2>::Type;  // As many as Doubles has.

[[gnu::always_inline]] inline bool any_of(Exponents condition) {
  return Level::any_negative(bits_as<Unsigned>(Level::widen(condition)) << 32);
}

// The low half of each word.
template <int32_t... Lane>
[[gnu::always_inline]] inline Exponents narrowed(Words x, std::integer_sequence<int32_t, Lane...> /*lanes*/) {
  const auto halves = bits_as<Vector<int32_t>>(x);
  return bits_as<Exponents>(QT_SHUFFLE(halves, halves, 2 * Lane...));
}
[[gnu::always_inline]] inline Exponents narrowed(Words x) {
  return narrowed(x, std::make_integer_sequence<int32_t, kWidth<int32_t>>());
}

// The fraction of a double has this many bits under those of a limb.
inline constexpr int64_t kUnderLimb = kDoubleFractionBits - kWindowLimbBits;
inline constexpr uint64_t kLimbField = ((uint64_t{1} << kWindowLimbBits) - 1) << kUnderLimb;

// Writes some lanes of a term, from the bits of each limb in the place of kLimbField, and a sign in the top bit.
[[gnu::always_inline]] inline void store_limbs(const Unsigned* fields, Unsigned sign, Words zero, double* limbs) {
#pragma GCC unroll 3
  for (int64_t k = 0; k < kWindowLimbs; ++k) {
    const Unsigned lead = bits_as<Unsigned>(splat(kWindowLimbLeads[k])) | (sign & kSignBit);
    const auto led = bits_as<Doubles>(lead | (fields[k] & kLimbField));
    store(limbs + k * kLanes, k > 0 ? led - bits_as<Doubles>(lead) : zero ? Doubles{} : led);
  }
}

[[gnu::always_inline]] inline void store_quads(Uint128s x, Unsigned guard, double* limbs, int32_t* exponents) {
  const Unsigned fields[] = {x.high << kUnderLimb, x.low >> (64 - kDoubleFractionBits),
                             (x.low << kGuardBits | guard) << kUnderLimb};
  const auto biased = bits_as<Words>(biased_exponent(x.high));
  store_limbs(fields, x.high, biased == 0, limbs);
  store(exponents, narrowed(biased == 0 ? Words{} + kZeroExponent : biased - Quad::kBias));
}

template <class F, int64_t... Lane>
[[gnu::always_inline]] inline Unsigned collected(const F& word, std::integer_sequence<int64_t, Lane...> /*lanes*/) {
  return Unsigned{word(Lane)...};
}

inline bool unpack_lanes(const Quad* quads, const uint32_t* guards, int64_t stride, WindowTerms to) {
  Words trouble{};
#pragma GCC unroll 2
  for (int first = 0; first < kLanes; first += kWidth<double>) {
    constexpr std::make_integer_sequence<int64_t, kWidth<double>> lanes;
    const Quad* from = quads + first * stride;
    const Uint128s x{collected([=](int64_t lane) { return high_word(from[lane * stride].bits()); }, lanes),
                     collected([=](int64_t lane) { return low_word(from[lane * stride].bits()); }, lanes)};
    const Unsigned guard = guards == nullptr
                               ? Unsigned{}
                               : collected([=](int64_t lane) { return guards[(first + lane) * stride]; }, lanes);
    const Unsigned biased = biased_exponent(x.high);
    trouble |= (biased == kTopExponent) | ((biased == 0) & ((x.high << 1 | x.low) != 0));
    store_quads(x, guard, to.limbs + first, to.exponents + first);
  }
  return !Level::any_negative(trouble);
}

inline bool pack_lanes(WindowTerms from, Quad* quads, uint32_t* guards, int64_t stride) {
  // Rounding may raise an exponent by one.
  Exponents trouble{};
#pragma GCC unroll 2
  for (int first = 0; first < kLanes; first += kWidth<double>) {
    const auto exponent = load<Exponents>(from.exponents + first);
    trouble |= (exponent >= Quad::kBias) | ((exponent <= -Quad::kBias) & (exponent > kZeroExponent / 2));
  }
  if (any_of(trouble)) return false;
#pragma GCC unroll 2
  for (int first = 0; first < kLanes; first += kWidth<double>) {
    Unsigned fields[kWindowLimbs];
#pragma GCC unroll 3
    for (int64_t k = 0; k < kWindowLimbs; ++k) {
      const auto size = bits_as<Doubles>(load<Unsigned>(from.limbs + k * kLanes + first) & ~kSignBit);
      fields[k] = bits_as<Unsigned>(k > 0 ? size + kWindowLimbLeads[k] : size) & kLimbField;
    }
    const auto biased =
        bits_as<Unsigned>(Level::widen(larger(load<Exponents>(from.exponents + first) + Quad::kBias, Exponents{})));
    Uint128s x{(load<Unsigned>(from.limbs + first) & kSignBit) | biased << kHighFractionBits | fields[0] >> kUnderLimb,
               fields[1] << (64 - kDoubleFractionBits) | fields[2] >> (kGuardBits + kUnderLimb)};
    const Unsigned guard = fields[2] >> kUnderLimb & UINT32_MAX;
    if (guards == nullptr) {
      const Unsigned low = x.low + ((guard + (x.low & 1) + INT32_MAX) >> kGuardBits);
      x = {x.high + ((x.low & ~low) >> 63), low};
      store_quads(x, Unsigned{}, from.limbs + first, from.exponents + first);
    } else {
#pragma GCC unroll 8
      for (int lane = 0; lane < kWidth<double>; ++lane)
        guards[(first + lane) * stride] = static_cast<uint32_t>(guard[lane]);
    }
    const Uint128s whole = woven(x.low, x.high);
#pragma GCC unroll 4
    for (int lane = 0; lane < kWidth<double>; lane += 2) {
      quads[(first + lane) * stride] = load<Quad>(reinterpret_cast<const uint64_t*>(&whole.low) + lane);
      quads[(first + lane + 1) * stride] = load<Quad>(reinterpret_cast<const uint64_t*>(&whole.high) + lane);
    }
  }
  return true;
}

// Writes the limbs of some lanes of a term, and returns their exponents. The chunks have signs of their own, and the
// last one stays under 2^52.
[[gnu::always_inline]] inline Exponents store_integers(Words* chunks, int64_t count, double* limbs) {
  // Carries leave each chunk but the last in [0, 2^52). AVX2 has no signed shift, so an offset makes them positive.
  constexpr int64_t offset = int64_t{1} << 62;
#pragma GCC unroll 2
  for (int64_t j = 0; j + 1 < count; ++j)
    chunks[j + 1] += bits_as<Words>(bits_as<Unsigned>(chunks[j] + offset) >> kChunkBits) - (offset >> kChunkBits);
  // The last chunk now has the sign of the whole. Flipping the bits and adding one gives the magnitude.
  const Words negative = chunks[count - 1] < 0;
  auto carry = bits_as<Unsigned>(negative) >> 63;

  // The top chunk that is not zero may hold a single bit, so it takes three more to fill the limbs. `recent` has the
  // chunks that the loop has just passed, and then a trace of all before them.
  constexpr int kept = 4;
  Unsigned recent[kept + 1] = {};
  Unsigned top[kept + 1] = {};
  Words exponent{};
#pragma GCC unroll 3
  for (int64_t j = 0; j < count; ++j) {
    const Unsigned digit = bits_as<Unsigned>((chunks[j] ^ negative) & kChunkMask) + carry;
    carry = digit >> kChunkBits;
    recent[kept] |= recent[kept - 1];
#pragma GCC unroll 3
    for (int k = kept - 1; k > 0; --k) recent[k] = recent[k - 1];
    recent[0] = digit & kChunkMask;
    const Words empty = recent[0] == 0;
#pragma GCC unroll 5
    for (int k = 0; k <= kept; ++k) top[k] = empty ? top[k] : recent[k];
    exponent = empty ? exponent : Words{} + j * kChunkBits;
  }
  // The exponent of the top chunk as a double is the place of the leading bit. The chunks move to start under that.
  const Unsigned place = (bits_as<Unsigned>(as_doubles(top[0] | 1)) >> kDoubleFractionBits) - kDoubleBias;
  Unsigned fraction[kept];
#pragma GCC unroll 4
  for (int k = 0; k < kept; ++k) fraction[k] = (top[k] << (kChunkBits - place) | top[k + 1] >> place) & kChunkMask;
  const Unsigned lost = fraction[2] << (64 - kWindowLimbs * kUnderLimb) | fraction[3] | top[kept];
  fraction[2] =
      fraction[1] << (kChunkBits - 2 * kUnderLimb) | fraction[2] >> 2 * kUnderLimb | one_if(lost != 0) << kUnderLimb;
  fraction[1] = fraction[0] << (kChunkBits - kUnderLimb) | fraction[1] >> kUnderLimb;
  const Words zero = top[0] == 0;
  store_limbs(fraction, bits_as<Unsigned>(negative), zero, limbs);
  return narrowed(zero ? Words{} + kZeroExponent : exponent + bits_as<Words>(place));
}

}  // namespace
}  // namespace qt::cpu
