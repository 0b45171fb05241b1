// Transposing in registers, with the 16-byte vectors that every CPU has.
#pragma once

#include <cstring>

#include "cpu/simd/shuffle.h"

namespace qt::cpu {

// to[j * to_stride + i] = from[i * from_stride + j]. From has 4 or 8 bytes, and To is the same or wider.
template <class To, class From>
void transpose(To* to, int64_t to_stride, const From* from, int64_t from_stride, int64_t rows, int64_t columns) {
  constexpr int64_t side = 16 / sizeof(From);
  using Bits = typename VectorType<std::conditional_t<sizeof(From) == 4, uint32_t, uint64_t>, 16>::Type;
  using Values = typename VectorType<From, 16>::Type;
  using Widened = typename VectorType<To, 16 / sizeof(From) * sizeof(To)>::Type;
  const auto get = [&](int64_t i, int64_t j) {
    Bits bits;
    std::memcpy(&bits, from + i * from_stride + j, sizeof bits);
    return bits;
  };
  const auto put = [&](int64_t j, int64_t i, Bits bits) {
    Values values;
    std::memcpy(&values, &bits, sizeof bits);
    const auto wide = __builtin_convertvector(values, Widened);
    std::memcpy(to + j * to_stride + i, &wide, sizeof wide);
  };
  const int64_t whole_rows = rows / side * side;
  const int64_t whole_columns = columns / side * side;
  for (int64_t j = 0; j < whole_columns; j += side) {
    for (int64_t i = 0; i < whole_rows; i += side) {
      Bits a = get(i, j);
      Bits b = get(i + 1, j);
      if constexpr (side == 2) {
        put(j, i, QT_SHUFFLE(a, b, 0, 2));
        put(j + 1, i, QT_SHUFFLE(a, b, 1, 3));
      } else {
        Bits c = get(i + 2, j);
        Bits d = get(i + 3, j);
        Bits top_left = QT_SHUFFLE(a, b, 0, 4, 1, 5);
        Bits top_right = QT_SHUFFLE(a, b, 2, 6, 3, 7);
        Bits bottom_left = QT_SHUFFLE(c, d, 0, 4, 1, 5);
        Bits bottom_right = QT_SHUFFLE(c, d, 2, 6, 3, 7);
        put(j, i, QT_SHUFFLE(top_left, bottom_left, 0, 1, 4, 5));
        put(j + 1, i, QT_SHUFFLE(top_left, bottom_left, 2, 3, 6, 7));
        put(j + 2, i, QT_SHUFFLE(top_right, bottom_right, 0, 1, 4, 5));
        put(j + 3, i, QT_SHUFFLE(top_right, bottom_right, 2, 3, 6, 7));
      }
    }
  }
  for (int64_t i = whole_columns == columns ? whole_rows : 0; i < rows; ++i) {
    for (int64_t j = i < whole_rows ? whole_columns : 0; j < columns; ++j)
      to[j * to_stride + i] = from[i * from_stride + j];
  }
}

}  // namespace qt::cpu
