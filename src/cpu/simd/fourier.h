// Fourier transforms of floats and doubles: the moves between complex numbers in memory and vectors of their parts.
#pragma once

#include "cpu/simd/fourier_passes.h"
#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

template <class T, class Lanes = std::make_integer_sequence<int, kWidth<T>>>
struct VectorFourier;

template <class T, int... Lane>
struct VectorFourier<T, std::integer_sequence<int, Lane...>> {
  using V = Vector<T>;
  using Bits = Vector<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>;
  static constexpr int kLanes = sizeof...(Lane);
  // The complex numbers in one vector.
  static constexpr int kPairs = kLanes / 2;

  // The even lanes of a and then b, and their odd lanes, from the first or from the last.
  template <bool Backwards = false>
  [[gnu::always_inline]] static Point<V> unzipped(V a, V b) {
    const auto x = bits_as<Bits>(a);
    const auto y = bits_as<Bits>(b);
    return {bits_as<V>(QT_SHUFFLE(x, y, (2 * (Backwards ? kLanes - 1 - Lane : Lane))...)),
            bits_as<V>(QT_SHUFFLE(x, y, (2 * (Backwards ? kLanes - 1 - Lane : Lane) + 1)...))};
  }
  template <bool Backwards = false>
  [[gnu::always_inline]] static Point<V> read(const Complex<T>* from) {
    return unzipped<Backwards>(load<V>(from), load<V>(from + kPairs));
  }
  template <bool Backwards = false>
  [[gnu::always_inline]] static void write(Complex<T>* to, Point<V> point) {
    const auto x = bits_as<Bits>(point.re);
    const auto y = bits_as<Bits>(point.im);
    store(to, QT_SHUFFLE(x, y, (Lane % 2 * kLanes + (Backwards ? kLanes - 1 - Lane / 2 : Lane / 2))...));
    store(to + kPairs,
          QT_SHUFFLE(x, y, (Lane % 2 * kLanes + (Backwards ? kPairs - 1 - Lane / 2 : kPairs + Lane / 2))...));
  }
  // The same for the first `count` lanes, whose numbers are `step` apart. The others are zero.
  [[gnu::noinline]] static void read_some(Point<V>& point, const Complex<T>* from, int64_t step, int64_t count) {
    Complex<T> numbers[kLanes] = {};
    for (int64_t lane = 0; lane < count; ++lane) numbers[lane] = from[lane * step];
    point = read(numbers);
  }
  [[gnu::noinline]] static void write_some(Complex<T>* to, int64_t step, int64_t count, const Point<V>& point) {
    Complex<T> numbers[kLanes];
    write(numbers, point);
    for (int64_t lane = 0; lane < count; ++lane) to[lane * step] = numbers[lane];
  }

  [[gnu::always_inline]] static void transpose(V (&rows)[kLanes]) {
#pragma GCC unroll 4
    for (int round = 1; round < kLanes; round *= 2) {
      const V before[] = {rows[Lane]...};
#pragma GCC unroll 8
      for (int i = 0; i < kPairs; ++i) {
        const Point<V> halves = unzipped(before[2 * i], before[2 * i + 1]);
        rows[i] = halves.re;
        rows[i + kPairs] = halves.im;
      }
    }
  }

  // The probe stays zero while all that it is shown is finite.
  [[gnu::always_inline]] static void show(Bits& probe, Point<V> point) {
    probe |= bits_as<Bits>(point.re * (point.im * T{}));
  }
  [[gnu::always_inline]] static bool is_clean(Bits probe) {
    const auto faults = bits_as<Vector<uint64_t>>(bits_as<V>(probe) != 0);
    return !Level::any_negative(faults | faults << 32);
  }

  // The inverse transform is the conjugate of that of the conjugates.
  static void gather(const PanelJob<T>& job, Point<V>* points) {
    const auto [point_step, lane_step] = job.from_steps;
    const Complex<T>* const from = job.from;
    const int64_t length = job.length;
    const int64_t lanes = job.lanes;
    const T sign = job.inverse ? -1 : 1;
    if (point_step == 1 && length >= kPairs) {
      for (int64_t next = 0; next < length; next += kPairs) {
        const int64_t j = smaller(next, length - kPairs);
        V rows[] = {load<V>(from + smaller<int64_t>(Lane, lanes - 1) * lane_step + j)...};
        transpose(rows);
#pragma GCC unroll 8
        for (int i = 0; i < kPairs; ++i) points[j + i] = {rows[2 * i], rows[2 * i + 1] * sign};
      }
      return;
    }
    for (int64_t j = 0; j < length; ++j) {
      if (lane_step == 1 && lanes == kLanes) {
        points[j] = read(from + j * point_step);
      } else {
        read_some(points[j], from + j * point_step, lane_step, lanes);
      }
      points[j].im *= sign;
    }
  }

