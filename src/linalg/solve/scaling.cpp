#include "linalg/solve/scaling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/threads.h"

namespace qt::linalg {
namespace {

// log2(|A| v), from log2 |A| and log2 v. Logarithms cannot overflow.
std::vector<double> log_product(Exponents a, const std::vector<double>& v) {
  std::vector<double> result(a.rows);
  parallel_each(a.rows, grain_for(16 * a.columns), [&](int64_t i) {
    double largest = kNoExponent;
    for (int64_t j = 0; j < a.columns; ++j) largest = std::max(largest, a(i, j) + v[j]);
    double sum = 0;
    for (int64_t j = 0; j < a.columns; ++j) sum += std::exp2(a(i, j) + v[j] - largest);
    result[i] = largest < kNoExponent / 2.0 ? 0 : largest + std::log2(sum);
  });
  return result;
}

}  // namespace

Scaling::Scaling(int64_t size) : rows(size), columns(size), row_order(size), column_order(size) {
  std::iota(row_order.begin(), row_order.end(), 0);
  column_order = row_order;
}

int Scaling::spread() const {
  const auto [smallest, largest] = std::minmax_element(rows.begin(), rows.end());
  return *largest - *smallest;
}

std::vector<int> row_maxima(Exponents exponents, const std::vector<int>& columns) {
  std::vector<int> maxima(exponents.rows, kNoExponent);
  parallel_each(exponents.rows, grain_for(exponents.columns), [&](int64_t i) {
    int largest = kNoExponent;
    for (int64_t j = 0; j < exponents.columns; ++j) largest = std::max(largest, exponents(i, j) + columns[j]);
    maxima[i] = largest;
  });
  return maxima;
}

std::optional<Scaling> column_scaling(Exponents exponents) {
  constexpr int tolerated_binades = 6;
  Scaling scaling(exponents.rows);
  const auto rows_are_even = [&] {
    const std::vector<int> maxima = row_maxima(exponents, scaling.columns);
    const auto [smallest, largest] = std::minmax_element(maxima.begin(), maxima.end());
    return *largest - *smallest <= tolerated_binades;
  };
  if (!rows_are_even()) return std::nullopt;
  std::fill(scaling.columns.begin(), scaling.columns.end(), -kNoExponent);
  parallel_for(exponents.columns, 512, [&, powers = scaling.columns.data()](int64_t begin, int64_t end) {
    for (int64_t i = 0; i < exponents.rows; ++i) {
      for (int64_t j = begin; j < end; ++j) powers[j] = std::min(powers[j], -exponents(i, j));
    }
  });
  const bool has_zero_column = std::count(scaling.columns.begin(), scaling.columns.end(), -kNoExponent) > 0;
  return !has_zero_column && rows_are_even() ? std::optional(std::move(scaling)) : std::nullopt;
}

Scaling plain_scaling(Exponents exponents) {
  Scaling scaling(exponents.rows);
  scaling.rows = row_maxima(exponents, scaling.columns);
  for (int& power : scaling.rows) power = -power;
  scaling.columns = row_maxima(exponents.transposed(), scaling.rows);
  for (int& power : scaling.columns) power = -power;
  return scaling;
}

void improve_scaling(Scaling& scaling, Exponents scaled, Exponents inverse) {
  constexpr int power_steps = 3;
  std::vector<double> columns(scaled.rows);
  for (int step = 0; step < power_steps; ++step) {
    columns = log_product(inverse, log_product(scaled, columns));
    const double largest = *std::max_element(columns.begin(), columns.end());
    for (double& scale : columns) scale = std::round(scale - largest);
  }
  const std::vector<double> row_sums = log_product(scaled, columns);
  for (int64_t i = 0; i < scaled.rows; ++i) {
    scaling.rows[scaling.row_order[i]] -= static_cast<int>(std::lround(row_sums[i]));
    scaling.columns[scaling.column_order[i]] += static_cast<int>(columns[i]);
  }
}

}  // namespace qt::linalg
