// The derivatives of distribution functions and quantiles. All follow by the chain rule from those of the logarithm of
// the smaller tail, which is smooth, and keeps its digits where the tail itself vanishes.
#include "special/differences.h"
#include "special/partial.h"
#include "special/student.h"

namespace qt::special {
namespace {

// A function of the offsets of a law's two parameters.
using OfOffsets = std::function<Wide(Wide, Wide)>;

// A distribution near given parameters, at a point inside its support.
struct Neighbourhood {
  Probability probability;
  std::array<Wide, 2> reaches;
  OfOffsets log_mass;  // Up to a constant.
  OfOffsets hazard;    // The density over the mass.
  Wide log_density_slope;
  bool is_quad;

  // Of the logarithm of the mass, with at most one derivative in the point.
  Wide of_logarithm(Orders orders) const {
    const OfOffsets& f = orders[2] == 0 ? log_mass : hazard;
    const auto along_second = [&](Wide first) {
      return differences([&](Wide second) { return f(first, second); }, reaches[1], orders[1], is_quad);
    };
    const Wide result = differences(along_second, reaches[0], orders[0], is_quad);
    return orders[2] > 0 && probability.upper ? -result : result;
  }

  Wide of_tail(Tail tail, Orders orders) const {
    // The tail is a function of that logarithm, with this slope. Its second derivative is (1 + excess) times as much.
    const Wide mass = probability.mass.value();
    const bool is_own = tail.upper == probability.upper;
    const Wide excess = !tail.logarithm ? 0 : is_own ? -1 : mass / (1 - mass);
    const Wide slope = tail.logarithm ? -excess : is_own ? mass : -mass;
    if (orders.total() == 1) return slope * of_logarithm(orders);
    const auto [one, other] = factors(orders);
    const Wide first = of_logarithm(Orders().raised(one));
    if (orders[2] == 2) return slope * first * (log_density_slope + excess * first);
    const Wide second = one == other ? first : of_logarithm(Orders().raised(other));
    return slope * (of_logarithm(orders) + (1 + excess) * first * second);
  }

  // Of the point, which moves so as to keep the tail equal to the third argument.
  Wide of_quantile(Tail tail, Orders orders) const {
    const Orders in_point = Orders().raised(2);
    const Wide density = of_tail(tail, in_point);
    const auto speed = [&](size_t i) { return (i == 2 ? 1 : -of_tail(tail, Orders().raised(i))) / density; };
    const auto [one, other] = factors(orders);
    const Wide first = speed(one);
    if (orders.total() == 1) return first;
    const Wide second = one == other ? first : speed(other);
    Wide bend = of_tail(tail, in_point.raised(2)) * first * second;
    if (one < 2) bend = bend + of_tail(tail, in_point.raised(one)) * second;
    if (other < 2) bend = bend + of_tail(tail, in_point.raised(other)) * first + of_tail(tail, orders);
    return -bend / density;
  }

