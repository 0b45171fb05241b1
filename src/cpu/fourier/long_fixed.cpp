#include "cpu/fourier/long_fixed.h"

#include "cpu/simd/fourier_passes.h"

namespace qt::cpu {
namespace {

using FixedComplex = Complex<LongFixed>;

Point<LongFixed> point_of(const FixedComplex& z, bool conjugate) {
  return conjugated(Point<LongFixed>{z.re, z.im}, conjugate);
}
FixedComplex complex_of(const Point<LongFixed>& point) { return {point.re, point.im}; }

bool transform_fixed(const PanelJob<LongFixed>& job, FixedComplex* scratch) {
  auto* points = reinterpret_cast<Point<LongFixed>*>(scratch);
  for (int64_t j = 0; j < job.length; ++j) points[j] = point_of(job.from[j * job.from_steps.point], job.inverse);
  fourier_passes(job, job.radices, points, job.length);
  if (job.real_factors != nullptr) job.to[job.length] = complex_of(untangle_panel(job, points));
  for (int64_t k = 0; k < job.length; ++k) {
    const Point<LongFixed>& term = points[job.places[k]];
    job.to[k * job.to_steps.point] =
        complex_of(conjugated(job.twiddles == nullptr ? term : times(term, job.twiddles[k]), job.inverse));
  }
  return true;
}

bool untangle_fixed(int64_t half, FixedComplex* terms, const FixedComplex* factors, bool inverse) {
  for (int64_t k = 0; k <= half / 2; ++k) {
    Point<LongFixed> low = point_of(terms[k], false);
    Point<LongFixed> high = point_of(terms[half - k], false);
    untangle_pair(low, high, point_of(factors[k], inverse));
    terms[k] = complex_of(low);
    terms[half - k] = complex_of(high);
  }
  return true;
}

void mirror_fixed(int64_t n, FixedComplex* terms) {
  for (int64_t k = 1; 2 * k < n; ++k) terms[n - k] = math::conj(terms[k]);
}

void multiply_fixed(int64_t count, const FixedComplex* x, const FixedComplex* factors, bool conjugate,
                    FixedComplex* product) {
  for (int64_t i = 0; i < count; ++i)
    product[i] = complex_of(times(point_of(x[i], false), point_of(factors[i], conjugate)));
}

}  // namespace

const FourierLoops<LongFixed>& long_fixed_loops() {
  static constexpr FourierLoops<LongFixed> loops{1, transform_fixed, untangle_fixed, mirror_fixed, multiply_fixed};
  return loops;
}

}  // namespace qt::cpu
