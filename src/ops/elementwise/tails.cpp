// Distribution functions and their inverses: the normal, the incomplete gamma and beta functions, and Student's t.
#include "api/op.h"
#include "ops/elementwise/partial.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {
namespace {

using special::Law, special::Tail;

constexpr Tail kLowerTail = {false, false};
constexpr Tail kUpperTail = {true, false};
constexpr Tail kLogLowerTail = {false, true};
constexpr Tail kLogUpperTail = {true, true};

Tensor tail_of(Law law, Tail tail, const Operand& first, const Operand& second, const Operand& x) {
  const auto kernel = [law, tail](const special::Partial& request) { return cdf_partial(law, tail, request); };
  const char* name = law == Law::gamma ? "IgammaBackward0" : law == Law::beta ? "BetaincBackward" : "StdtrBackward";
  return with_partials(name, kernel, first, second, x);
}

Tensor quantile_of(Law law, Tail tail, const Operand& first, const Operand& second, const Operand& p) {
  const auto kernel = [law, tail](const special::Partial& request) { return quantile_partial(law, tail, request); };
  return with_partials("QuantileBackward", kernel, first, second, p);
}

template <const Tail& Form>
Tensor gamma_tail(const Operand& a, const Operand& x) {
  return tail_of(Law::gamma, Form, a, 1, x);
}

template <const Tail& Form>
Tensor gamma_inverse(const Operand& a, const Operand& p) {
  return quantile_of(Law::gamma, Form, a, 1, p);
}

template <const Tail& Form>
Tensor beta_tail(const Operand& a, const Operand& b, const Operand& x) {
  return tail_of(Law::beta, Form, a, b, x);
}

template <const Tail& Form>
Tensor beta_inverse(const Operand& a, const Operand& b, const Operand& p) {
  return quantile_of(Law::beta, Form, a, b, p);
}

// For the gamma distribution, so that the product of the rate and x is never rounded.
Tensor gamma_tail_at_rate(const Operand& a, const Operand& rate, const Operand& x, bool upper) {
  return tail_of(Law::gamma, {upper}, a, rate, x);
}

Tensor stdtr(const Operand& df, const Operand& t) { return tail_of(Law::student, kLowerTail, df, 1, t); }
Tensor stdtrit(const Operand& df, const Operand& p) { return quantile_of(Law::student, kLowerTail, df, 1, p); }

Tensor erfcx(const Tensor& input) { return with_partials("SpecialErfcxBackward0", special::erfcx_partial, input); }

Tensor standard_density(const Tensor& input) {
  const auto density = [](auto x) { return static_cast<decltype(x)>(special::standard_density(x)); };
  const Tensor result = map_precisely(density, input);
  const auto rule = [](In grad, In x, In y) { return -grad * weighted_term(y, x); };
  return Record("NormalDensityBackward", result).wrt(input, rule, input, result);
}

Quad root_half_pi() { return math::sqrt(math::kPi / 2); }

Tensor ndtr(const Tensor& input) {
  return Record("SpecialNdtrBackward0", map_precisely([](auto x) { return special::normal_cdf(x); }, input))
      .wrt(
          input, [](In grad, In x) { return grad * standard_density(x); }, input);
}

Tensor log_ndtr(const Tensor& input) {
  const auto rule = [](In grad, In given) {
    const Tensor x = given.dtype() == DType::float128 ? given : cast(given, DType::float64);
    const Tensor below = lt(x, 0);
    const Tensor mills_ratio = erfcx(where(below, x, 0) / -math::sqrt(Quad(2))) * root_half_pi();
    const Tensor high = where(below, 0, x);
    return grad * cast(where(below, 1 / mills_ratio, standard_density(high) / ndtr(high)), grad.dtype());
  };
  const Tensor result = map_precisely([](auto x) { return special::normal_cdf(x, kLogLowerTail); }, input);
  return Record("SpecialLogNdtrBackward0", result).wrt(input, rule, input);
}

Tensor ndtri(const Tensor& input);

// The reciprocal of the density is Mills's ratio over the tail, which hardly feels the rounding of the quantile.
Tensor ndtri_slope(const Tensor& input) {
  const auto slope = [](auto p) {
    using T = decltype(p);
    const T tail = std::min<T>(p, 1 - p);
    if (tail == 0) return std::numeric_limits<T>::infinity();
    return special::erfcx(special::normal_quantile(tail) / -math::sqrt(T(2))) * static_cast<T>(root_half_pi()) / tail;
  };
  const Tensor result = map_precisely(slope, input);
  const auto rule = [](In grad, In p, In y) { return grad * ndtri(p) * y * y; };
  return Record("NdtriSlopeBackward", result).wrt(input, rule, input, result);
}

Tensor ndtri(const Tensor& input) {
  const auto rule = [](In grad, In p) { return weighted_term(grad, ndtri_slope(p)); };
  const Tensor result = map_precisely([](auto p) { return special::normal_quantile(p); }, input);
  return Record("SpecialNdtriBackward0", result).wrt(input, rule, input);
}

const Family kTails{
    {"special.erfcx(input)", erfcx},
    {"special.ndtr(input)", ndtr},
    {"special.log_ndtr(input)", log_ndtr},
    {"special.ndtri(input)", ndtri},
    {"igamma(input, other)", gamma_tail<kLowerTail>, kInPlace},
    {"special.gammainc(input, other)", SameAs{"igamma"}},
    {"igammac(input, other)", gamma_tail<kUpperTail>, kInPlace},
    {"special.gammaincc(input, other)", SameAs{"igammac"}},
    {"special.log_gammainc(a, x)", gamma_tail<kLogLowerTail>},
    {"special.log_gammaincc(a, x)", gamma_tail<kLogUpperTail>},
    {"special.gammaincinv(a, y)", gamma_inverse<kLowerTail>},
    {"special.gammainccinv(a, y)", gamma_inverse<kUpperTail>},
    {"gamma_tail(shape, rate, x, upper)", gamma_tail_at_rate, kInternal},
    {"special.betainc(a, b, x)", beta_tail<kLowerTail>},
    {"special.betaincc(a, b, x)", beta_tail<kUpperTail>},
    {"special.log_betainc(a, b, x)", beta_tail<kLogLowerTail>},
    {"special.log_betaincc(a, b, x)", beta_tail<kLogUpperTail>},
    {"special.betaincinv(a, b, y)", beta_inverse<kLowerTail>},
    {"special.betainccinv(a, b, y)", beta_inverse<kUpperTail>},
    {"special.stdtr(df, t)", stdtr},
    {"special.stdtrit(df, p)", stdtrit},
};

}  // namespace
}  // namespace qt::ops
