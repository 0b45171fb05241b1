// Powers of two for the rows and columns of a square matrix, so that scale alone neither misleads
// the pivoting nor makes the matrix look singular.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "linalg/dense.h"

namespace qt::linalg {

// Entry (i, j) is multiplied by 2^(rows[i] + columns[j]). The matrix is then factored with row
// row_order[i] and column column_order[j] in those places.
struct Scaling {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<int64_t> row_order;
  std::vector<int64_t> column_order;

  explicit Scaling(int64_t size);
  // How many binades the powers of the rows span. Those of the columns change no pivot.
  int spread() const;
  // The power for entry (i, j) of the reordered matrix.
  int power(int64_t i, int64_t j) const { return rows[row_order[i]] + columns[column_order[j]]; }
};

// These take floor(log2 |a_ij|), with kNoExponent for a zero.
using Exponents = cpu::Matrix<const int>;

// The exponent of each row's largest entry, once the columns are scaled.
std::vector<int> row_maxima(Exponents exponents, const std::vector<int>& columns);

// Scales the columns alone, which changes no pivot, if the rows are of one size before and after.
std::optional<Scaling> column_scaling(Exponents exponents);

// Makes every entry under 2, and at least 1 along some permutation (Olschowka and Neumaier, 1996).
// It also orders the matrix as block upper triangular, so that no pivot comes from another block.
// There is no such scaling if the zeros alone make the matrix singular.
std::optional<Scaling> matching_scaling(Exponents exponents);

// Brings the largest entry of each row near 1, and then that of each column. No row or column is all zeros.
Scaling plain_scaling(Exponents exponents);

// Moves a scaling toward the one with the least condition number, given the exponents of the
// scaled, reordered matrix and of its inverse. By Bauer's theorem (1963), the best column scales
// are the Perron vector of |inverse| |matrix|.
void improve_scaling(Scaling& scaling, Exponents scaled, Exponents inverse);

}  // namespace qt::linalg
