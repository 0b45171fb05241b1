// R's distributions of counts. Each says which parameters it `takes`, and gives its `mass` from `first` to `last`, its
// `tail` short of the last, and its `mean` and `variance`, from which the search for a quantile starts.
#include <Rversion.h>

#include "bridge/quadruple/special.h"
#include "runtime/threads.h"
#include "special/beta.h"
#include "special/counts.h"
#include "special/normal.h"

namespace qt::bridge {
namespace discrete {

using namespace special;
using Given = const SpecialArguments&;

// R takes a number this near to a whole one for a count.
bool is_count(Quad x) {
  constexpr double slack = R_VERSION >= R_Version(4, 4, 0) ? 1e-9 : 1e-7;
  return x >= 0 && math::abs(x - math::nearbyint(x)) <= slack * std::max<Quad>(x, 1);
}

bool is_chance(Quad p) { return p > 0 && p < 1; }

struct Binomial {
  Quad first = 0;
  Quad last;
  Wide size{last};
  Wide p;

  static bool takes(Given given) { return is_count(given.a) && is_chance(given.b); }
  explicit Binomial(Given given) : last(math::nearbyint(given.a)), p(given.b) {}

  Wide mean() const { return size * p; }
  Wide variance() const { return size * p * (1 - p); }
  Factored mass(Wide k) const { return binomial_mass(k, size - k, p); }
  Probability tail(Wide k) const {
    const Beta beta(k + 1, size - k);
    return beta.tail(beta.at(p)).mirrored();
  }
};

struct NegativeBinomial {
  Quad first = 0;
  Quad last = Quad::infinity();
  Wide size;
  std::optional<Wide> p;  // If it was given, in place of the mean.
  Wide mu;

  static bool takes(Given given) { return is_positive_number(given.a) && is_chance(given.b); }
  explicit NegativeBinomial(Given given) : NegativeBinomial(given.a, given.b) {}
  NegativeBinomial(Quad count, Quad chance) : size(widened(count)), p(Wide(chance)), mu(size * (1 - *p) / *p) {}
  NegativeBinomial(Quad count, Wide mean) : size(widened(count)), mu(mean) {}

  Wide mean() const { return mu; }
  Wide variance() const { return mu + mu * mu / size; }
  Beta::Point at(const Beta& beta, Wide failures) const { return p ? beta.at(*p) : beta.at_odds(failures, mu); }
  Factored mass(Wide k) const {
    if (k.is_zero()) return {1, -size * math::log1p(mu / size)};
    const Beta beta(size, k);
    return beta.kernel(at(beta, k)) / k;
  }
  Probability tail(Wide k) const {
    const Beta beta(size, k + 1);
    return beta.tail(at(beta, k + 1));
  }
};

struct NegativeBinomialByMean : NegativeBinomial {
  static bool takes(Given given) { return given.a > 0 && is_positive_number(given.b); }
  explicit NegativeBinomialByMean(Given given) : NegativeBinomial(given.a, Wide(given.b)) {}
};

struct Poisson : NegativeBinomial {
  static bool takes(Given given) { return is_positive_number(given.a); }
  explicit Poisson(Given given) : NegativeBinomial(Quad::infinity(), Wide(given.a)) {}
};

struct Geometric : NegativeBinomial {
  static bool takes(Given given) { return is_chance(given.a); }
  explicit Geometric(Given given) : NegativeBinomial(1, given.a) {}
};

struct Hypergeometric {
  Wide white;
  Wide black;
  Wide draws;
  Quad first = std::max<Quad>((draws - black).rounded(), 0);
  Quad last = std::min(draws.rounded(), white.rounded());

  static bool takes(Given given) {
    const auto is_size = [](Quad x) { return x.is_finite() && math::nearbyint(x) >= 0; };
    if (!is_size(given.a) || !is_size(given.b) || !is_size(given.c)) return false;
    const Hypergeometric law(given);
    return law.first <= law.last;
  }
  explicit Hypergeometric(Given given)
      : white(math::nearbyint(given.a)), black(math::nearbyint(given.b)), draws(math::nearbyint(given.c)) {}

