#include "linalg/scaling.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "core/threads.h"

namespace qt::linalg {
namespace {

// The exponent of each row's largest entry, once the columns are scaled.
std::vector<int> row_maxima(Exponents exponents, const std::vector<int>& columns) {
  std::vector<int> maxima(exponents.rows, kNoExponent);
  for (int64_t i = 0; i < exponents.rows; ++i) {
    int largest = kNoExponent;
    for (int64_t j = 0; j < exponents.columns; ++j) largest = std::max(largest, exponents(i, j) + columns[j]);
    maxima[i] = largest;
  }
  return maxima;
}

// The scales that bring those entries to [1, 2). A row of zeros gets none.
std::vector<int> row_scales(Exponents exponents, const std::vector<int>& columns) {
  std::vector<int> scales = row_maxima(exponents, columns);
  for (int& scale : scales) scale = scale < kNoExponent / 2 ? 0 : -scale;
  return scales;
}

// The Hungarian method: the scales are the dual variables of the assignment of rows to columns
// with the largest sum of exponents.
class Matching {
 public:
  explicit Matching(Exponents exponents) : exponents_(exponents), owner_(exponents.rows, kNone) {
    scaling_.rows = row_scales(exponents, std::vector<int>(exponents.rows));
    scaling_.columns = row_scales(exponents.transposed(), scaling_.rows);
  }

  // Finds the shortest augmenting path by Dijkstra's method.
  bool assign(int64_t start) {
    const int64_t n = exponents_.rows;
    std::vector<int> distance(n, kUnreachable);
    std::vector<int64_t> previous(n, kNone);
    std::vector<uint8_t> reached(n, 0);
    int64_t column = kNone;
    do {
      const int64_t row = column == kNone ? start : owner_[column];
      const int so_far = column == kNone ? 0 : distance[column];
      int64_t nearest = kNone;
      for (int64_t j = 0; j < n; ++j) {
        if (reached[j] != 0) continue;
        const int through = so_far + slack(row, j);
        if (through < distance[j]) {
          distance[j] = through;
          previous[j] = column;
        }
        const bool ends_sooner =
            nearest != kNone && distance[j] == distance[nearest] && owner_[j] == kNone && owner_[nearest] != kNone;
        if (nearest == kNone || distance[j] < distance[nearest] || ends_sooner) nearest = j;
      }
      if (distance[nearest] == kUnreachable) return false;
      column = nearest;
      reached[column] = 1;
    } while (owner_[column] != kNone);

    scaling_.rows[start] += distance[column];
    for (int64_t j = 0; j < n; ++j) {
      if (reached[j] == 0 || j == column) continue;
      scaling_.rows[owner_[j]] += distance[column] - distance[j];
      scaling_.columns[j] -= distance[column] - distance[j];
    }
    for (; column != kNone; column = previous[column])
      owner_[column] = previous[column] == kNone ? start : owner_[previous[column]];
    return true;
  }

  // Many scalings fit one assignment, and assign() ends at an extreme one, where entries tie with
  // the assigned ones and upset the pivoting. The shortest paths from a column, and to it, give two
  // opposite extremes. Their mean is the same however the matrix was scaled to begin with. A block triangular
  // matrix lacks some of the paths, and has no such centre.
  std::optional<Scaling> centred() const {
    const std::vector<int> outward = path_lengths([&](int64_t from, int64_t to) { return slack(owner_[from], to); });
    const std::vector<int> inward = path_lengths([&](int64_t to, int64_t from) { return slack(owner_[from], to); });
    Scaling scaling = scaling_;
    for (int64_t j = 0; j < exponents_.rows; ++j) {
      if (std::max(outward[j], inward[j]) == kUnreachable) return std::nullopt;
      const int shift = (outward[j] - inward[j]) >> 1;
      scaling.columns[j] += shift;
      scaling.rows[owner_[j]] -= shift;
    }
    return scaling;
  }

  const Scaling& extreme() const { return scaling_; }

 private:
  static constexpr int64_t kNone = -1;
  static constexpr int kUnreachable = -kNoExponent / 2;

  // How many binades a scaled entry is under 1.
  int slack(int64_t row, int64_t column) const {
    return -(exponents_(row, column) + scaling_.rows[row] + scaling_.columns[column]);
  }

  // From column 0.
  template <class Length>
  std::vector<int> path_lengths(const Length& length_of) const {
    std::vector<int> distance(exponents_.rows, kUnreachable);
    std::vector<int64_t> open(exponents_.rows);
    std::iota(open.begin(), open.end(), 0);
    distance[0] = 0;
    while (!open.empty()) {
      std::iter_swap(open.end() - 1, std::min_element(open.begin(), open.end(),
                                                      [&](int64_t a, int64_t b) { return distance[a] < distance[b]; }));
      const int64_t nearest = open.back();
      open.pop_back();
      for (const int64_t j : open) distance[j] = std::min(distance[j], distance[nearest] + length_of(nearest, j));
    }
    return distance;
  }

  Exponents exponents_;
  Scaling scaling_;
  std::vector<int64_t> owner_;  // The row assigned to each column.
};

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

// In binades.
constexpr int kToleratedSpread = 6;

// Scales the columns alone, if that leaves no row small.
std::optional<Scaling> columns_alone(Exponents exponents) {
  Scaling scaling{std::vector<int>(exponents.rows), std::vector<int>(exponents.rows, kNoExponent)};
  for (int64_t i = 0; i < exponents.rows; ++i) {
    for (int64_t j = 0; j < exponents.columns; ++j) scaling.columns[j] = std::max(scaling.columns[j], exponents(i, j));
  }
  for (int& scale : scaling.columns) {
    if (scale == kNoExponent) return std::nullopt;
    scale = -scale;
  }
  for (const int largest : row_maxima(exponents, scaling.columns)) {
    if (largest < -kToleratedSpread) return std::nullopt;
  }
  return scaling;
}

}  // namespace

std::optional<Scaling> column_scaling(Exponents exponents) {
  const std::vector<int> maxima = row_maxima(exponents, std::vector<int>(exponents.rows));
  const auto [smallest, largest] = std::minmax_element(maxima.begin(), maxima.end());
  return *largest - *smallest <= kToleratedSpread ? columns_alone(exponents) : std::nullopt;
}

std::optional<Scaling> matching_scaling(Exponents exponents) {
  Matching matching(exponents);
  for (int64_t row = 0; row < exponents.rows; ++row) {
    check_interrupt();
    if (!matching.assign(row)) return std::nullopt;
  }
  if (std::optional<Scaling> centred = matching.centred()) return centred;
  return columns_alone(exponents).value_or(matching.extreme());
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
    scaling.rows[i] -= static_cast<int>(std::lround(row_sums[i]));
    scaling.columns[i] += static_cast<int>(columns[i]);
  }
}

}  // namespace qt::linalg
