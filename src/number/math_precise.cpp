// The elementary functions in 512 bits, by plain series.
#include <boost/multiprecision/cpp_int.hpp>
#include <iterator>
#include <vector>

#include "number/math_wide.h"
#include "number/precise.h"

namespace qt::math {
namespace {

// An argument is halved until it is under 2^-16, where the series is short, and the result is then doubled back.
int halvings_of(const Precise& x) { return std::max(0, x.exponent() + 17); }

// 1 / first! + x / (first + step)! + x^2 / (first + 2 step)! + ..., for |x| < 2^(-16 step).
Precise taylor_series(const Precise& x, int first, int step) {
  constexpr int most = 28;
  static const auto inverse_factorials = [] {
    std::array<Precise, most + 1> result = {1};
    for (int n = 1; n <= most; ++n) result[n] = result[n - 1] / n;
    return result;
  }();
  Precise sum = inverse_factorials[most];
  for (int n = most - step; n >= first; n -= step) sum = inverse_factorials[n] + sum * x;
  return sum;
}

Precise small_expm1(const Precise& x) {
  const int halvings = halvings_of(x);
  Precise result = x.scaled(-halvings) * taylor_series(x.scaled(-halvings), 1, 1);
  for (int i = 0; i < halvings; ++i) result = result.scaled(1) + result * result;
  return result;
}

// floor(2^bits * 2 / pi), least significant word first. Machin's formula, with guard bits for the truncation of each
// term.
std::vector<uint64_t> two_over_pi(int bits) {
  namespace mp = boost::multiprecision;
  using Integer = mp::number<mp::cpp_int_backend<>, mp::et_off>;
  const Integer one = Integer(1) << (bits + 64);
  const auto arccot = [&](unsigned x) {
    Integer sum = 0;
    unsigned n = 1;
    for (Integer power = one / x; power != 0; power /= x * x, n += 2) sum += n % 4 == 1 ? power / n : -(power / n);
    return sum;
  };
  std::vector<uint64_t> words;
  export_bits((one << bits) / (8 * arccot(5) - 2 * arccot(239)), std::back_inserter(words), 64, false);
  return words;
}

// Payne and Hanek's reduction (1983), for 1/2 <= x < 2^Limit. Only 768 bits of 2 / pi matter to any one x: those above
// them give whole turns, and those below add under 2^-638 of a quarter turn.
template <int Limit>
Quarters reduce_below(Wide x) {
  constexpr int words = 12;
  constexpr int fraction_bits = 64 * words - 2;
  constexpr int table_bits = Limit + fraction_bits;
  static const std::vector<uint64_t> table = two_over_pi(table_bits);
  const int first_bit = table_bits - (x.exponent() - 127) - fraction_bits;
  const auto table_word = [](size_t i) { return i < table.size() ? table[i] : 0; };

  std::array<uint64_t, words> product{};
  for (int half = 0; half < 2; ++half) {
    const uint64_t factor = half == 0 ? low_word(x.significand()) : high_word(x.significand());
    Uint128 carry = 0;
    for (int i = 0; i + half < words; ++i, carry >>= 64) {
      const size_t at = first_bit / 64 + i;
      carry += Uint128{low_word(join_words(table_word(at + 1), table_word(at)) >> first_bit % 64)} * factor +
               product[i + half];
      product[i + half] = low_word(carry);
    }
  }
  const bool past_half = (product.back() >> 61 & 1) != 0;
  const uint64_t count = (product.back() >> 62) + (past_half ? 1 : 0);
  for (uint64_t& word : product) word = past_half ? ~word : word;
  product.back() &= UINT64_MAX >> 2;
  return {count, Precise(past_half, product.data(), words, -fraction_bits - 1) * precise_pi()};
}

}  // namespace

Precise odd_series(const Precise& x, const Precise& square) {
  Precise sum = x;
  Precise power = x * square;
  for (int n = 3; !power.is_zero() && power.exponent() > x.exponent() - Precise::kBits; n += 2) {
    sum = sum + power / n;
    power = power * square;
  }
  return sum;
}

const Precise& precise_pi() {
  const auto arccot = [](int n) { return odd_series(Precise(1) / n, Precise(-1) / (n * n)); };
  static const Precise value = 16 * arccot(5) - 4 * arccot(239);
  return value;
}

const Precise& precise_ln2() {
  static const Precise value = 2 * odd_series(Precise(1) / 3, Precise(1) / 9);
  return value;
}

Precise exp(const Precise& x) {
  const auto power = static_cast<int>(std::lrint(x.wide().estimate() / std::log(2.0)));
  return (1 + small_expm1(x - power * precise_ln2())).scaled(power);
}

Precise expm1(const Precise& x) { return x.exponent() < -1 ? small_expm1(x) : exp(x) - 1; }

Precise log(const Precise& x) {
  const int power = (x + x.scaled(-2)).exponent();
  return power * precise_ln2() + log1p(x.scaled(-power) - 1);
}

// The Wide result is corrected by log((1 + x) / (1 + near)), whose series ends after three terms.
Precise log1p(const Precise& x) {
  if (x.exponent() >= (x.is_negative() ? -1 : 0)) return log(1 + x);
  const Precise guess(log1p(x.wide()));
  const Precise near = small_expm1(guess);
  const Precise ratio = (x - near) / (2 + x + near);
  return guess + odd_series(ratio, ratio * ratio).scaled(1);
}

Precise versine(const Precise& x) {
  const int halvings = halvings_of(x);
  const Precise square = (x * x).scaled(-2 * halvings);
  Precise result = square * taylor_series(-square, 2, 2);
  for (int i = 0; i < halvings; ++i) result = result.scaled(2) - (result * result).scaled(1);
  return result;
}

// All of 2 / pi takes milliseconds to compute, so the usual angles have a short table of their own.
Quarters in_quarters(Wide x) {
  constexpr int usual = 128;
  if (x.exponent() < -1) return {0, Precise(x)};
  return x.exponent() < usual ? reduce_below<usual>(x) : reduce_below<Quad::kBias + 1>(x);
}

}  // namespace qt::math
