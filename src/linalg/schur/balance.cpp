#include "linalg/schur/balance.h"

namespace qt::linalg {
namespace {

struct Entry {
  int place;
  int exponent;
};

// Takes from `remaining`, until there is none, a row whose only entry among the remaining columns is on the diagonal.
std::vector<int64_t> take_lone_rows(Matrix<const int> exponents, std::vector<int64_t>& remaining) {
  const auto links = [&](int64_t i, int64_t j) { return i != j && exponents(i, j) != kNoExponent ? 1 : 0; };
  std::vector<int64_t> counts(exponents.rows);
  for (const int64_t i : remaining) {
    for (const int64_t j : remaining) counts[i] += links(i, j);
  }
  std::vector<int64_t> taken;
  for (;;) {
    const auto lone = std::find_if(remaining.rbegin(), remaining.rend(), [&](int64_t i) { return counts[i] == 0; });
    if (lone == remaining.rend()) return taken;
    taken.push_back(*lone);
    remaining.erase(std::next(lone).base());
    for (const int64_t i : remaining) counts[i] -= links(i, taken.back());
  }
}

}  // namespace

Balance::Balance(Matrix<const int> exponents, int limit, Balancing balancing)
    : order(exponents.rows), powers(exponents.rows), end(exponents.rows) {
  isolate(exponents);
  if (balancing == Balancing::permute_and_scale) equalize(exponents);
  int largest = kNoExponent;
  for (int64_t i = 0; i < exponents.rows; ++i) {
    for (int64_t j = 0; j < exponents.rows; ++j)
      largest = std::max(largest, exponents(order[i], order[j]) + power(i, j));
  }
  constexpr int headroom = 64;
  if (largest != kNoExponent) range = (std::clamp(largest, 0, limit - headroom) - largest) / 2 * 2;
}

// Makes the matrix upper triangular outside the rows and columns from `first` to `end`.
void Balance::isolate(Matrix<const int> exponents) {
  for (int64_t i = 0; i < end; ++i) order[i] = i;
  const std::vector<int64_t> bottom = take_lone_rows(exponents, order);
  const std::vector<int64_t> top = take_lone_rows(exponents.transposed(), order);
  first = static_cast<int64_t>(top.size());
  end -= static_cast<int64_t>(bottom.size());
  order.insert(order.begin(), top.begin(), top.end());
  order.insert(order.end(), bottom.rbegin(), bottom.rend());
}

// Makes the largest entry of each row about that of its column. The diagonal counts, since shrinking entries that are
// already smaller gains nothing, and spoils the eigenvectors (James, Langou and Lowery, 2014).
void Balance::equalize(Matrix<const int> exponents) {
  const int64_t n = end - first;
  // Powers spread slowly along a chain of entries. Sweeps that skip the zeros are cheap there.
  std::vector<std::vector<Entry>> rows(end);
  std::vector<std::vector<Entry>> columns(end);
  int64_t count = 1;
  for (int64_t i = first; i < end; ++i) {
    for (int64_t j = first; j < end; ++j) {
      const int exponent = exponents(order[i], order[j]);
      if (exponent == kNoExponent) continue;
      rows[i].push_back({static_cast<int>(j), exponent});
      columns[j].push_back({static_cast<int>(i), exponent});
      ++count;
    }
  }
  // Any powers are valid, so the sweeps need not converge. This many cost about as much as the QR iteration.
  const int64_t most_sweeps = (n + 1000) * (n * n / count + 1);
  bool moved = true;
  for (int64_t sweep = 0; moved && sweep < most_sweeps; ++sweep) {
    check_interrupt();
    moved = false;
    for (int64_t i = first; i < end; ++i) {
      int row = kNoExponent;
      int column = kNoExponent;
      for (const Entry entry : rows[i]) row = std::max(row, entry.exponent + power(i, entry.place));
      for (const Entry entry : columns[i]) column = std::max(column, entry.exponent + power(entry.place, i));
      powers[i] += (row - column) / 2;
      moved = moved || (row - column) / 2 != 0;
    }
  }
}

}  // namespace qt::linalg
