#include "bridge/quadruple/functions.h"

#include "bridge/quadruple/doubles.h"
#include "number/decimal.h"
#include "number/math.h"
#include "runtime/error.h"

namespace qt::bridge {
namespace {

bool is_whole_number(Quad x) { return x == math::trunc(x); }
bool is_pole_of_gamma(Quad x) { return x <= 0 && is_whole_number(x); }

Quad power(Quad x, Quad y) {
  if (y == 2) return x * x;
  if (x == 1 || y == 0) return 1;
  if (x.is_nan() || y.is_nan() || (x < 0 && (y.is_inf() || !is_whole_number(y)))) return Quad::nan();
  if (x == 0 || (x.is_inf() && y < 0)) return (x == 0) == (y > 0) ? Quad(0) : Quad::infinity();
  return math::pow(x, y);
}

// It has the sign of y.
Quad modulo(Quad x, Quad y) {
  const Quad rest = math::fmod(x, y);
  if (rest.is_zero()) return 0;
  return rest.is_nan() || rest.is_negative() == y.is_negative() ? rest : rest + y;
}

Quad whole_quotient(Quad x, Quad y) {
  const Quad quotient = x / y;
  if (!quotient.is_finite()) return quotient;
  if (math::abs(quotient) < 1) return !x.is_zero() && x.is_negative() != y.is_negative() ? -1 : 0;
  return math::nearbyint((x - modulo(x, y)) / y);
}

// Scaling first makes a typed tie, such as 0.15, a true one, which goes to the even digit.
Quad round_to_decimals(Quad x, Quad decimals) {
  if (!x.is_finite() || x.is_zero()) return x;
  constexpr int past_range = 5000;
  constexpr int exact_tens = 48;
  const auto places =
      static_cast<int>(static_cast<int64_t>(std::clamp<Quad>(math::floor(decimals + 0.5), -past_range, past_range)));
  if (places == 0) return math::nearbyint(x);
  const int kept = decimal_exponent(x) + 1 + places;
  if (kept < 0) return Quad::zero(x.is_negative());
  if (kept > 34) return x;
  if (std::abs(places) > exact_tens && kept > 0) return *parse_number(scientific_text(x, kept - 1));
  const Quad scale = math::pow(Quad(10), Quad(std::abs(places)));
  return places > 0 ? math::nearbyint(x * scale) / scale : math::nearbyint(x / scale) * scale;
}

Quad round_to_digits(Quad x, Quad digits) {
  if (!x.is_finite() || x.is_zero()) return x;
  return round_to_decimals(x, std::max<Quad>(digits, 1) - 1 - decimal_exponent(x));
}

Quad log_to_base(Quad x, Quad base) {
  return base == 10 ? math::log10(x) : base == 2 ? math::log2(x) : math::log(x) / math::log(base);
}

// Whole half turns come off exactly, so that the zeros are exact.
Quad half_turn_sign(Quad whole) { return math::fmod(whole, 2) == 0 ? 1 : -1; }

Quad sin_pi(Quad x) {
  const Quad whole = math::nearbyint(x);
  return x == whole && x.is_finite() ? Quad(0) : half_turn_sign(whole) * math::sin(math::kPi * (x - whole));
}

Quad cos_pi(Quad x) {
  const Quad whole = math::nearbyint(x);
  const Quad rest = math::abs(x - whole);
  if (rest == 0.5) return 0;
  return half_turn_sign(whole) * (rest < 0.25 ? math::cos(math::kPi * rest) : math::sin(math::kPi * (0.5 - rest)));
}

Quad tan_pi(Quad x) {
  const Quad rest = x - math::nearbyint(x);
  if (math::abs(rest) == 0.25) return rest * 4;
  return math::abs(rest) == 0.5 ? Quad::nan() : sin_pi(rest) / cos_pi(rest);
}

// A factorial that a quad holds must come out exact.
Quad gamma_function(Quad x) {
  if (is_pole_of_gamma(x)) return Quad::nan();
  constexpr int exact_factorials = 38;
  if (!is_whole_number(x) || x > exact_factorials) return math::tgamma(x);
  Quad product = 1;
  for (int i = 2; i < x; ++i) product *= i;
  return product;
}

Quad psi_gamma(Quad x, Quad derivative) {
  const Quad order = math::nearbyint(derivative);
  constexpr int highest_order = 100;
  if (order < 0 || order > highest_order) return Quad::nan();
  if (is_pole_of_gamma(x)) return math::fmod(order, 2) == 1 ? Quad::infinity() : Quad::nan();
  return math::polygamma(static_cast<int>(static_cast<int64_t>(order)), x);
}

using Loops = cpu::QuadKernels;

constexpr RFunction exact(std::string_view name, Quad (*f)(Quad), cpu::UnaryQuadLoop Loops::*loop = nullptr) {
  return {name, f, nullptr, false, loop};
}
constexpr RFunction rounded(std::string_view name, Quad (*f)(Quad), cpu::UnaryQuadLoop Loops::*loop = nullptr) {
  return {name, f, nullptr, true, loop};
}
constexpr RFunction of_two(std::string_view name, Quad (*f)(Quad, Quad), cpu::QuadLoop Loops::*loop = nullptr) {
  return {name, nullptr, f, false, nullptr, loop};
}

// The most used come first.
constexpr RFunction kFunctions[] = {
    {"+", [](Quad x) { return x; }, [](Quad x, Quad y) { return x + y; }, false, nullptr, &Loops::add},
    {"-", [](Quad x) { return -x; }, [](Quad x, Quad y) { return x - y; }, false, nullptr, &Loops::subtract},
    of_two(
        "*", [](Quad x, Quad y) { return x * y; }, &Loops::multiply),
    of_two(
        "/", [](Quad x, Quad y) { return x / y; }, &Loops::divide),
    of_two("^", power),
    exact("abs", math::abs),
    exact("sqrt", math::sqrt, &Loops::sqrt),
    rounded("exp", math::exp, &Loops::exp),
    {"log", math::log, log_to_base, true, &Loops::log},
    of_two("%%", modulo),
    of_two("%/%", whole_quotient),
    exact("floor", math::floor),
    exact("ceiling", math::ceil),
    exact("trunc", math::trunc),
    exact("sign", [](Quad x) { return Quad(x > 0   ? 1
                                           : x < 0 ? -1
                                                   : 0); }),
    of_two("round", round_to_decimals),
    of_two("signif", round_to_digits),
    rounded("expm1", math::expm1, &Loops::expm1),
    rounded("log1p", math::log1p, &Loops::log1p),
    rounded("log2", math::log2, &Loops::log2),
    rounded("log10", math::log10, &Loops::log10),
    rounded("sin", math::sin, &Loops::sin),
    rounded("cos", math::cos, &Loops::cos),
    rounded("tan", math::tan, &Loops::tan),
    rounded("sinpi", sin_pi),
    rounded("cospi", cos_pi),
    rounded("tanpi", tan_pi),
    rounded("asin", math::asin, &Loops::asin),
    rounded("acos", math::acos, &Loops::acos),
    rounded("atan", math::atan, &Loops::atan),
    {"atan2", nullptr, math::atan2, true, nullptr, &Loops::atan2},
    rounded("sinh", math::sinh, &Loops::sinh),
    rounded("cosh", math::cosh, &Loops::cosh),
    rounded("tanh", math::tanh, &Loops::tanh),
    rounded("asinh", math::asinh, &Loops::asinh),
    rounded("acosh", math::acosh, &Loops::acosh),
    rounded("atanh", math::atanh, &Loops::atanh),
    exact("gamma", gamma_function),
    rounded("lgamma", math::lgamma),
    rounded("digamma", [](Quad x) { return psi_gamma(x, 0); }),
    rounded("trigamma", [](Quad x) { return psi_gamma(x, 1); }),
    {"psigamma", nullptr, psi_gamma, true},
};

}  // namespace

const RFunction& r_function(std::string_view name) {
  for (const RFunction& function : kFunctions) {
    if (function.name == name) return function;
  }
  fail(Fault::unsupported, "there is no function `", name, "` for quadruple vectors.");
}

}  // namespace qt::bridge
