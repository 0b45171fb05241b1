#include "linalg/solve/balancing.h"

namespace qt::linalg {

std::vector<int> balancing_powers(Exponents exponents) {
  // Any powers are valid, so the sweeps need not converge.
  constexpr int most_sweeps = 64;
  std::vector<int> powers(exponents.rows);
  bool moved = true;
  for (int sweep = 0; moved && sweep < most_sweeps; ++sweep) {
    check_interrupt();
    moved = false;
    for (int64_t i = 0; i < exponents.rows; ++i) {
      int row = 0;
      int column = 0;
      for (int64_t j = 0; j < exponents.rows; ++j) {
        if (j == i) continue;
        row = std::max(row, exponents(i, j) + powers[j] - powers[i]);
        column = std::max(column, exponents(j, i) + powers[i] - powers[j]);
      }
      powers[i] += (row - column) / 2;
      moved = moved || (row - column) / 2 != 0;
    }
  }
  return powers;
}

}  // namespace qt::linalg
