// Integer building blocks of the software floating-point types.
#pragma once

#include <cstdint>
#include <cstring>

namespace qt {

__extension__ using Uint128 = unsigned __int128;
__extension__ using Int128 = __int128;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored formats assume a little-endian CPU");

template <class To, class From>
inline To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

constexpr uint64_t high_word(Uint128 x) { return static_cast<uint64_t>(x >> 64); }
constexpr uint64_t low_word(Uint128 x) { return static_cast<uint64_t>(x); }
constexpr Uint128 join_words(uint64_t high, uint64_t low) { return Uint128{high} << 64 | low; }
constexpr Uint128 low_bits(int count) { return (Uint128{1} << count) - 1; }

// A branch on the digits of a number goes the wrong way half the time. These choose without one.
constexpr Uint128 mask_if(bool condition) { return static_cast<Uint128>(Int128{-int64_t{condition}}); }
constexpr Uint128 choose(bool condition, Uint128 yes, Uint128 no) { return no ^ ((yes ^ no) & mask_if(condition)); }

// Both counts need x != 0.
inline int leading_zeros(Uint128 x) {
  return high_word(x) != 0 ? __builtin_clzll(high_word(x)) : 64 + __builtin_clzll(low_word(x));
}
inline int trailing_zeros(Uint128 x) {
  return low_word(x) != 0 ? __builtin_ctzll(low_word(x)) : 64 + __builtin_ctzll(high_word(x));
}

// Shifts right, and sets the last bit if anything was lost. A later rounding that drops at least
// two more bits then gives what rounding the exact value would.
inline Uint128 shift_right_sticky(Uint128 x, int count) {
  if (count >= 128) return x != 0 ? 1 : 0;
  const Uint128 kept = x >> count;
  return kept | ((kept << count) != x ? 1 : 0);
}

struct Uint256 {
  Uint128 high;
  Uint128 low;
};

[[gnu::always_inline]] inline Uint256 multiply_full(Uint128 a, Uint128 b) {
  const Uint128 bottom = Uint128{low_word(a)} * low_word(b);
  const Uint128 left = Uint128{high_word(a)} * low_word(b) + high_word(bottom);
  const Uint128 right = Uint128{low_word(a)} * high_word(b) + low_word(left);
  const Uint128 top = Uint128{high_word(a)} * high_word(b) + high_word(left) + high_word(right);
  return {top, join_words(low_word(right), low_word(bottom))};
}

// The high half of the product, without the carries from the low half. It is short by less than 3.
[[gnu::always_inline]] inline Uint128 multiply_high(Uint128 a, Uint128 b) {
  return Uint128{high_word(a)} * high_word(b) + high_word(Uint128{high_word(a)} * low_word(b)) +
         high_word(Uint128{low_word(a)} * high_word(b));
}

// floor(numerator * 2^128 / divisor), with a sticky last bit. Needs numerator < divisor and the
// divisor's top bit set. Knuth's algorithm D on 64-bit digits.
inline Uint128 divide_fraction(Uint128 numerator, Uint128 divisor) {
  Uint128 quotient = 0;
  Uint128 remainder = numerator;
#pragma GCC unroll 2
  for (int step = 0; step < 2; ++step) {
    uint64_t digit = high_word(remainder) >= high_word(divisor) ? UINT64_MAX : low_word(remainder / high_word(divisor));
    // The digit is too large by 0, 1 or 2.
    const Uint128 partial = remainder - Uint128{digit} * high_word(divisor);
    const Uint128 owed = Uint128{digit} * low_word(divisor);
    const bool over = (high_word(partial) == 0) & (owed > partial << 64);
    const bool far_over = over & (owed - (partial << 64) > divisor);
    digit -= uint64_t{over} + uint64_t{far_over};
    remainder = (remainder << 64) - digit * divisor;
    quotient = quotient << 64 | digit;
  }
  return quotient | (remainder != 0 ? 1 : 0);
}

constexpr int64_t divide_up(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t round_up(int64_t count, int64_t step) { return divide_up(count, step) * step; }

}  // namespace qt
