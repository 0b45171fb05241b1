#include "special/counts.h"

#include <array>

#include "special/beta.h"

namespace qt::special {
namespace {

// The mass of the table with one white ball fewer drawn, relative to that of this one.
Wide mass_ratio(const CountTable& table) {
  return table.white_drawn * table.black_left / ((table.white_left + 1) * (table.black_drawn + 1));
}

// The determinant of the table, in which nothing cancels but exact numbers.
Wide determinant(const CountTable& table) {
  const auto [head, rest] = split_product(table.white_drawn, table.black_left);
  const auto [other_head, other_rest] = split_product(table.white_left, table.black_drawn);
  return (head - other_head) + (rest - other_rest);
}

// 1 - mass_ratio(table).
Wide mass_fall(const CountTable& table) {
  return (table.white_left + table.black_drawn + 1 - determinant(table)) /
         ((table.white_left + 1) * (table.black_drawn + 1));
}

// A binomial mass, where the point has the chances of success and of failure.
Factored mass_at(Wide successes, Wide failures, const Beta::Point& point) {
  const auto log_chance = [](Wide p, Wide q) { return is_less(p, q) ? math::log(p) : math::log1p(-q); };
  if (successes.is_zero()) return {1, failures * log_chance(point.y, point.x)};
  if (failures.is_zero()) return {1, successes * log_chance(point.x, point.y)};
  return Beta(successes, failures).kernel(point) * (1 / successes + 1 / failures);
}

// log((count + change)! / (count! count^change)), for a large count.
Wide log_factorial_change(Wide count, Wide change) {
  const Wide changed = count + change;
  return poisson_deviance(changed, count, -change) + math::log1p(change / count).scaled(-1) +
         (math::stirling_series(changed) - math::stirling_series(count));
}

// For masses that change little over `scale` places. The trapezoid rule is then a power series in the square of its
// step, so sums with long steps extrapolate to the one with a step of 1 (Euler and Maclaurin).
Wide extrapolated_sum(const CountTable& table, Wide scale) {
  const Wide slope = math::log1p(determinant(table) / (table.white_left * table.black_drawn));
  const auto log_mass = [&](Wide fewer) {
    return fewer * slope - log_factorial_change(table.white_drawn, -fewer) -
           log_factorial_change(table.white_left, fewer) - log_factorial_change(table.black_drawn, fewer) -
           log_factorial_change(table.black_left, -fewer);
  };
  // With Bulirsch's sequence of steps, rounding errors hardly grow.
  constexpr int rules = 12;
  constexpr std::array<int, rules> divisions = {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96};
  constexpr int negligible_log = -85;
  std::array<Wide, rules> squares;
  std::array<Wide, rules> sums;
  for (int i = 0; i < rules; ++i) {
    const Wide step = scale / divisions[i];
    Wide sum = Wide(1).scaled(-1);
    Wide logarithm = 0;
    for (int j = 1; is_less(negligible_log, logarithm); ++j) {
      logarithm = log_mass(step * j);
      sum = sum + math::exp(logarithm);
    }
    squares[i] = step * step;
    sums[i] = sum * step;
    // Neville's scheme.
    for (int j = i - 1; j >= 0; --j) {
      sums[j] = sums[j + 1] + (sums[j + 1] - sums[j]) * (squares[i] - 1) / (squares[j] - squares[i]);
    }
  }
  return sums[0] + Wide(1).scaled(-1);
}

// The sum of the masses from this table down, relative to the first. It must not be above the mode.
Wide sum_downwards(const CountTable& table) {
  Wide precision = 0;
  for (const Wide& count : {table.white_drawn, table.white_left, table.black_drawn, table.black_left}) {
    precision = precision + 1 / (count + 1);
  }
  const Wide scale = 1 / std::max(square_root(precision), mass_fall(table), Wide::smaller_magnitude);
  constexpr int long_scale = 1 << 13;
  if (is_less(long_scale, scale)) return extrapolated_sum(table, scale);
  Wide sum = 1;
  Wide term = 1;
  for (int fewer = 0; term.exponent() > sum.exponent() - 128; ++fewer) {
    term = term * mass_ratio(table.shifted(-fewer));
    sum = sum + term;
  }
  return sum;
}

}  // namespace

Factored binomial_mass(Wide successes, Wide failures, Wide p) {
  const bool is_extreme = successes.is_zero() || failures.is_zero();
  return mass_at(successes, failures, is_extreme ? Beta::Point{p, 1 - p, 0} : Beta(successes, failures).at(p));
}

// A ratio of binomial masses, whose chance cancels. It is chosen so that the three are as large as they can be.
Factored CountTable::mass() const {
  const Wide drawn = white_drawn + black_drawn;
  const Wide left = white_left + black_left;
  const Wide total = drawn + left;
  const Wide p = drawn / total;
  const Wide q = left / total;
  const Wide shortfall = determinant(*this) / total;
  return mass_at(white_drawn, white_left, {p, q, shortfall}) * mass_at(black_drawn, black_left, {p, q, -shortfall}) /
         mass_at(drawn, left, {p, q, 0});
}

Probability CountTable::tail() const {
  const CountTable above = shifted(1).recoloured();
  const bool upper = mass_fall(shifted(1)).is_negative();
  const CountTable& start = upper ? above : *this;
  return {start.mass() * sum_downwards(start), upper};
}

}  // namespace qt::special
