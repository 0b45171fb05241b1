#include "number/decimal.h"

#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <cstdlib>

#include "number/math.h"

namespace qt {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

constexpr double kLog10Of2 = 0.30102999566398120;
constexpr double kLog2Of10 = 3.3219280948873623;

Integer to_integer(Uint128 x) { return Integer(high_word(x)) << 64 | low_word(x); }

Uint128 to_uint128(const Integer& x) {
  return join_words(static_cast<uint64_t>(x >> 64), static_cast<uint64_t>(x & UINT64_MAX));
}

struct Floor {
  Integer value;
  bool inexact = false;
};

// floor(x * 2^twos * 10^tens).
Floor scaled_floor(Integer x, int twos, int tens) {
  const Integer fives = pow(Integer(5), static_cast<unsigned>(std::abs(tens)));
  twos += tens;
  if (tens > 0) x *= fives;
  Floor result;
  if (twos >= 0) {
    x <<= twos;
  } else if (x != 0) {
    result.inexact = lsb(x) < static_cast<unsigned>(-twos);
    x >>= -twos;
  }
  if (tens >= 0) {
    result.value = std::move(x);
  } else {
    Integer remainder;
    divide_qr(x, fives, result.value, remainder);
    result.inexact = result.inexact || remainder != 0;
  }
  return result;
}

// The digits of |value| * 10^tens, rounded to an integer with ties to even.
std::string scaled_digits(Quad value, int tens) {
  if (value.is_zero()) return "0";
  const Quad::Parts parts = value.parts();
  const Floor twice = scaled_floor(to_integer(parts.significand), parts.exponent - Quad::kFractionBits + 1, tens);
  const bool up = bit_test(twice.value, 0) && (twice.inexact || bit_test(twice.value, 1));
  return ((twice.value >> 1) + (up ? 1 : 0)).str();
}

// d.ddd * 10^exponent.
struct Digits {
  std::string digits;
  int exponent = 0;
};

Digits leading_digits(Quad value, int count) {
  if (value.is_zero()) return {std::string(count, '0'), 0};
  const int exponent = decimal_exponent(value);
  const std::string digits = scaled_digits(value, count - 1 - exponent);
  return {digits.substr(0, count), exponent + static_cast<int>(digits.size()) - count};
}

// Scales the interval that rounds to the value into integers of 36 to 38 digits, and drops digits
// while some number is left inside it.
Digits shortest_digits(Quad value, FloatFormat format) {
  const auto [significand, exponent] = value.parts();
  const int min_exponent = 1 - format.max_exponent;
  const int ulp = std::max(exponent, min_exponent) + 1 - format.precision;
  const Uint128 units = significand >> (ulp - exponent + Quad::kFractionBits);
  const bool closer_below = units == Uint128{1} << (format.precision - 1) && exponent > min_exponent;
  const bool ends_included = units % 2 == 0;

  int tens = 36 - static_cast<int>(std::floor(exponent * kLog10Of2));
  const auto scale = [&](Uint128 quarters) { return scaled_floor(to_integer(quarters), ulp - 2, tens); };
  const Floor below = scale(4 * units - (closer_below ? 1 : 2));
  const Floor above = scale(4 * units + 2);
  const Floor middle = scale(4 * units);
  Uint128 lowest = to_uint128(below.value) + (below.inexact || !ends_included ? 1 : 0);
  Uint128 highest = to_uint128(above.value) - (above.inexact || ends_included ? 0 : 1);
  Uint128 dropped = 1;
  for (; (lowest + 9) / 10 <= highest / 10; dropped *= 10, --tens) {
    lowest = (lowest + 9) / 10;
    highest /= 10;
  }
  const Uint128 exact = to_uint128(middle.value);
  const Uint128 twice_rest = exact % dropped * 2 + (middle.inexact ? 1 : 0);
  const bool up = twice_rest + exact / dropped % 2 > dropped;
  const std::string digits = to_integer(std::clamp(exact / dropped + (up ? 1 : 0), lowest, highest)).str();
  return {digits, static_cast<int>(digits.size()) - 1 - tens};
}

std::string with_exponent(Digits number) {
  if (number.digits.size() > 1) number.digits.insert(1, ".");
  const int magnitude = std::abs(number.exponent);
  return number.digits + (number.exponent < 0 ? "e-" : "e+") + (magnitude < 10 ? "0" : "") + std::to_string(magnitude);
}

std::string with_point(std::string digits, int decimals) {
  if (decimals <= 0) return digits.append(-decimals, '0');
  const auto count = static_cast<size_t>(decimals);
  if (digits.size() <= count) digits.insert(0, count + 1 - digits.size(), '0');
  return digits.insert(digits.size() - count, ".");
}

std::string sign_of(Quad value) { return value.is_negative() ? "-" : ""; }

// As R writes a number: fixed, unless scientific is shorter.
template <class F>
std::string in_r_notation(Quad value, const F& digits_of) {
  if (value.is_nan()) return "NaN";
  if (value.is_inf()) return sign_of(value) + "Inf";
  if (value.is_zero()) return sign_of(value) + "0";
  Digits number = digits_of();
  number.digits.erase(number.digits.find_last_not_of('0') + 1);
  const std::string fixed = with_point(number.digits, static_cast<int>(number.digits.size()) - 1 - number.exponent);
  const std::string scientific = with_exponent(number);
  return sign_of(value) + (fixed.size() <= scientific.size() ? fixed : scientific);
}

// A numeral as digits * radix^shift * (2 or 10)^exponent.
struct Numeral {
  Integer digits;
  int64_t shift = 0;
  int64_t exponent = 0;
};

int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

bool take_sign(std::string_view& rest) {
  const bool negative = !rest.empty() && rest.front() == '-';
  if (negative || (!rest.empty() && rest.front() == '+')) rest.remove_prefix(1);
  return negative;
}

std::optional<int64_t> read_exponent(std::string_view rest) {
  constexpr int64_t saturated = int64_t{1} << 40;
  const bool negative = take_sign(rest);
  if (rest.empty()) return std::nullopt;
  int64_t exponent = 0;
  for (const char c : rest) {
    if (digit_value(c) >= 10) return std::nullopt;
    exponent = std::min(saturated, exponent * 10 + digit_value(c));
  }
  return negative ? -exponent : exponent;
}

std::optional<Numeral> read_numeral(std::string_view rest, int radix) {
  // No midpoint between two quads has more significant digits, so the others only break ties.
  constexpr int64_t deciding_digits = 11600;
  const size_t marker = rest.find_first_of(radix == 16 ? "p" : "ed");
  Numeral numeral;
  if (marker != std::string_view::npos) {
    const std::optional<int64_t> exponent = read_exponent(rest.substr(marker + 1));
    if (!exponent) return std::nullopt;
    numeral.exponent = *exponent;
  }
  bool any_digit = false;
  bool after_point = false;
  bool sticky = false;
  int64_t kept = 0;
  for (const char c : rest.substr(0, marker)) {
    if (c == '.' && !std::exchange(after_point, true)) continue;
    const int digit = digit_value(c);
    if (digit >= radix) return std::nullopt;
    any_digit = true;
    if (after_point) --numeral.shift;
    if (kept == deciding_digits) {
      ++numeral.shift;
      sticky = sticky || digit != 0;
    } else if (kept > 0 || digit != 0) {
      numeral.digits *= radix;
      numeral.digits += digit;
      ++kept;
    }
  }
  if (!any_digit) return std::nullopt;
  if (sticky) {
    numeral.digits = numeral.digits * radix + 1;
    --numeral.shift;
  }
  return numeral;
}

Quad nearest_in(FloatFormat format, const Integer& digits, int64_t twos, int64_t tens) {
  if (digits == 0) return 0;
  const double magnitude =
      static_cast<double>(static_cast<int64_t>(msb(digits)) + twos) + static_cast<double>(tens) * kLog2Of10;
  if (std::abs(magnitude) > 2 * Quad::kBias) return magnitude > 0 ? Quad::infinity() : Quad(0);
  const int shift = 120 - static_cast<int>(magnitude);
  const Floor scaled = scaled_floor(digits, static_cast<int>(twos) + shift, static_cast<int>(tens));
  Uint128 significand = to_uint128(scaled.value) | (scaled.inexact ? 1 : 0);
  if (format.precision == Quad::kPrecision) return Quad::round(false, significand, -shift);
  // A sticky significand that fits a quad leaves the only rounding to the narrowing.
  constexpr int excess = 16;
  const Quad wide = Quad::round(false, shift_right_sticky(significand, excess), excess - shift);
  if (wide.is_zero() || !wide.is_finite()) return wide;
  const int last_place = std::max(math::ilogb(wide), 1 - format.max_exponent) + 1 - format.precision;
  const Quad nearest = math::ldexp(math::nearbyint(math::ldexp(wide, -last_place)), last_place);
  return nearest > format.largest() ? Quad::infinity() : nearest;
}

}  // namespace