  // The first and the last argument that are differentiated.
  static std::pair<size_t, size_t> factors(Orders orders) {
    return {orders[0] > 0 ? 0 : orders[1] > 0 ? 1 : 2, orders[2] > 0 ? 2 : orders[1] > 0 ? 1 : 0};
  }
};

// log(part / whole), where the part is whole + excess.
Wide log_share(Wide part, Wide whole, Wide excess) {
  return excess.exponent() < whole.exponent() - 1 ? math::log1p(excess / whole) : math::log(part / whole);
}

// `stretch` is the slope of the logarithm of the odds.
Neighbourhood near_beta(Wide a, Wide b, const Beta::Point& point, Wide stretch, Wide log_density_slope, bool is_quad) {
  const Probability probability = Beta(a, b).tail(point);
  // The shortfall keeps a step that is too short to change a huge shape.
  const auto moved = [](const Beta::Point& from, Wide in_a, Wide in_b) {
    return Beta::Point{from.x, from.y, from.shortfall + (in_a * from.y - in_b * from.x)};
  };
  const auto over_kernel = [=](Wide in_a, Wide in_b) {
    const Beta beta(a + in_a, b + in_b);
    const Beta::Point at = moved(point, in_a, in_b);
    return beta.tail(at).side(probability.upper) / beta.kernel(at);
  };
  // The kernel's logarithm may be so large that its changes are lost. They are those at the mean, and a linear part.
  const Wide total = a + b;
  const Beta::Point mean = {a / total, b / total, 0};
  const Wide log_x = log_share(point.x * total, a, -point.shortfall);
  const Wide log_y = log_share(point.y * total, b, point.shortfall);
  const auto log_mass = [=](Wide in_a, Wide in_b) {
    const Factored at_mean = Beta(a + in_a, b + in_b).kernel(moved(mean, in_a, in_b));
    return (over_kernel(in_a, in_b) * at_mean).logarithm() + (in_a * log_x + in_b * log_y);
  };
  const auto hazard = [=](Wide in_a, Wide in_b) { return stretch / over_kernel(in_a, in_b).value(); };
  // A shape must move this far to bring the mean to the point, or to move it by a deviation.
  const Wide distance = point.shortfall.with_sign(false) + square_root(a * b / total);
  const auto reach = [&](Wide shape, Wide rate) { return std::min(shape, distance / rate, Wide::smaller_magnitude); };
  return {probability, {reach(a, point.y), reach(b, point.x)}, log_mass, hazard, log_density_slope, is_quad};
}

Neighbourhood near_beta(Wide a, Wide b, const Beta::Point& point, bool is_quad) {
  return near_beta(a, b, point, 1 / (point.x * point.y), (a - 1) / point.x - (b - 1) / point.y, is_quad);
}

Neighbourhood near_gamma(Wide a, Wide x, bool is_quad) {
  return near_beta(a, boundless(), Beta::gamma(a).at_odds(x, a), 1 / x, (a - 1) / x - 1, is_quad);
}

Neighbourhood near_student(Wide df, Wide t, bool is_quad) {
  const auto tail = [=](Wide offset) { return student_tail(student_square(df + offset), t); };
  const auto log_mass = [=](Wide offset, Wide) { return tail(offset).mass.logarithm(); };
  const auto hazard = [=](Wide offset, Wide) {
    const Wide moved = df + offset;
    const Factored kernel = {1 / square_root(moved), -(moved + 1).scaled(-1) * math::log1p(t * t / moved)};
    return (kernel / student_square(moved).complete() / tail(offset).mass).value();
  };
  return {tail(0), {df}, log_mass, hazard, -(df + 1) * t / (df + t * t), is_quad};
}

// The derivatives of the mass within t of an end, where the density is t^(shape - 1) (1 - decay t) times a constant.
struct End {
  Quad shape;
  Quad constant;  // It matters only if the shape is 1 or 2.
  Quad decay;

