// R's continuous distributions. Each says which parameters it `takes`, and gives its `density` and `tail` strictly
// inside its support, and the `point` that has a tail which is not empty.
#include "bridge/quadruple/special.h"
#include "special/normal.h"
#include "special/student.h"

namespace qt::bridge {
namespace continuous {

using namespace special;
using Given = const SpecialArguments&;

struct Support {
  Quad first = 0;
  Quad last = Quad::infinity();
  // Whether density() holds at that end too. If not, the density there is 0, 1 or infinite.
  bool has_first = false;
  bool has_last = false;
};

struct StandardNormal {
  static Factored density(Wide z) { return normal_density(z); }
  static Probability tail(Wide z) { return normal_tail(z); }
  static Wide point(const Probability& p) { return normal_point(p); }
};

struct StandardLogistic {
  static Factored density(Wide z) {
    const Factored beyond = tail(z).mass;
    return beyond * beyond.factor;
  }
  static Probability tail(Wide z) {
    const Factored odds = {1, z.with_sign(true)};
    return {odds / (1 + odds.value()), !z.is_negative()};
  }
  static Wide point(const Probability& p) {
    const Wide mass = p.mass.value();
    const bool is_far = mass.exponent() < -2;
    const Wide size = is_far ? math::log1p(-mass) - p.mass.logarithm() : math::log1p((1 - mass.scaled(1)) / mass);
    return p.upper ? size : -size;
  }
};

struct Student {
  Wide df;
  Beta square = student_square(df);
  Support support = {Quad::infinity(true)};

  static bool takes(Given given) { return given.a > 0; }
  explicit Student(Given given) : df(widened(given.a)) {}
  Student() : df(1) {}

  Factored density(Wide t) const {
    if (df.rounded().is_inf()) return normal_density(t);
    return Factored{1 / square_root(df), -(df + 1).scaled(-1) * math::log1p(t * t / df)} / square.complete();
  }
  Probability tail(Wide t) const { return student_tail(square, t); }
  Wide point(const Probability& p) const { return student_point(square, p); }
};

template <class Standard>
struct Shifted {
  Wide location;
  Wide scale;
  Standard standard{};
  Support support = {Quad::infinity(true)};

  static bool takes(Given given) { return given.a.is_finite() && is_positive_number(given.b); }
  explicit Shifted(Given given) : location(given.a), scale(given.b) {}

  Factored density(Wide x) const { return standard.density((x - location) / scale) / scale; }
  Probability tail(Wide x) const { return standard.tail((x - location) / scale); }
  Wide point(const Probability& p) const { return location + scale * standard.point(p); }
};

using Normal = Shifted<StandardNormal>;

struct LogNormal {
  Normal normal;
  Support support;

  static bool takes(Given given) { return Normal::takes(given); }
  explicit LogNormal(Given given) : normal(given) {}

  Factored density(Wide x) const { return normal.density(math::log(x)) / x; }
  Probability tail(Wide x) const { return normal.tail(math::log(x)); }
  Wide point(const Probability& p) const { return Factored{1, normal.point(p)}.value(); }
};

// The hazard is minus the logarithm of the upper tail.
struct Weibull {
  Wide shape;
  Wide scale;
  Support support = {0, Quad::infinity(), (shape - 1).is_zero()};

  static bool takes(Given given) { return is_positive_number(given.a) && is_positive_number(given.b); }
  explicit Weibull(Given given) : shape(given.a), scale(given.b) {}
  explicit Weibull(Wide rate) : shape(1), scale(1 / rate) {}

  Factored hazard(Wide x) const {
    if (support.has_first) return {x / scale};
    const Wide ratio = x / scale;
    return {1, shape * (ratio.exponent() < -1 ? math::log(ratio) : math::log1p((x - scale) / scale))};
  }
  Factored density(Wide x) const {
    const Factored total = hazard(x);
    return (support.has_first ? Factored{1 / scale} : total * (shape / x)) * Factored{1, -total.value()};
  }
  Probability tail(Wide x) const {
    const Factored total = hazard(x);
    const Wide size = total.value();
    return size.exponent() >= 0 ? Probability{{1, -size}, true} : Probability{total * (-math::expm1(-size) / size)};
  }
  Wide point(const Probability& p) const {
    const Wide mass = p.mass.value();
    const Factored total = p.upper ? Factored{-p.mass.logarithm()} : p.mass * (-math::log1p(-mass) / mass);
    return scale * (support.has_first ? total : Factored{1, total.logarithm() / shape}).value();
  }
};

struct Exponential : Weibull {
  static bool takes(Given given) { return is_positive_number(given.a); }
  explicit Exponential(Given given) : Weibull(Wide(given.a)) {}
};

struct Gamma {
  Wide shape;
  Wide rate;
  Beta beta = Beta::gamma(shape);
  Support support = {0, Quad::infinity(), (shape - 1).is_zero()};

  static bool takes(Given given) { return Weibull::takes(given); }
  explicit Gamma(Given given) : shape(given.a), rate(given.b) {}
  Gamma(Wide shape, Wide rate) : shape(shape), rate(rate) {}

  Beta::Point at(Wide x) const { return beta.at_odds(x * rate, shape); }
  Factored density(Wide x) const { return support.has_first ? Factored{rate, -x * rate} : beta.kernel(at(x)) / x; }
  Probability tail(Wide x) const { return beta.tail(at(x)); }
  Wide point(const Probability& p) const { return beta.odds_of(p) * shape / rate; }
};

struct ScaledGamma : Gamma {
  explicit ScaledGamma(Given given) : Gamma(Wide(given.a), 1 / Wide(given.b)) {}
};

struct ChiSquared : Gamma {
  static bool takes(Given given) { return is_positive_number(given.a); }
  explicit ChiSquared(Given given) : Gamma(Wide(given.a).scaled(-1), Wide(1).scaled(-1)) {}
};

struct Proportion {
  Wide a;
  Wide b;
  Beta beta{a, b};
  Support support = {0, 1, (a - 1).is_zero(), (b - 1).is_zero()};