  static bool scatter(const PanelJob<T>& given, const Point<V>* points) {
    const PanelJob<T> job = given;  // Stores cannot change a copy.
    const auto [point_step, lane_step] = job.to_steps;
    const T imaginary_scale = job.inverse ? -job.scale : job.scale;
    Bits probe{};
    const auto term = [&](int64_t k) __attribute__((always_inline)) {
      Point<V> point = points[job.places[k]];
      if (job.twiddles != nullptr) point = times(times(point, job.twiddles[k]), read(job.lane_twiddles + k * kLanes));
      // Adding zero takes the sign from a zero, which would make the angle of a negative term -pi.
      point = {point.re * job.scale + T{}, point.im * imaginary_scale + T{}};
      show(probe, point);
      return point;
    };
    if (point_step == 1 && job.length >= kPairs) {
      for (int64_t next = 0; next < job.length; next += kPairs) {
        const int64_t k = smaller(next, job.length - kPairs);
        V rows[kLanes];
#pragma GCC unroll 8
        for (int i = 0; i < kPairs; ++i) {
          const Point<V> point = term(k + i);
          rows[2 * i] = point.re;
          rows[2 * i + 1] = point.im;
        }
        transpose(rows);
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane)
          if (lane < job.lanes) store(job.to + lane * lane_step + k, rows[lane]);
      }
      return is_clean(probe);
    }
    for (int64_t k = 0; k < job.length; ++k) {
      if (lane_step == 1 && job.lanes == kLanes) {
        write(job.to + k * point_step, term(k));
      } else {
        write_some(job.to + k * point_step, lane_step, job.lanes, term(k));
      }
    }
    return is_clean(probe);
  }

  static bool transform(const PanelJob<T>& job, Complex<T>* scratch) {
    auto* points = reinterpret_cast<Point<V>*>(scratch);
    gather(job, points);
    fourier_passes(job, job.radices, points, job.length);
    Bits probe{};
    if (job.real_factors != nullptr) {
      const Point<V> last{untangle_panel(job, points).re * job.scale + T{}, V{}};
      show(probe, last);
      write_some(job.to + job.length, job.to_steps.lane, job.lanes, last);
    }
    return scatter(job, points) && is_clean(probe);
  }

  static bool untangle(int64_t half, Complex<T>* terms, const Complex<T>* factors, bool inverse) {
    Bits probe{};
    int64_t k = 0;
    for (; k + kLanes - 1 <= half / 2; k += kLanes) {
      Complex<T>* const mirror = terms + half - k - (kLanes - 1);
      Point<V> low = read(terms + k);
      Point<V> high = read<true>(mirror);
      untangle_pair(low, high, conjugated(read(factors + k), inverse));
      show(probe, low);
      write(terms + k, low);
      write<true>(mirror, high);
    }
    bool finite = is_clean(probe);
    for (; k <= half / 2; ++k) {
      auto low = load<Point<T>>(terms + k);
      auto high = load<Point<T>>(terms + half - k);
      untangle_pair(low, high, conjugated(load<Point<T>>(factors + k), inverse));
      finite &= low.re * (low.im * T{}) == 0;
      store(terms + k, low);
      store(terms + half - k, high);
    }
    return finite;
  }

  static void mirror(int64_t n, Complex<T>* terms) {
    const int64_t end = (n + 1) / 2;
    if (end <= kLanes) {
      for (int64_t k = 1; k < end; ++k) terms[n - k] = {terms[k].re, T{} - terms[k].im};
      return;
    }
    for (int64_t next = 1; next < end; next += kLanes) {
      const int64_t k = smaller(next, end - kLanes);
      const Point<V> point = read(terms + k);
      write<true>(terms + n - k - (kLanes - 1), {point.re, T{} - point.im});
    }
  }

  static void multiply(int64_t count, const Complex<T>* x, const Complex<T>* factors, bool conjugate,
                       Complex<T>* product) {
    int64_t i = 0;
    for (; i + kLanes <= count; i += kLanes)
      write(product + i, times(read(x + i), conjugated(read(factors + i), conjugate)));
    for (; i < count; ++i)
      store(product + i, times(load<Point<T>>(x + i), conjugated(load<Point<T>>(factors + i), conjugate)));
  }

  static constexpr FourierLoops<T> table() { return {kLanes, transform, untangle, mirror, multiply}; }
};

}  // namespace
}  // namespace qt::cpu