  Quad derivative(int order) const {
    if (shape > order) return 0;
    if (shape == order) return constant;
    if (order == 2 && shape == 1) return -constant * decay;
    return Quad::infinity(order == 2 && shape < 1);
  }
};

// At either end of the support. The parameters do not move the tail there.
Quad cdf_at_end(Law law, Tail tail, const Partial& request, bool upper) {
  const Orders orders = request.orders;
  const bool is_empty = tail.upper == upper;
  if (tail.logarithm && is_empty) return Quad::nan();
  if (orders[2] == 0 || request.at[2].is_inf()) return 0;
  const Quad shape = request.at[upper ? 1 : 0];
  const Quad other = request.at[upper ? 0 : 1];
  const bool is_gamma = law == Law::gamma;
  const End end = {shape, shape == 1 ? other : other * (is_gamma ? other : other + 1), is_gamma ? other : other - 1};
  const Quad density = end.derivative(1);
  Quad result = end.derivative(orders[2]);
  if (orders[2] < orders.total())
    result = shape > 1 ? 0 : orders[upper ? 1 : 0] > 0 ? -Quad::infinity() : density / other;
  if (orders[2] == 2 && tail.logarithm) result += density * density;
  return is_empty == (upper && orders[2] == 1) ? -result : result;
}

bool has_valid_parameters(Law law, Quad first, Quad second) {
  return first > 0 && (law == Law::student || (first.is_finite() && second > 0 && second.is_finite()));
}

// The ends of the range of the shape are PyTorch's.
template <class T>
T gamma_value(T a, T rate, T x, Tail tail) {
  if (!(a >= 0 && x >= 0 && rate > 0) || (a == x && (a == 0 || math::isinf(a))))
    return std::numeric_limits<T>::quiet_NaN();
  if (a == 0 || math::isinf(a)) return convert<T>(Probability::none(a == 0).in(tail).rounded());
  if (rate == 1 || x == 0 || math::isinf(x) || math::isinf(rate)) return gamma_cdf(a, rate * x, tail);
  // A large shape would magnify the rounding of the product.
  const Beta gamma = Beta::gamma(widened(a));
  return convert<T>(gamma.tail(gamma.at_odds(widened(rate) * widened(x), widened(a))).in(tail).rounded());
}

template <class T>
T tail_value(Law law, Tail tail, bool inverse, const Partial& request) {
  const auto a = static_cast<T>(request.at[0]);
  const auto b = static_cast<T>(request.at[1]);
  const auto x = static_cast<T>(request.at[2]);
  if (law == Law::gamma) return inverse ? gamma_quantile(a, x, tail) : gamma_value(a, b, x, tail);
  if (law == Law::beta) {
    if (inverse) return beta_quantile(a, b, x, tail);
    return x >= 0 && x <= 1 ? beta_cdf(a, b, x, tail) : std::numeric_limits<T>::quiet_NaN();
  }
  if (a > 0 && math::isinf(a)) return inverse ? normal_quantile(x, tail) : normal_cdf(x, tail);
  return inverse ? student_quantile(a, x, tail) : student_cdf(a, x, tail);
}

Quad tail_value(Law law, Tail tail, bool inverse, const Partial& request) {
  return request.is_quad ? tail_value<Quad>(law, tail, inverse, request)
                         : tail_value<double>(law, tail, inverse, request);
}

}  // namespace

Quad cdf_partial(Law law, Tail tail, const Partial& request) {
  const auto [first, second, x] = request.at;
  const Orders orders = request.orders;
  if (orders.total() == 0) return tail_value(law, tail, false, request);
  const Quad low = law == Law::student ? -Quad::infinity() : 0;
  const Quad high = law == Law::beta ? 1 : Quad::infinity();
  if (!has_valid_parameters(law, first, second) || !(x >= low && x <= high)) return Quad::nan();
  if (x == low || x == high) return cdf_at_end(law, tail, request, x == high);
  const Wide a = widened(first);
  if (law == Law::student) return near_student(a, Wide(x), request.is_quad).of_tail(tail, orders).rounded();
  const Wide b(second);
  if (law == Law::beta) return near_beta(a, b, Beta(a, b).at(Wide(x)), request.is_quad).of_tail(tail, orders).rounded();
  // The rate and the point enter only as their product.
  const Neighbourhood near = near_gamma(a, b * Wide(x), request.is_quad);
  Wide result = near.of_tail(tail, {{orders[0], 0, orders[1] + orders[2]}});
  for (int i = 0; i < orders[1] + orders[2]; ++i) result = result * (i < orders[1] ? Wide(x) : b);
  return (orders[1] == 1 && orders[2] == 1 ? result + near.of_tail(tail, {{0, 0, 1}}) : result).rounded();
}

Quad quantile_partial(Law law, Tail tail, const Partial& request) {
  const auto [first, second, p] = request.at;
  const Orders orders = request.orders;
  if (orders.total() == 0) return tail_value(law, tail, true, request);
  if (!has_valid_parameters(law, first, second) || !is_probability(p, tail)) return Quad::nan();
  const Probability given = Probability::given(p, tail);
  if (given.is_none()) {
    if (orders[2] == 0) return 0;
    const Partial at_end = {{first, second, tail_value(law, tail, true, request)}, orders, request.is_quad};
    return orders.total() == 1 ? math::copysign(1 / cdf_partial(law, tail, at_end), tail.upper ? -1 : 1) : Quad::nan();
  }
  const Wide a = widened(first);
  if (law == Law::student) {
    const Wide t = student_point(student_square(a), given);
    if (!t.rounded().is_finite()) return Quad::nan();
    return near_student(a, t, request.is_quad).of_quantile(tail, orders).rounded();
  }
  const Wide b = law == Law::gamma ? boundless() : Wide(second);
  const Beta beta(a, b);
  const Wide odds = beta.odds_of(given);
  // The quantile is then so near an end that nothing moves it within the range of Quad.
  if (odds.is_zero() || odds.exponent() >= boundless().exponent()) return 0;
  const Neighbourhood near = law == Law::gamma ? near_gamma(a, a * odds, request.is_quad)
                                               : near_beta(a, b, beta.at_odds(odds), request.is_quad);
  return near.of_quantile(tail, orders).rounded();
}

}  // namespace qt::special
