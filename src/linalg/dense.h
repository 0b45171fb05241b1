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
using cpu::interleaved, cpu::kHasQuadParts, cpu::kParts, cpu::part_of, cpu::parts_at;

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

// |re| + |im|, which is cheaper than the modulus.
template <class T>
RealOf<T> rough_size(T x) {
  if constexpr (kIsComplex<T>) return math::abs(x.re) + math::abs(x.im);
  return math::abs(math::real(x));
}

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

// Zeros stay positive.
template <class T>
void conjugate_in_place(Matrix<T> a) {
  if constexpr (kIsComplex<T>) {
    if (a.row_stride < a.column_stride) a = a.transposed();
    for_each_entry(a, [a](int64_t i, int64_t j) { a(i, j).im = RealOf<T>{} - a(i, j).im; });
  }
}

// These two give a view of a real matrix, and a copy of a complex one, which lasts as long as the result.
template <class T>
auto conjugate(Matrix<T> a) {
  if constexpr (kParts<T> == 1) {
    return a;
  } else {
    const bool by_rows = a.column_stride <= a.row_stride;
    Dense<std::remove_const_t<T>> copy(a.rows, a.columns, by_rows ? Order::by_rows : Order::by_columns);
    for_each_entry(by_rows ? a : a.transposed(), [&](int64_t i, int64_t j) {
      if (!by_rows) std::swap(i, j);
      copy(i, j) = math::conj(a(i, j));
    });
    return copy;
  }
}

template <class T>
auto adjoint(Matrix<T> a) {
  return conjugate(a.transposed());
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
Complex<T> scaled_by(Complex<T> z, int power) {
  return {scaled_by(z.re, power), scaled_by(z.im, power)};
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

// That of the larger part.
template <class T>
int exponent_of(Complex<T> z) {
  return std::max(exponent_of(z.re), exponent_of(z.im));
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
  const int limit = float_format(dtype_of<RealOf<T>>()).max_exponent;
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
double column_length(Matrix<const Complex<double>> x);
Quad column_length(Matrix<const Complex<Quad>> x);

// The sum of conj(x_i) y_i, for two columns.
template <class T>
T inner_product(ConstMatrix<T> x, ConstMatrix<T> y) {
  T sum{};
  gemm<T>(Matrix<T>::row_major(&sum, 1, 1), adjoint(x), y);
  return sum;
}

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

// The row of the first of a column's largest entries.
template <class T>
int64_t largest_row(Matrix<T> x) {
  int64_t row = 0;
  RealOf<T> largest = math::abs(x(0, 0));
  for (int64_t i = 1; i < x.rows; ++i) {
    const RealOf<T> size = math::abs(x(i, 0));
    if (!(size > largest)) continue;
    largest = size;
    row = i;
  }
  return row;
}

// x / |x|, or 1 for a zero.
template <class T>
T phase_of(T x) {
  if constexpr (kIsComplex<T>) {
    if (x == T{}) return T(1);
    x = scaled_by(x, -exponent_of(x));
    return x / math::abs(x);
  } else {
    return x < 0 ? -1 : 1;
  }
}

// Multiplies a column by a number of size 1. Zeros stay positive.
template <class T>
void turn_column(Matrix<T> x, T phase) {
  if (phase == T(1)) return;
  for (int64_t i = 0; i < x.rows; ++i) x(i, 0) = kIsComplex<T> ? T{} + x(i, 0) * phase : T{} - x(i, 0);
}

// Settles the phase of a singular or eigenvector: its largest entry becomes real and positive. Returns the phase that
// the entry had.
template <class T>
T settle_phase(Matrix<T> x) {
  T& largest = x(largest_row(x), 0);
  const T phase = phase_of(largest);
  turn_column(x, math::conj(phase));
  largest = math::real(largest);
  return phase;
}

}  // namespace qt::linalg
