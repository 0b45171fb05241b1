// The 2 by 2 blocks on the diagonal of a Schur form.
#pragma once

#include "linalg/schur/reflection.h"
#include "number/complex_math.h"

namespace qt::linalg {

// The eigenvalues of the block [a, b; c, d] that starts at row k. The second is the nearer to d.
template <class Real>
struct BlockValues {
  template <class T>
  BlockValues(Matrix<T> form, int64_t k) {
    using C = Complex<Real>;
    const C a = form(k, k);
    const C d = form(k + 1, k + 1);
    C larger = form(k, k + 1);
    C smaller = form(k + 1, k);
    if (exponent_of(larger) < exponent_of(smaller)) std::swap(larger, smaller);
    const C half_gap = (a - d) * Real(0.5);
    gap = a - d;
    first = a;
    second = d;
    if (smaller == C{}) return;
    // Scaling keeps the two terms under the root in range.
    const int size = exponent_of(larger);
    const int power = std::max(exponent_of(half_gap), (size + exponent_of(smaller)) / 2);
    const C half = scaled_by(half_gap, -power);
    C square = half * half + scaled_by(larger, -size) * scaled_by(smaller, size - 2 * power);
    if (square.im == 0) square.im = 0;
    const C root = math::sqrt(square);
    gap = scaled_by((math::conj(half) * root).re < 0 ? half - root : half + root, power);
    const C offset = half_gap == C{} ? gap : larger / gap * smaller;
    first += offset;
    second -= offset;
  }

  Complex<Real> first;
  Complex<Real> second;
  Complex<Real> gap;  // first - d, without cancellation. With c, it is the first eigenvector.
};

// The real part, if T is real.
template <class T>
T narrowed(Complex<RealOf<T>> z) {
  if constexpr (kIsComplex<T>) {
    return z;
  } else {
    return z.re;
  }
}

// Makes the block at row k triangular. A real one with complex eigenvalues gets two equal diagonal entries instead.
template <class T>
void settle_block(Matrix<T> form, Matrix<T> basis, int64_t k) {
  const Matrix<T> block = form.block(k, k, 2, 2);
  if (block(1, 0) == T{}) return;
  const BlockValues<RealOf<T>> values(form, k);
  const T gap = block(0, 0) - block(1, 1);
  // A multiple of the identity is not reflected, lest its rounding errors swamp the rest.
  const auto reflect = [&](T x, T y, T first, T second) {
    block(0, 0) = gap;
    block(1, 1) = T{};
    reflect_pair(Reflection<T>(x, y), form, basis, k);
    block(0, 0) = first;
    block(1, 1) = second;
  };
  if constexpr (!kIsComplex<T>) {
    if (values.gap.im != 0) {
      if (gap == 0) return;
      const T sum = block(0, 1) + block(1, 0);
      const T mean = block(1, 1) + gap / 2;
      reflect(math::hypot(sum, gap) + math::abs(sum), sum < 0 ? gap : -gap, mean, mean);
      // Rounding may have made the eigenvalues real.
      return settle_block(form, basis, k);
    }
  }
  reflect(narrowed<T>(values.gap), block(1, 0), narrowed<T>(values.first), narrowed<T>(values.second));
  block(1, 0) = T{};
}

}  // namespace qt::linalg
