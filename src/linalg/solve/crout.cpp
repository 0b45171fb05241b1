#include "linalg/solve/crout.h"

#include "cpu/quad_product/tile.h"
#include "linalg/solve/lu.h"
#include "runtime/progress.h"

namespace qt::linalg {

using cpu::for_each_group, cpu::kLanes;

namespace {

// Sets the terms by which each part of a product with x + i y is a dot with the parts of the other factor.
template <class Number, class Terms>
void set_factor(Number x, Number y, const Terms& term) {
  term(0, 0).set(x);
  term(0, 1).set(-y);
  term(1, 0).set(y);
  term(1, 1).set(x);
}

// Of a row and a column, where some term is not finite.
Quad unbounded_dot(Matrix<const Quad> x, Matrix<const Quad> y) { return cpu::exact_dot(x, y.transposed()); }

Complex<Quad> unbounded_dot(Matrix<const Complex<Quad>> x, Matrix<const Complex<Quad>> y) {
  Complex<Quad> sum{};
  for (int64_t p = 0; p < x.columns; ++p) sum += x(0, p) * y(p, 0);
  return sum;
}

}  // namespace

template <class T>
void CroutSide<T>::eliminate(int64_t j, int64_t first, Matrix<const T> weights) {
  if constexpr (kIsComplex<T>) {
    for (int64_t p = 0; p < j; ++p)
      set_factor(weights(p, 0).re, weights(p, 0).im, [&](int part, int k) { return shared_(part, 2 * p + k); });
  } else {
    shared_.load(0, 0, weights.transposed());
  }
  const auto window_dot = cpu::quad_product_kernels().window_dot;
  const int64_t depth = kParts<T> * j;
  for_each_group(first, a_.rows, kParts<T> * depth, [&](int64_t group, int64_t begin, int64_t end) {
    for (int part = 0; part < kParts<T>; ++part) {
      const cpu::WindowTerms sums = vectors_.terms(group, depth + part);
      for (int64_t i = group * kLanes; end - begin < kLanes && i < (group + 1) * kLanes; ++i)
        sum(i, j, part).set(Quad::zero());
      guards_.read(entries(j, part, begin, end), sums, begin % kLanes);
      if (end + kLanes <= a_.rows) guards_.prefetch(entries(j, part, end, end + kLanes));
      window_dot(depth, shared_.terms(part), vectors_.terms(group), sums, Update::subtract);
    }
    for (int64_t i = begin; i < end; ++i) {
      if (!is_finite(i, j)) a_(i, j) -= unbounded_dot(a_.block(i, 0, 1, j), weights);
    }
  });
  count_work((a_.rows - first) * kParts<T> * depth);
}

template <class T>
void CroutSide<T>::divide(int64_t j, int64_t first, T divisor) {
  const bool regular = math::isfinite(divisor) && divisor != T{};
  const bool scales = regular && divisor != T(1);
  const Guards<Quad> rounding;
  cpu::WindowNumbers<1, kParts<T> * kParts<T>> inverse;
  if (scales) {
    const Wide x(math::real(divisor));
    if constexpr (kIsComplex<T>) {
      const Wide y(divisor.im);
      const Wide square = x * x + y * y;
      set_factor(x / square, -y / square, [&](int part, int k) { return inverse[2 * part + k]; });
    } else {
      inverse[0].set(1 / x);
    }
  }
  const auto window_dot = cpu::quad_product_kernels().window_dot;
  for_each_group(first, a_.rows, 1, [&](int64_t group, int64_t begin, int64_t end) {
    const cpu::WindowTerms sums = vectors_.terms(group, kParts<T> * j);
    if constexpr (kIsComplex<T>) {
      cpu::WindowNumbers<kLanes, 2 * kLanes> quotients;
      for (int part = 0; scales && part < 2; ++part)
        window_dot(2, inverse.terms(int64_t{2} * part), sums, quotients.terms(part), Update::assign);
      for (int64_t i = begin; scales && i < end; ++i) {
        if (!is_finite(i, j)) continue;
        for (const int part : {0, 1}) sum(i, j, part).swap(quotients[int64_t{part} * kLanes + i % kLanes]);
      }
    } else if (scales) {
      window_dot(1, inverse.terms(), sums, sums, Update::assign);
    }
    for (int64_t i = begin; i < end; ++i) {
      if (regular && is_finite(i, j)) continue;
      a_(i, j) = rounded_sum(i, j) / divisor;
      for (int part = 0; part < kParts<T>; ++part) sum(i, j, part).set(part_of(a_, part)(i, j));
    }
    for (int part = 0; part < kParts<T>; ++part)
      rounding.write(entries(j, part, begin, end), vectors_.terms(group, kParts<T> * j + part), begin % kLanes);
  });
}

template <class T>
T CroutSide<T>::rounded_sum(int64_t i, int64_t j) const {
  if (!is_finite(i, j)) return a_(i, j);
  T value = sum(i, j).rounded();
  if constexpr (kIsComplex<T>) value.im = sum(i, j, 1).rounded();
  return value;
}

template <class T>
int64_t CroutSide<T>::largest_sum(int64_t j, int64_t first) const {
  int64_t best = first;
  if constexpr (kIsComplex<T>) {
    Quad largest = 0;
    for (int64_t i = first; i < a_.rows; ++i) {
      const Quad size = rough_size(rounded_sum(i, j));
      if (!(size > largest)) continue;
      largest = size;
      best = i;
    }
  } else {
    for (int64_t i = first + 1; i < a_.rows; ++i) best = sum(i, j).exceeds(sum(best, j)) ? i : best;
  }
  return best;
}

template <class T>
void CroutSide<T>::swap(int64_t j, int64_t other) {
  swap_rows(a_, j, other);
  guards_.swap_rows(a_, j, other);
  for (int64_t p = 0; p < kParts<T> * (j + 1); ++p) vectors_(j, p).swap(vectors_(other, p));
}

template class CroutSide<Quad>;
template class CroutSide<Complex<Quad>>;

}  // namespace qt::linalg
