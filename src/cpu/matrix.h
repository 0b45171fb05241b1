// A matrix, or a block of one, whose elements are borrowed.
#pragma once

#include <cstdint>
#include <type_traits>

namespace qt::cpu {

template <class T>
struct Matrix {
  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;

  static Matrix row_major(T* data, int64_t rows, int64_t columns) { return {data, rows, columns, columns, 1}; }

  T& operator()(int64_t row, int64_t column) const { return data[row * row_stride + column * column_stride]; }
  Matrix block(int64_t row, int64_t column, int64_t row_count, int64_t column_count) const {
    return {data + row * row_stride + column * column_stride, row_count, column_count, row_stride, column_stride};
  }
  Matrix row_range(int64_t first, int64_t count) const { return block(first, 0, count, columns); }
  Matrix column_range(int64_t first, int64_t count) const { return block(0, first, rows, count); }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  // The last row first, and the last column first.
  Matrix reversed() const { return {&(*this)(rows - 1, columns - 1), rows, columns, -row_stride, -column_stride}; }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  operator Matrix<U>() const {
    return {data, rows, columns, row_stride, column_stride};
  }
};

// A read-only parameter. Its type is not deduced, so that a writable block converts to it.
template <class T>
using ConstMatrix = Matrix<std::add_const_t<T>>;

}  // namespace qt::cpu
