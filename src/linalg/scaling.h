// Powers of two for the rows and columns of a square matrix, so that scale alone neither misleads
// the pivoting nor makes the matrix look singular.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/matrix.h"

namespace qt::linalg {

// Entry (i, j) is multiplied by 2^(rows[i] + columns[j]).
struct Scaling {
  std::vector<int> rows;
  std::vector<int> columns;
};

// These take floor(log2 |a_ij|), with this for a zero.
constexpr int kNoExponent = -(1 << 28);
using Exponents = kernels::Matrix<const int>;

// Scales the columns alone, which changes no pivot, if the rows are of one size before and after.
std::optional<Scaling> column_scaling(Exponents exponents);

// Makes every entry under 2, and at least 1 along some permutation (Olschowka and Neumaier, 1996).
// There is no such scaling if the zeros alone make the matrix singular.
std::optional<Scaling> matching_scaling(Exponents exponents);

// Moves a scaling toward the one with the least condition number, given the exponents of the
// scaled matrix and of its inverse. By Bauer's theorem (1963), the best column scales are the
// Perron vector of |inverse| |matrix|.
void improve_scaling(Scaling& scaling, Exponents scaled, Exponents inverse);

}  // namespace qt::linalg
