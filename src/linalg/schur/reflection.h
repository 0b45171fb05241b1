// Reflections of two or three rows, which are the steps of the QR iteration.
#pragma once

#include "linalg/dense.h"
#include "linalg/runs.h"

namespace qt::linalg {

// P = I - factor v v', with v = (1, second, third). It is Hermitian and unitary.
template <class T>
class Reflection {
 public:
  using Real = RealOf<T>;

  // The one that takes (x, y, z) to (landing(), 0, 0). With two rows, z is zero.
  Reflection(T x, T y, T z = T{}) : landing_(x) {
    if (y == T{} && z == T{}) return;
    const int power = std::max({exponent_of(x), exponent_of(y), exponent_of(z)});
    const T phase = phase_of(x);
    for (T* entry : {&x, &y, &z}) *entry = scaled_by(*entry, -power);
    const Real head = math::abs(x);
    const auto square = [](T entry) { return math::real(entry * math::conj(entry)); };
    const Real length = math::sqrt(head * head + (square(y) + square(z)));
    second_ = y * math::conj(phase) / (head + length);
    third_ = z * math::conj(phase) / (head + length);
    factor_ = 2 / (1 + (square(second_) + square(third_)));
    landing_ = scaled_by(phase * -length, power);
  }

  T landing() const { return landing_; }
  // These overwrite A with P A, and with A P.
  void apply_left(Matrix<T> a) const { apply(a, second_, third_); }
  void apply_right(Matrix<T> a) const { apply(a.transposed(), math::conj(second_), math::conj(third_)); }

 private:
  void apply(Matrix<T> a, T second, T third) const {
    if (factor_ == 0) return;
    if constexpr (kHasQuadParts<T>) {
      constexpr int64_t few = 4;
      if (a.columns > few) return apply_by_runs(a, second, third);
    }
    const Real factor = factor_;
    for (int64_t j = 0; a.rows == 2 && j < a.columns; ++j) {
      const T sum = (a(0, j) + math::conj(second) * a(1, j)) * factor;
      a(0, j) -= sum;
      a(1, j) -= second * sum;
    }
    for (int64_t j = 0; a.rows == 3 && j < a.columns; ++j) {
      const T x[] = {a(0, j), a(1, j), a(2, j)};
      const T sum = (x[0] + math::conj(second) * x[1] + math::conj(third) * x[2]) * factor;
      a(0, j) = x[0] - sum;
      a(1, j) = x[1] - second * sum;
      a(2, j) = x[2] - third * sum;
    }
  }

  // Quads are gathered into runs, with the two parts of complex ones apart, and padded to whole vectors.
  void apply_by_runs(Matrix<T> a, T second, T third) const {
    constexpr int64_t piece = 64;
    constexpr int64_t lanes = 8;
    using Run = Quad[kParts<T>][piece];
    Run rows[3];
    Run sum;
    Quad term[piece];
    const T v[] = {T(1), second, third};
    for (int64_t first = 0; first < a.columns; first += piece) {
      const int64_t width = std::min(piece, a.columns - first);
      const int64_t count = round_up(width, lanes);
      const auto add = [&](Quad* to, Quad weight, const Quad* from) {
        multiply_runs(count, from, weight, term);
        add_runs(count, to, +term, to);
      };
      const auto add_multiple = [&](Run& to, T weight, const Run& from) {
        for (int part = 0; part < kParts<T>; ++part) {
          add(to[part], math::real(weight), from[part]);
          if constexpr (kIsComplex<T>) add(to[part], part == 0 ? -weight.im : weight.im, from[1 - part]);
        }
      };
      for (int part = 0; part < kParts<T>; ++part) {
        const Matrix<Quad> entries = part_of(a, part);
        for (int64_t i = 0; i < a.rows; ++i) {
          for (int64_t j = 0; j < count; ++j) rows[i][part][j] = entries(i, first + std::min(j, width - 1));
        }
        std::copy_n(rows[0][part], count, sum[part]);
      }
      for (int64_t i = 1; i < a.rows; ++i) add_multiple(sum, math::conj(v[i]), rows[i]);
      for (int part = 0; part < kParts<T>; ++part) {
        multiply_runs(count, +sum[part], -factor_, sum[part]);
        add_runs(count, +rows[0][part], +sum[part], rows[0][part]);
      }
      for (int64_t i = 1; i < a.rows; ++i) add_multiple(rows[i], v[i], sum);
      for (int part = 0; part < kParts<T>; ++part) {
        const Matrix<Quad> entries = part_of(a, part);
        for (int64_t i = 0; i < a.rows; ++i) {
          for (int64_t j = 0; j < width; ++j) entries(i, first + j) = rows[i][part][j];
        }
      }
    }
  }

  T landing_;
  T second_{};
  T third_{};
  Real factor_{};
};

// Reflects rows and columns k and k + 1 of a matrix that is zero to their left and below them, and those columns of
// its basis.
template <class T>
void reflect_pair(const Reflection<T>& reflection, Matrix<T> a, Matrix<T> basis, int64_t k) {
  reflection.apply_left(a.block(k, k, 2, a.columns - k));
  reflection.apply_right(a.block(0, k, k + 2, 2));
  if (basis.rows > 0) reflection.apply_right(basis.column_range(k, 2));
}

}  // namespace qt::linalg