  Wide mean() const { return draws * white / (white + black); }
  Wide variance() const { return mean() * black / (white + black) * (1 - draws / (white + black)); }
  CountTable table(Wide k) const {
    const Wide black_left = is_less(black, k) ? k - draws + black : black - draws + k;
    return {k, white - k, draws - k, black_left.is_negative() ? 0 : black_left};
  }
  Factored mass(Wide k) const {
    const Factored direct = table(k).mass();
    if (direct.logarithm().exponent() > -8) return direct;
    // A mass near 1 has a tiny logarithm, whose digits are in the other masses.
    const Wide below = k.rounded() > first ? tail(k - 1).in({}) : 0;
    return {1, math::log1p(-below - (k.rounded() < last ? tail(k).in({true}) : 0))};
  }
  Probability tail(Wide k) const { return table(k).tail(); }
};

// The least whole number from `first` to `last` that is `enough`, as the last is. Strides from the guess grow ever
// faster, and bisection halves the number of quads that are left, so there are at most a few hundred trials.
template <class F>
Quad least_count(Quad first, Quad last, Quad guess, const F& enough) {
  if (enough(first)) return first;
  Quad short_of = first;
  const auto narrow_to = [&](Quad trial) {
    const bool is_enough = enough(trial);
    (is_enough ? last : short_of) = trial;
    return is_enough;
  };
  const bool downwards = guess == last || (guess > first && narrow_to(guess));
  Quad stride = std::max<Quad>(1, math::floor(guess * std::numeric_limits<Quad>::epsilon()));
  for (int growth = 1;; stride = math::ldexp(stride, growth++)) {
    const Quad trial = downwards ? guess - stride : guess + stride;
    if (!(trial > short_of && trial < last) || narrow_to(trial) != downwards) break;
  }
  while (true) {
    const Uint128 low = std::max<Quad>(short_of, 0.5).bits();
    const Quad middle = std::max(math::floor(Quad::from_bits((low + last.magnitude_bits()) / 2)), short_of + 1);
    if (!(middle > short_of && middle < last)) return last;
    narrow_to(middle);
  }
}

template <class Law>
SpecialValue density(Given given) {
  if (!Law::takes(given) || !is_count(given.x)) return {};
  const Law law(given);
  const Quad k = math::nearbyint(given.x);
  if (k < law.first || k > law.last) return Factored{0}.in(given.tail);
  return (law.first == law.last ? Factored{1} : law.mass(Wide(k))).in(given.tail);
}

template <class Law>
SpecialValue cdf(Given given) {
  if (!Law::takes(given)) return {};
  const Law law(given);
  constexpr double slack = 1e-7;
  const Quad k = given.x < 0 && !std::is_same_v<Law, Hypergeometric> ? -1 : math::floor(given.x + slack);
  return (k >= law.first && k < law.last ? law.tail(Wide(k)) : Probability::none(k >= law.first)).in(given.tail);
}

template <class Law>
SpecialValue quantile(Given given) {
  if (!Law::takes(given) || !is_probability(given.x, given.tail) || given.x.is_inf()) return {};
  const Law law(given);
  const Probability p = Probability::given(given.x, given.tail);
  if (p.is_none() || law.first == law.last) return widened(p.upper ? law.last : law.first);
  // A probability that was meant to be that of a count gives that count, though it was rounded on the way.
  Quad fuzz = 8 * std::numeric_limits<Quad>::epsilon() * math::abs(given.x);
  if (!given.tail.logarithm) fuzz = std::min(fuzz, (1 - given.x) / 16);
  const auto enough = [&](Quad k) {
    check_interrupt();
    const Quad reached = law.tail(Wide(k)).in(given.tail).rounded();
    return given.tail.upper ? reached <= given.x + fuzz : reached >= given.x - fuzz;
  };
  const Quad guess =
      math::floor((law.mean() + square_root(law.variance().with_sign(false)) * normal_point(p)).rounded());
  return widened(least_count(law.first, law.last, std::clamp(guess, law.first, law.last), enough));
}

// R rounds the size here, and insists that it is whole elsewhere.
SpecialValue binomial_quantile(Given given) {
  return quantile<Binomial>({given.x, math::nearbyint(given.a), given.b, 0, given.tail});
}

// R insists here that the numbers of balls are whole, and rounds them elsewhere.
SpecialValue hypergeometric_density(Given given) {
  return is_count(given.a) && is_count(given.b) && is_count(given.c) ? density<Hypergeometric>(given) : std::nullopt;
}

template <class Law>
constexpr Distribution row(std::string_view name) {
  return {name, {density<Law>}, {cdf<Law>}, {quantile<Law>, true}};
}

constexpr Distribution kTable[] = {
    {"binom", {density<Binomial>}, {cdf<Binomial>}, {binomial_quantile, true}},
    row<Poisson>("pois"),
    row<NegativeBinomial>("nbinom"),
    row<NegativeBinomialByMean>("nbinom_mu"),
    row<Geometric>("geom"),
    {"hyper", {hypergeometric_density}, {cdf<Hypergeometric>}, {quantile<Hypergeometric>, true}},
};

}  // namespace discrete

const Distribution* discrete_distribution(std::string_view name) {
  for (const Distribution& distribution : discrete::kTable) {
    if (distribution.name == name) return &distribution;
  }
  return nullptr;
}

}  // namespace qt::bridge