  static bool takes(Given given) { return Weibull::takes(given); }
  explicit Proportion(Given given) : a(given.a), b(given.b) {}

  // With a shape of 1, the logarithm may be tiny, and the plain forms keep its digits.
  Factored density(Wide x) const {
    if (support.has_first && support.has_last) return {1};
    if (support.has_first) return {b, (b - 1) * math::log1p(-x)};
    if (support.has_last) return {a, (a - 1) * math::log(x)};
    return beta.kernel(beta.at(x)) / (x * (1 - x));
  }
  Probability tail(Wide x) const { return beta.tail(beta.at(x)); }
  Wide point(const Probability& p) const { return beta.at_odds(beta.odds_of(p)).x; }
};

struct Fisher {
  Wide a;
  Wide b;
  Beta beta{a, b};
  Support support;

  static bool takes(Given given) { return given.a > 0 && given.b > 0 && (given.a.is_finite() || given.b.is_finite()); }
  explicit Fisher(Given given) : a(widened(given.a).scaled(-1)), b(widened(given.b).scaled(-1)) {}

  Factored density(Wide x) const {
    return (a - 1).is_zero() ? Factored{1, -(b + 1) * math::log1p(x / b)} : beta.kernel(beta.at_odds(x)) / x;
  }
  Probability tail(Wide x) const { return beta.tail(beta.at_odds(x)); }
  Wide point(const Probability& p) const { return beta.odds_of(p); }
};

struct Uniform {
  Support support;
  Wide min{support.first};
  Wide max{support.last};

  static bool takes(Given given) { return given.a.is_finite() && given.b.is_finite() && given.a < given.b; }
  explicit Uniform(Given given) : support{given.a, given.b, true, true} {}

  Factored density(Wide /*x*/) const { return {1 / (max - min)}; }
  Probability tail(Wide x) const {
    const bool upper = is_less(max - x, x - min);
    return {{(upper ? max - x : x - min) / (max - min)}, upper};
  }
  Wide point(const Probability& p) const {
    const Wide distance = p.mass.value() * (max - min);
    return p.upper ? max - distance : min + distance;
  }
};

template <class Law>
SpecialValue density(Given given) {
  if (!Law::takes(given)) return {};
  const Law law(given);
  const Support& support = law.support;
  if (given.x < support.first || given.x > support.last) return Factored{0}.in(given.tail);
  if ((given.x == support.first && !support.has_first) || (given.x == support.last && !support.has_last)) return {};
  return law.density(Wide(given.x)).in(given.tail);
}

template <class Law>
SpecialValue cdf(Given given) {
  if (!Law::takes(given)) return {};
  const Law law(given);
  const bool has_begun = given.x > law.support.first;
  const bool is_inside = has_begun && given.x < law.support.last;
  return (is_inside ? law.tail(Wide(given.x)) : Probability::none(has_begun)).in(given.tail);
}

template <class Law>
SpecialValue quantile(Given given) {
  if (!Law::takes(given) || !is_probability(given.x, given.tail)) return {};
  const Law law(given);
  const Probability p = Probability::given(given.x, given.tail);
  return p.is_none() ? widened(p.upper ? law.support.last : law.support.first) : law.point(p);
}

// With no spread, only the order of x and the mean matters, which the doubles near them may not have.
bool is_beside_point_mass(Given given) { return given.b == 0 && given.a.is_finite() && given.x != given.a; }

SpecialValue normal_mass(Given given) {
  return is_beside_point_mass(given) ? Factored{0}.in(given.tail) : density<Normal>(given);
}

SpecialValue normal_probability(Given given) {
  return is_beside_point_mass(given) ? Probability::none(given.x > given.a).in(given.tail) : cdf<Normal>(given);
}

// At its scale, the shape does not matter, even if it is infinite.
SpecialValue weibull_cdf(Given given) {
  return cdf<Weibull>({given.x, given.x == given.b && given.a > 0 ? 1 : given.a, given.b, 0, given.tail});
}

// With no spread, R gives the exponential of the mean, which a double would round.
SpecialValue log_normal_quantile(Given given) {
  const bool is_constant = given.a.is_finite() && given.b == 0 && is_probability(given.x, given.tail);
  if (is_constant && !Probability::given(given.x, given.tail).is_none()) return Factored{1, Wide(given.a)}.value();
  return quantile<LogNormal>(given);
}

template <class Law>
constexpr Distribution row(std::string_view name) {
  return {name, {density<Law>}, {cdf<Law>}, {quantile<Law>}};
}

constexpr Distribution kTable[] = {
    {"norm", {normal_mass}, {normal_probability}, {quantile<Normal>}},
    row<Shifted<StandardLogistic>>("logis"),
    row<Shifted<Student>>("cauchy"),
    {"lnorm", {density<LogNormal>}, {cdf<LogNormal>}, {log_normal_quantile}},
    row<Student>("t"),
    {"weibull", {density<Weibull>}, {weibull_cdf}, {quantile<Weibull>}},
    row<Exponential>("exp"),
    row<Gamma>("gamma"),
    row<ScaledGamma>("gamma_scale"),
    row<ChiSquared>("chisq"),
    row<Proportion>("beta"),
    row<Fisher>("f"),
    row<Uniform>("unif"),
};

}  // namespace continuous

const Distribution* continuous_distribution(std::string_view name) {
  for (const Distribution& distribution : continuous::kTable) {
    if (distribution.name == name) return &distribution;
  }
  return nullptr;
}

}  // namespace qt::bridge
