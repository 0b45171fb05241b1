#include "cpu/fourier/fourier.h"

#include <atomic>

#include "cpu/fourier/plan.h"
#include "cpu/fourier/roots.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// The real numbers in one sequence.
int64_t source_parts(const Fourier& job) { return !job.real ? 2 * job.n : job.inverse ? job.n / 2 * 2 + 2 : job.n; }
int64_t target_parts(const Fourier& job) { return source_parts({job.real && !job.whole, !job.inverse, job.n, 0}); }

Wide scale_of(const Fourier& job) {
  const Wide n{Quad(job.n)};
  const Wide divisor = job.divisions == 0 ? 1 : job.divisions == 1 ? square_root(n) : n;
  return (job.real && job.inverse && job.n % 2 == 0 ? 2 : 1) / divisor;
}

template <class T>
bool transform_rows(const FourierPlan<T>& plan, const Fourier& job, int64_t count, const T* from, T* to, T scale) {
  const auto* complex_from = reinterpret_cast<const Complex<T>*>(from);
  auto* complex_to = reinterpret_cast<Complex<T>*>(to);
  if (!job.real) return plan.rows(count, complex_from, complex_to, job.n, job.inverse, scale);
  if (job.inverse) return plan.to_real(count, complex_from, to, scale);
  return plan.from_real(count, from, complex_to, job.whole, scale);
}

// Transforms one sequence in fixed point, and rounds each part of the result once.
void transform_quads(const FourierPlan<LongFixed>& plan, const Fourier& job, Wide scale, const Quad* from, Quad* to) {
  const int64_t given = source_parts(job);
  const int64_t made = target_parts(job);
  // The imaginary parts that the transform of a real sequence cannot have are ignored.
  const auto part = [&](int64_t i) { return job.real && job.inverse && (i == 1 || i == job.n + 1) ? Quad{} : from[i]; };
  Uint128 largest_bits = 0;
  for (int64_t i = 0; i < given; ++i) largest_bits = std::max(largest_bits, part(i).magnitude_bits());
  const Quad largest = Quad::from_bits(largest_bits);
  if (largest.is_zero() || !largest.is_finite()) {
    std::fill_n(to, made, largest.is_inf() ? Quad::nan() : largest);
    return;
  }
  // No partial sum can reach 2. The rounding errors of all the products add up to far less than 2^12 n units.
  const int exponent = math::ilogb(largest) + bits_for(job.n) + 2;
  const int noisy_bits = bits_for(job.n) + 12;
  const Buffer<LongFixed> source(given);
  const Buffer<LongFixed> target(made);
  parallel_each(given, grain_for(5), [&](int64_t i) { source[i] = LongFixed(Wide(part(i)).scaled(-exponent)); });
  transform_rows(plan, job, 1, source.data(), target.data(), {});
  scale = scale.scaled(exponent);
  parallel_each(made, grain_for(10), [&](int64_t i) { to[i] = (target[i].cleaned(noisy_bits) * scale).rounded(); });
}

// A sequence with a result that is not finite may only have overflowed on the way, so it is done again as quads.
template <class T>
void mend(const Fourier& job, int64_t count, int64_t columns, const T* from, T* to) {
  const int64_t given = source_parts(job);
  const int64_t made = target_parts(job);
  std::shared_ptr<const FourierPlan<LongFixed>> plan;
  for (int64_t sequence = 0; sequence < count * columns; ++sequence) {
    check_interrupt();
    const auto place = [&](int64_t i, int64_t parts) {
      return sequence / columns * columns * parts + (i / 2 * columns + sequence % columns) * 2 + i % 2;
    };
    const auto first_not_finite = [&](const T* values, int64_t parts) -> const T* {
      for (int64_t i = 0; i < parts; ++i)
        if (!math::isfinite(values[place(i, parts)])) return values + place(i, parts);
      return nullptr;
    };
    if (first_not_finite(to, made) == nullptr) continue;
    if (const T* cause = first_not_finite(from, given)) {
      const T missing = math::isnan(*cause) ? *cause : std::numeric_limits<T>::quiet_NaN();
      for (int64_t i = 0; i < made; ++i) to[place(i, made)] = missing;
      continue;
    }
    if (!plan) plan = FourierPlan<LongFixed>::of(job.n, job.real);
    const Buffer<Quad> source(given);
    const Buffer<Quad> target(made);
    for (int64_t i = 0; i < given; ++i) source[i] = from[place(i, given)];
    transform_quads(*plan, job, scale_of(job), source.data(), target.data());
    for (int64_t i = 0; i < made; ++i) to[place(i, made)] = static_cast<T>(target[i]);
  }
}

}  // namespace

template <class T>
bool takes_columns(const Fourier& job, int64_t columns) {
  constexpr int64_t fewest = 8;  // Fewer would leave most lanes empty.
  return columns == 1 || (!std::is_same_v<T, Quad> && !job.real && columns >= fewest && fits_one_panel(job.n));
}

template <class T>
void fourier(const Fourier& job, int64_t count, int64_t columns, const T* from, T* to) {
  const int64_t given = source_parts(job);
  const int64_t made = target_parts(job);
  const Wide exact_scale = scale_of(job);
  if constexpr (std::is_same_v<T, Quad>) {
    const auto plan = FourierPlan<LongFixed>::of(job.n, job.real);
    plan->in_groups(count, [&](int64_t first, int64_t size) {
      for (int64_t i = first; i < first + size; ++i)
        transform_quads(*plan, job, exact_scale, from + i * given, to + i * made);
    });
  } else {
    const auto plan = FourierPlan<T>::of(job.n, job.real);
    const auto scale = static_cast<T>(exact_scale.rounded());
    std::atomic<bool> finite{true};
    if (columns > 1) {
      finite = plan->columns(count, columns, reinterpret_cast<const Complex<T>*>(from),
                             reinterpret_cast<Complex<T>*>(to), job.inverse, scale);
    } else {
      plan->in_groups(count, [&](int64_t first, int64_t size) {
        if (!transform_rows(*plan, job, size, from + first * given, to + first * made, scale)) finite = false;
      });
    }
    if (!finite) mend(job, count, columns, from, to);
  }
}

template bool takes_columns<float>(const Fourier&, int64_t);
template bool takes_columns<double>(const Fourier&, int64_t);
template bool takes_columns<Quad>(const Fourier&, int64_t);
template void fourier(const Fourier&, int64_t, int64_t, const float*, float*);
template void fourier(const Fourier&, int64_t, int64_t, const double*, double*);
template void fourier(const Fourier&, int64_t, int64_t, const Quad*, Quad*);

}  // namespace qt::cpu
