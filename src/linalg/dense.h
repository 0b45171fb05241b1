// Scratch matrices, and the small steps that the factorizations share.
#pragma once

#include <algorithm>
#include <limits>

#include "cpu/gemm/gemm.h"
#include "cpu/quad_product/guards.h"
#include "number/math.h"
#include "number/wide.h"
#include "runtime/memory.h"
#include "runtime/threads.h"
#include "tensor/dtype.h"

namespace qt::linalg {

using cpu::ConstMatrix, cpu::gemm, cpu::Guards, cpu::Matrix, cpu::subtract_product, cpu::Update;

enum class Order { by_rows, by_columns };

// A matrix that owns its elements, which start uninitialised.
template <class T>
class Dense : public Matrix<T> {
 public:
  Dense(int64_t rows, int64_t columns, Order order = Order::by_rows)
      : Matrix<T>{nullptr, rows, columns, order == Order::by_rows ? columns : 1, order == Order::by_rows ? 1 : rows},
        buffer_(rows * columns) {
    this->data = buffer_.data();
  }

 private:
  Buffer<T> buffer_;
};

// Calls visit(i, j) for each entry, on any thread. Tiles keep a transposed partner in cache.
template <class T, class F>
void for_each_entry(Matrix<T> a, const F& visit, bool tiled = false) {
  constexpr int64_t band = 16;
  const int64_t tile = tiled ? 32 : a.columns;
  constexpr auto cost = static_cast<int64_t>(sizeof(T) / 4);
  parallel_for(a.rows, round_up(grain_for(cost * a.columns), band), [&](int64_t begin, int64_t end) {
    for (int64_t first = 0; first < a.columns; first += tile) {
      const int64_t last = std::min(a.columns, first + tile);
      for (int64_t i = begin; i < end; ++i) {
        for (int64_t j = first; j < last; ++j) visit(i, j);
      }
    }
  });
}

template <class T>
void copy_matrix(Matrix<T> to, ConstMatrix<T> from) {
  for_each_entry(
      to, [=](int64_t i, int64_t j) { to(i, j) = from(i, j); }, true);
}

// Zeros, with this value on the diagonal.
template <class T>
void set_diagonal(Matrix<T> a, int value) {
  if (a.row_stride < a.column_stride) a = a.transposed();
  for_each_entry(a, [a, diagonal = static_cast<T>(value)](int64_t i, int64_t j) { a(i, j) = i == j ? diagonal : T{}; });
}

// The exponent of a zero.
constexpr int kNoExponent = -(1 << 28);

// std::ldexp and std::ilogb are calls, and would take longer than a factorization's O(n^2) parts.
template <class T>
T scaled_by(T x, int power) {
  if constexpr (!std::is_same_v<T, Quad>) {
    if (std::abs(power) < 1023) return static_cast<T>(x * bit_cast<double>(static_cast<uint64_t>(power + 1023) << 52));
  } else if (const int biased = x.biased_exponent();
             std::min(biased, biased + power) > 0 && std::max(biased, biased + power) < Quad::kMaxBiased) {
    return Quad::from_bits(x.bits() + (static_cast<Uint128>(power) << Quad::kFractionBits));
  }
  return power == 0 ? x : math::ldexp(x, power);
}

template <class T>
int exponent_of(T x) {
  if constexpr (!std::is_same_v<T, Quad>) {
    const auto biased = static_cast<int>(bit_cast<uint64_t>(double{x}) >> 52) & 0x7ff;
    if (biased != 0) return biased - 1023;
  } else if (x.biased_exponent() != 0 && x.is_finite()) {
    return x.biased_exponent() - Quad::kBias;
  }
  return x == 0 ? kNoExponent : math::ilogb(x);
}

template <class T>
int largest_exponent(Matrix<T> a) {
  if (a.row_stride < a.column_stride) a = a.transposed();
  int largest = kNoExponent;
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.columns; ++j) largest = std::max(largest, exponent_of(a(i, j)));
  }
  return largest;
}

// A power of two for a finite matrix. It is 0, unless sums of the entries could overflow, or their rounding errors
// underflow.
template <class T>
int power_into_range(Matrix<T> a) {
  const int limit = float_format(dtype_of<std::remove_const_t<T>>()).max_exponent;
  const int largest = largest_exponent(a);
  return largest == kNoExponent ? 0 : std::clamp(largest, -limit / 4, limit - 64) - largest;
}

// Copies a matrix times that power, which it returns.
template <class T>
int copy_into_range(Matrix<T> to, ConstMatrix<T> from) {
  const int power = power_into_range(from);
  for_each_entry(
      to, [=](int64_t i, int64_t j) { to(i, j) = scaled_by(from(i, j), power); }, true);
  return power;
}

// The Euclidean length of a finite column, whose squares may overflow or underflow.
double column_length(Matrix<const double> x);
Quad column_length(Matrix<const Quad> x);

constexpr int64_t kLowerLeaf = 144;

// C -= A B on and below the diagonal. Entries up to kLowerLeaf above it may change too.
template <class T>
void subtract_lower(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b, const Guards<T>& guards = {}) {
  if (c.rows <= kLowerLeaf) return subtract_product(c, a, b, guards);
  const int64_t top = round_up(c.rows / 2, 24);
  const int64_t rest = c.rows - top;
  subtract_lower(c.block(0, 0, top, top), a.row_range(0, top), b.column_range(0, top), guards);
  subtract_product(c.block(top, 0, rest, top), a.row_range(top, rest), b.column_range(0, top), guards);
  subtract_lower(c.block(top, top, rest, rest), a.row_range(top, rest), b.column_range(top, rest), guards);
}

// Whether the first of a column's largest entries is negative. It settles the sign of a singular or eigenvector.
template <class T>
bool leans_negative(Matrix<T> x) {
  int64_t largest = 0;
  for (int64_t i = 1; i < x.rows; ++i) largest = math::abs(x(i, 0)) > math::abs(x(largest, 0)) ? i : largest;
  return x(largest, 0) < 0;
}

// Zeros stay positive.
template <class T>
void negate_column(Matrix<T> x) {
  for (int64_t i = 0; i < x.rows; ++i) x(i, 0) = T{} - x(i, 0);
}

}  // namespace qt::linalg
