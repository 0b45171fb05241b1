#include "number/precise.h"

namespace qt {
namespace {

// The 64 bits from bit `first` up, of a whole number of `count` words. It has zeros on both sides.
inline uint64_t word_from(const uint64_t* words, int count, int first) {
  const auto word = [&](int i) { return i >= 0 && i < count ? words[i] : 0; };
  return low_word(join_words(word((first >> 6) + 1), word(first >> 6)) >> (first & 63));
}

}  // namespace

Precise::Precise(bool negative, const uint64_t* words, int count, int exponent) : negative_(negative) {
  while (count > 0 && words[count - 1] == 0) --count;
  if (count == 0) return;
  const int length = 64 * count - __builtin_clzll(words[count - 1]);
  for (int i = 0; i < kWords; ++i) words_[i] = word_from(words, count, length - kBits + 64 * i);
  exponent_ = exponent + length - 1;
}

Precise::Precise(Wide value) : exponent_(value.exponent()), negative_(value.is_negative()) {
  words_[kWords - 1] = high_word(value.significand());
  words_[kWords - 2] = low_word(value.significand());
}

uint64_t Precise::word(int fraction_bits) const {
  return word_from(words_.data(), kWords, kBits - 1 - exponent_ - fraction_bits);
}

Quad Precise::rounded() const {
  const Precise raised = *this + scaled(-480);
  const Precise lowered = *this - scaled(-480);
  const Wide top = raised.wide();
  // Every midpoint is a Wide, and the value is taken for one if it lies between these two.
  const bool is_exact = top.significand() != lowered.wide().significand();
  return Quad::round(negative_, top.significand() | (is_exact ? 0 : 1), top.exponent() - 127);
}

Precise operator+(const Precise& a, const Precise& b) {
  constexpr int count = Precise::kWords;
  if (a.exponent_ < b.exponent_) return b + a;
  const uint64_t flip = a.negative_ != b.negative_ ? UINT64_MAX : 0;
  uint64_t sum[count + 1];
  Uint128 carry = flip & 1;
  for (int i = 0; i < count; ++i, carry >>= 64) {
    carry += Uint128{a.words_[i]} + (word_from(b.words_.data(), count, 64 * i + a.exponent_ - b.exponent_) ^ flip);
    sum[i] = low_word(carry);
  }
  sum[count] = low_word(carry) + flip;
  // With equal exponents, b may be the larger.
  if (sum[count] == UINT64_MAX) return b + a;
  return {a.negative_, sum, count + 1, a.exponent_ + 1 - Precise::kBits};
}

Precise operator*(const Precise& a, const Precise& b) {
  constexpr int count = Precise::kWords;
  // Only the top columns of the long multiplication, of which the first guards the others.
  uint64_t product[count + 1] = {};
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) {
    uint64_t carry = 0;
#pragma GCC unroll 8
    for (int k = 0; k <= i; ++k) {
      const Uint128 sum = Uint128{a.words_[i]} * b.words_[count - 1 - i + k] + product[k] + carry;
      product[k] = low_word(sum);
      carry = high_word(sum);
    }
    product[i + 1] = carry;
  }
  return {a.negative_ != b.negative_, product, count + 1, a.exponent_ + b.exponent_ - Precise::kBits - 62};
}

Precise operator/(const Precise& a, int divisor) {
  constexpr int count = Precise::kWords;
  uint64_t quotient[count + 1];
  uint64_t remainder = 0;
  for (int i = count; i >= 0; --i) {
    const Uint128 part = join_words(remainder, i > 0 ? a.words_[i - 1] : 0);
    quotient[i] = low_word(part / static_cast<uint64_t>(divisor));
    remainder = low_word(part) - quotient[i] * divisor;
  }
  return {a.negative_, quotient, count + 1, a.exponent_ - Precise::kBits - 63};
}

// Here and in the root, two of Newton's steps take the 126 bits of a Wide past 500.
Precise operator/(const Precise& a, const Precise& b) {
  Precise inverse(1 / b.wide());
  inverse = inverse + inverse * (1 - b * inverse);
  const Precise quotient = a * inverse;
  return quotient + inverse * (a - b * quotient);
}

Precise square_root(const Precise& x) {
  if (x.is_zero()) return x;
  Precise inverse(1 / square_root(x.wide()));
  inverse = inverse + (inverse * (1 - x * inverse * inverse)).scaled(-1);
  const Precise root = x * inverse;
  return root + (inverse * (x - root * root)).scaled(-1);
}

}  // namespace qt
