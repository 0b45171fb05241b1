// The fast Fourier transform by decimation in frequency, in place. V is a vector of T, with a sequence in each lane, or
// T itself. Nothing here depends on the CPU level.
#pragma once

namespace qt::cpu {
namespace {

// Complex<V> would be compiled outside the level's target region.
template <class V>
struct Point {
  V re;
  V im;
};

template <class V>
[[gnu::always_inline]] inline Point<V> operator+(const Point<V>& a, const Point<V>& b) {
  return {a.re + b.re, a.im + b.im};
}
template <class V>
[[gnu::always_inline]] inline Point<V> operator-(const Point<V>& a, const Point<V>& b) {
  return {a.re - b.re, a.im - b.im};
}
template <class V, class Factor>
[[gnu::always_inline]] inline Point<V> times(const Point<V>& a, const Factor& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class V, class T>
[[gnu::always_inline]] inline Point<V> stretched(const Point<V>& a, const T& factor) {
  return {a.re * factor, a.im * factor};
}
// Times -i.
template <class V>
[[gnu::always_inline]] inline Point<V> turned(const Point<V>& a) {
  return {a.im, -a.re};
}
template <class V>
[[gnu::always_inline]] inline Point<V> conjugated(const Point<V>& a, bool wanted = true) {
  return {a.re, wanted ? -a.im : a.im};
}

// Each butterfly is the transform of x[0], x[gap], ..., and calls put(k, term k) once it has read them all.

template <class V, class Put>
[[gnu::always_inline]] inline void butterfly_of_four(Point<V> a, Point<V> b, Point<V> c, Point<V> d, int first,
                                                     int step, const Put& put) {
  const Point<V> even = a + c;
  const Point<V> odd = b + d;
  const Point<V> even_gap = a - c;
  const Point<V> odd_gap = turned(b - d);
  put(first, even + odd);
  put(first + step, even_gap + odd_gap);
  put(first + 2 * step, even - odd);
  put(first + 3 * step, even_gap - odd_gap);
}

template <class V, class T, class Put>
[[gnu::always_inline]] inline void butterfly_of_eight(const Point<V>* x, int64_t gap, T root_of_half, const Put& put) {
  Point<V> sums[4];
  Point<V> gaps[4];
#pragma GCC unroll 4
  for (int j = 0; j < 4; ++j) {
    sums[j] = x[j * gap] + x[(j + 4) * gap];
    gaps[j] = x[j * gap] - x[(j + 4) * gap];
  }
  butterfly_of_four(sums[0], sums[1], sums[2], sums[3], 0, 2, put);
  butterfly_of_four(gaps[0], stretched(gaps[1] + turned(gaps[1]), root_of_half), turned(gaps[2]),
                    stretched(turned(gaps[3]) - gaps[3], root_of_half), 1, 2, put);
}

// Terms k and radix - k share their products, since their roots are conjugates.
template <int Most, class V, class T, class Put>
[[gnu::always_inline]] inline void odd_butterfly(int radix, const Point<V>* x, int64_t gap, const Complex<T>* roots,
                                                 const Put& put) {
  Point<V> sums[Most / 2 + 1];
  Point<V> gaps[Most / 2 + 1];
  const Point<V> first = x[0];
  Point<V> total = first;
  sums[1] = gaps[1] = first;  // The compiler cannot tell that the loop sets them.
#pragma GCC unroll 2
  for (int j = 1; j <= radix / 2; ++j) {
    sums[j] = x[j * gap] + x[(radix - j) * gap];
    gaps[j] = x[j * gap] - x[(radix - j) * gap];
    total = total + sums[j];
  }
  put(0, total);
#pragma GCC unroll 2
  for (int k = 1; k <= radix / 2; ++k) {
    Point<V> cosines = first + stretched(sums[1], roots[k].re);
    Point<V> sines = stretched(gaps[1], roots[k].im);
    for (int j = 2, power = k; j <= radix / 2; ++j) {
      power += power + k < radix ? k : k - radix;
      cosines = cosines + stretched(sums[j], roots[power].re);
      sines = sines + stretched(gaps[j], roots[power].im);
    }
    put(k, cosines - turned(sines));
    put(radix - k, cosines + turned(sines));
  }
}

// Splits each transform of `span` points, among `count` points, into `radix` shorter ones. Radix is the radix, or else
// kLargestRadix.
template <int Radix, class V, class T>
void fourier_pass(const PanelJob<T>& job, int given_radix, Point<V>* points, int64_t count, int64_t span) {
  const int radix = Radix == kLargestRadix ? given_radix : Radix;
  const int64_t gap = span / radix;
  const int64_t root_step = job.length / span;
  Complex<T> own_roots[Radix];
  for (int k = 0; k < radix; ++k) own_roots[k] = job.roots[k * gap * root_step];
  const Complex<T>* const roots = job.roots;
  for (Point<V>* block = points; block < points + count; block += span) {
    for (int64_t j = 0; j < gap; ++j) {
      Point<V>* const x = block + j;
      const auto put = [&](int k, const Point<V>& term) __attribute__((always_inline)) {
        x[k * gap] = k == 0 || j == 0 ? term : times(term, roots[k * j * root_step]);
      };
      if constexpr (Radix == 2) {
        const Point<V> difference = x[0] - x[gap];
        put(0, x[0] + x[gap]);
        put(1, difference);
      } else if constexpr (Radix == 4) {
        butterfly_of_four(x[0], x[gap], x[2 * gap], x[3 * gap], 0, 1, put);
      } else if constexpr (Radix == 8) {
        butterfly_of_eight(x, gap, own_roots[1].re, put);
      } else {
        odd_butterfly<Radix>(radix, x, gap, own_roots, put);
      }
    }
  }
}

// A block that is too large for the first cache gets one pass, and then each of its parts is finished in turn.
template <class V, class T>
void fourier_passes(const PanelJob<T>& job, const int* radix, Point<V>* points, int64_t count) {
  constexpr int64_t cached_points = (int64_t{32} << 10) / sizeof(Point<V>);
  for (int64_t span = count; span > 1; span /= *radix++) {
    if (span < count && count > cached_points) {
      for (int64_t first = 0; first < count; first += span) fourier_passes(job, radix, points + first, span);
      return;
    }
    switch (*radix) {
      case 2: fourier_pass<2>(job, 2, points, count, span); break;
      case 3: fourier_pass<3>(job, 3, points, count, span); break;
      case 4: fourier_pass<4>(job, 4, points, count, span); break;
      case 5: fourier_pass<5>(job, 5, points, count, span); break;
      case 8: fourier_pass<8>(job, 8, points, count, span); break;
      default: fourier_pass<kLargestRadix>(job, *radix, points, count, span);
    }
  }
}

// One step of FourierLoops::untangle, on terms k and half - k.
template <class V, class Factor>
[[gnu::always_inline]] inline void untangle_pair(Point<V>& low, Point<V>& high, const Factor& factor) {
  const Point<V> mirrored = conjugated(high);
  const Point<V> shift = times(low - mirrored, factor);
  high = {low.re - shift.re, shift.im - low.im};
  low = mirrored + shift;
}

// Untangles a panel where the passes left it, which takes no shuffles. Returns the term that has no place there.
template <class V, class T>
[[gnu::always_inline]] inline Point<V> untangle_panel(const PanelJob<T>& job, Point<V>* points) {
  Point<V> last = points[0];
  untangle_pair(points[0], last, job.real_factors[0]);
  for (int64_t k = 1; 2 * k <= job.length; ++k) {
    Point<V> low = points[job.places[k]];
    Point<V> high = points[job.places[job.length - k]];
    untangle_pair(low, high, job.real_factors[k]);
    points[job.places[k]] = low;
    points[job.places[job.length - k]] = high;
  }
  return last;
}

}  // namespace
}  // namespace qt::cpu
