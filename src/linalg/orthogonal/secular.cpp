// The eigenvalues are the roots of f(x) = 1 + sum(z_j^2 / (d_j - x)): one between each two poles, and one past the
// last. Each is found as a distance from its nearer pole, so that every d_j - x is accurate to its own size.
#include "linalg/orthogonal/secular.h"

#include "linalg/runs.h"

namespace qt::linalg {
namespace {

// Writes d_j - d_i for that many j from `first` on.
template <class T>
void pole_gaps(const Secular<T>& problem, int64_t first, int64_t count, int64_t i, T* gaps, T* scratch) {
  subtract_runs(count, &problem.poles[first], problem.poles[i], gaps);
  if (!problem.squared) return;
  add_runs(count, &problem.poles[first], problem.poles[i], scratch);
  multiply_runs(count, gaps, scratch, gaps);
}

template <class T>
struct Terms {
  T value{};
  T slope{};
};

Terms<double> sum_terms(const double* squares, const double* gaps, int64_t count, double offset, double* /*scratch*/) {
  Terms<double> sum;
  for (int64_t j = 0; j < count; ++j) {
    const double inverse = 1 / (gaps[j] - offset);
    const double term = squares[j] * inverse;
    sum.value += term;
    sum.slope += term * inverse;
  }
  return sum;
}

// Adds the second half of a run to the first, until one entry is left.
Quad folded(Quad* x, int64_t count) {
  for (; count > 1; count -= count / 2) add_runs(count / 2, x, x + count - count / 2, x);
  return count == 0 ? 0 : x[0];
}

// The scratch has room for twice the count.
Terms<Quad> sum_terms(const Quad* squares, const Quad* gaps, int64_t count, Quad offset, Quad* scratch) {
  Quad* inverses = scratch;
  Quad* terms = scratch + count;
  subtract_runs(count, gaps, offset, inverses);
  divide_runs(count, Quad(1), inverses, inverses);
  multiply_runs(count, squares, inverses, terms);
  multiply_runs(count, terms, inverses, inverses);
  return {folded(terms, count), folded(inverses, count)};
}

// The root in (0, 1) of constant - near / t + far / (1 - t).
template <class T>
T model_root(T constant, T near, T far) {
  const T middle = constant + near + far;
  const T shifted = constant - near + far;
  const T root = math::sqrt(shifted * shifted + 4 * near * far);
  return middle > 0 ? 2 * near / (middle + root) : (middle - root) / (2 * constant);
}

// Li's "middle way" (1994): the terms on each side are modelled by one pole with their value and slope. The root stays
// bracketed, and late steps bisect, so the last step allowed always has it to full precision. Leaves d_j - x in gaps.
template <class T>
T find_root(const Secular<T>& problem, const T* squares, int64_t i, T* gaps, T* scratch) {
  constexpr int model_steps = std::numeric_limits<T>::digits;
  constexpr int most_steps = 3 * model_steps;
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  static const T settled_step = math::sqrt(epsilon) / 4;  // The error after a step is about its square.
  const auto count = static_cast<int64_t>(problem.poles.size());
  const bool last = i + 1 == count;

  // x = d_origin + t * span, where span reaches the other pole. The last root is at most z'z past its pole.
  int64_t origin = i;
  pole_gaps(problem, 0, count, origin, gaps, scratch);
  T span = last ? T{} : gaps[i + 1];
  for (int64_t j = 0; last && j < count; ++j) span += 2 * squares[j];
  T low = 0;
  T high = 0.5;
  T t = high;
  for (int step = 0; step < most_steps; ++step) {
    const Terms<T> below = sum_terms(squares, gaps, i + 1, t * span, scratch);
    const Terms<T> above = sum_terms(squares + i + 1, gaps + i + 1, count - i - 1, t * span, scratch);
    const T f = 1 + below.value + above.value;
    if (math::abs(f) <= epsilon * (1 - below.value + above.value)) break;
    if (step == 0 && f < 0 && !last) {
      origin = i + 1;
      span = -span;
      pole_gaps(problem, 0, count, origin, gaps, scratch);
    }
    ((f < 0) == (span > 0) ? low : high) = t;

    // The first model takes the two poles' own weights, which suits a root that hugs one of them.
    T near = step == 0 ? squares[i] : below.slope;
    T far = step == 0 && !last ? squares[i + 1] : above.slope;
    if (origin != i) std::swap(near, far);
    if (step > 0) {
      near *= (t * span) * (t * span);
      far *= ((1 - t) * span) * ((1 - t) * span);
    }
    const T next = model_root(f * span + near / t - far / (1 - t), near, far);
    if (step > 0 && math::abs(next - t) <= settled_step * t) {
      t = next;
      break;
    }
    t = step < model_steps && next > low && next < high ? next : low > 0 ? math::sqrt(low * high) : high * epsilon;
  }
  const T offset = t * span;
  subtract_runs(count, gaps, offset, gaps);
  const T pole = problem.poles[origin];
  return problem.squared ? math::sqrt(pole * pole + offset) : pole + offset;
}

}  // namespace

template <class T>
std::vector<T> solve_secular(const Secular<T>& problem, Matrix<T> vectors) {
  const int64_t count = vectors.rows;
  const int64_t cost = count * (std::is_same_v<T, Quad> ? 50 : 2);
  std::vector<T> squares(count);
  for (int64_t j = 0; j < count; ++j) squares[j] = math::abs(problem.weights[j]);
  std::vector<T> roots(count);
  parallel_for(count, grain_for(5 * cost), [&](int64_t begin, int64_t end) {
    const Buffer<T> scratch(2 * count);
    for (int64_t i = begin; i < end; ++i)
      roots[i] = find_root(problem, squares.data(), i, &vectors(i, 0), scratch.data());
  });

  // The z for which these roots are exact. Its eigenvectors are orthogonal however close the roots are (Gu and
  // Eisenstat, 1994).
  std::vector<T> z(count, 1);
  constexpr int64_t band = 32;
  parallel_for(count, std::max(band, grain_for(cost)), [&](int64_t begin, int64_t end) {
    const int64_t width = end - begin;
    const Buffer<T> ratios(2 * width);
    for (int64_t i = 0; i < count; ++i) {
      pole_gaps(problem, begin, width, i, ratios.data(), &ratios[width]);
      if (i >= begin && i < end) ratios[i - begin] = 1;
      divide_runs(width, &vectors(i, begin), ratios.data(), ratios.data());
      multiply_runs(width, &z[begin], ratios.data(), &z[begin]);
    }
    for (int64_t j = begin; j < end; ++j) z[j] = math::copysign(math::sqrt(math::abs(z[j])), problem.weights[j]);
  });
  parallel_each(count, grain_for(cost / 2),
                [&](int64_t i) { divide_runs(count, z.data(), &vectors(i, 0), &vectors(i, 0)); });
  return roots;
}

template std::vector<double> solve_secular<double>(const Secular<double>&, Matrix<double>);
template std::vector<Quad> solve_secular<Quad>(const Secular<Quad>&, Matrix<Quad>);

}  // namespace qt::linalg
