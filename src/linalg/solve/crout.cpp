#include "linalg/solve/crout.h"

#include "cpu/quad_product/tile.h"
#include "linalg/solve/lu.h"
#include "runtime/progress.h"

namespace qt::linalg {

using cpu::for_each_group, cpu::kLanes;

void CroutSide::eliminate(int64_t j, int64_t first, Matrix<const Quad> other) {
  shared_.load(0, 0, other.transposed().block(j, 0, 1, j));
  const auto window_dot = cpu::quad_product_kernels().window_dot;
  for_each_group(first, a_.rows, j, [&](int64_t group, int64_t begin, int64_t end) {
    const cpu::WindowTerms sums = vectors_.terms(group, j);
    for (int64_t i = group * kLanes; end - begin < kLanes && i < (group + 1) * kLanes; ++i) sum(i, j).set(Quad::zero());
    guards_.read(entries(j, begin, end), sums, begin % kLanes);
    if (end + kLanes <= a_.rows) guards_.prefetch(entries(j, end, end + kLanes));
    window_dot(j, shared_.terms(0), vectors_.terms(group), sums, Update::subtract);
    for (int64_t i = begin; i < end; ++i) {
      if (sums.exponents[i - group * kLanes] == cpu::kInfiniteExponent)
        a_(i, j) -= cpu::exact_dot(a_.block(i, 0, 1, j), other.transposed().block(j, 0, 1, j));
    }
  });
  count_work((a_.rows - first) * j);
}

void CroutSide::divide(int64_t j, int64_t first, Quad divisor) {
  const bool regular = divisor.is_finite() && !divisor.is_zero();
  const bool scales = regular && divisor != 1;
  const Guards<Quad> rounding;
  cpu::WindowNumbers<1> inverse;
  if (scales) inverse[0].set(1 / Wide(divisor));
  const auto window_dot = cpu::quad_product_kernels().window_dot;
  for_each_group(first, a_.rows, 1, [&](int64_t group, int64_t begin, int64_t end) {
    const cpu::WindowTerms sums = vectors_.terms(group, j);
    if (scales) window_dot(1, inverse.terms(), sums, sums, Update::assign);
    for (int64_t i = begin; i < end; ++i) {
      if (!regular || !sum(i, j).is_finite()) sum(i, j).set(a_(i, j) = rounded_sum(i, j) / divisor);
    }
    rounding.write(entries(j, begin, end), sums, begin % kLanes);
  });
}

void CroutSide::swap(int64_t j, int64_t other) {
  swap_rows(a_, j, other);
  guards_.swap_rows(a_, j, other);
  for (int64_t p = 0; p <= j; ++p) vectors_(j, p).swap(vectors_(other, p));
}

}  // namespace qt::linalg