std::optional<Quad> parse_number(std::string_view number, FloatFormat format) {
  constexpr std::string_view spaces = " \t\r\n";
  number.remove_prefix(std::min(number.find_first_not_of(spaces), number.size()));
  std::string lowered(number.substr(0, number.find_last_not_of(spaces) + 1));
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  std::string_view rest = lowered;
  if (rest == "na") return Quad::nan();
  const bool negative = take_sign(rest);
  if (rest == "nan") return Quad::nan();
  if (rest == "inf" || rest == "infinity") return Quad::infinity(negative);
  if (rest == "pi") rest = "3.14159265358979323846264338327950288419716939937510";

  const bool hexadecimal = rest.substr(0, 2) == "0x";
  const std::optional<Numeral> numeral = hexadecimal ? read_numeral(rest.substr(2), 16) : read_numeral(rest, 10);
  if (!numeral) return std::nullopt;
  const Quad magnitude = hexadecimal ? nearest_in(format, numeral->digits, numeral->exponent + 4 * numeral->shift, 0)
                                     : nearest_in(format, numeral->digits, 0, numeral->exponent + numeral->shift);
  return negative ? -magnitude : magnitude;
}

std::string shortest_text(Quad value, FloatFormat format) {
  return in_r_notation(value, [&] { return shortest_digits(value, format); });
}

std::string significant_text(Quad value, int digits) {
  return in_r_notation(value, [&] { return leading_digits(value, digits); });
}

std::string fixed_text(Quad value, int decimals) {
  return sign_of(value) + with_point(scaled_digits(value, decimals), decimals);
}

std::string scientific_text(Quad value, int decimals) {
  return sign_of(value) + with_exponent(leading_digits(value, decimals + 1));
}

int decimal_exponent(Quad value) {
  const auto [significand, exponent] = value.parts();
  const int at_least = static_cast<int>(std::floor(exponent * kLog10Of2));
  const Floor leading = scaled_floor(to_integer(significand), exponent - Quad::kFractionBits, -at_least);
  return at_least + (leading.value >= 10 ? 1 : 0);
}

}  // namespace qt
