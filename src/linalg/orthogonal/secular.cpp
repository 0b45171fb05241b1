// The eigenvalues are the roots of f(x) = 1 + sum(z_j^2 / (d_j - x)): one between each two poles, and one past the
// last. Each is found as a distance from its nearer pole, so that every d_j - x is accurate to its own size.
#include "linalg/orthogonal/secular.h"

namespace qt::linalg {
namespace {

// d_j - d_i.
template <class T>
T pole_gap(const Secular<T>& problem, int64_t j, int64_t i) {
  const T gap = problem.poles[j] - problem.poles[i];
  return problem.squared ? gap * (problem.poles[j] + problem.poles[i]) : gap;
}

template <class T>
struct Terms {
  T value{};
  T slope{};
};

template <class T>
Terms<T> sum_terms(const T* weights, const T* gaps, int64_t count, T offset) {
  Terms<T> sum;
  for (int64_t j = 0; j < count; ++j) {
    const T inverse = 1 / (gaps[j] - offset);
    const T term = math::abs(weights[j]) * inverse;
    sum.value += term;
    sum.slope += term * inverse;
  }
  return sum;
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
T find_root(const Secular<T>& problem, int64_t i, T* gaps) {
  constexpr int model_steps = std::numeric_limits<T>::digits;
  constexpr int most_steps = 3 * model_steps;
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  static const T settled_step = math::sqrt(epsilon) / 4;  // The error after a step is about its square.
  const auto count = static_cast<int64_t>(problem.poles.size());
  const T* weights = problem.weights.data();
  const bool last = i + 1 == count;

  // x = d_origin + t * span, where span reaches the other pole. The last root is at most z'z past its pole.
  int64_t origin = i;
  T span = last ? T{} : pole_gap(problem, i + 1, i);
  for (int64_t j = 0; last && j < count; ++j) span += 2 * math::abs(weights[j]);
  for (int64_t j = 0; j < count; ++j) gaps[j] = pole_gap(problem, j, origin);
  T low = 0;
  T high = 0.5;
  T t = high;
  for (int step = 0; step < most_steps; ++step) {
    const Terms<T> below = sum_terms(weights, gaps, i + 1, t * span);
    const Terms<T> above = sum_terms(weights + i + 1, gaps + i + 1, count - i - 1, t * span);
    const T f = 1 + below.value + above.value;
    if (math::abs(f) <= epsilon * (1 - below.value + above.value)) break;
    if (step == 0 && f < 0 && !last) {
      origin = i + 1;
      span = -span;
      for (int64_t j = 0; j < count; ++j) gaps[j] = pole_gap(problem, j, origin);
    }
    ((f < 0) == (span > 0) ? low : high) = t;

    // The first model takes the two poles' own weights, which suits a root that hugs one of them.
    T near = step == 0 ? math::abs(weights[i]) : below.slope;
    T far = step == 0 && !last ? math::abs(weights[i + 1]) : above.slope;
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
  for (int64_t j = 0; j < count; ++j) gaps[j] -= offset;
  const T pole = problem.poles[origin];
  return problem.squared ? math::sqrt(pole * pole + offset) : pole + offset;
}

}  // namespace

template <class T>
std::vector<T> solve_secular(const Secular<T>& problem, Matrix<T> vectors) {
  const int64_t count = vectors.rows;
  const int64_t cost = count * (std::is_same_v<T, Quad> ? 150 : 2);
  std::vector<T> roots(count);
  parallel_each(count, grain_for(5 * cost), [&](int64_t i) { roots[i] = find_root(problem, i, &vectors(i, 0)); });

  // The z for which these roots are exact. Its eigenvectors are orthogonal however close the roots are (Gu and
  // Eisenstat, 1994).
  std::vector<T> z(count, 1);
  parallel_for(count, std::max<int64_t>(16, grain_for(cost)), [&](int64_t begin, int64_t end) {
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t j = begin; j < end; ++j) z[j] *= i == j ? vectors(i, j) : vectors(i, j) / pole_gap(problem, j, i);
    }
    for (int64_t j = begin; j < end; ++j) z[j] = math::copysign(math::sqrt(math::abs(z[j])), problem.weights[j]);
  });
  parallel_each(count, grain_for(cost / 2), [&](int64_t i) {
    for (int64_t j = 0; j < count; ++j) vectors(i, j) = z[j] / vectors(i, j);
  });
  return roots;
}

template std::vector<double> solve_secular<double>(const Secular<double>&, Matrix<double>);
template std::vector<Quad> solve_secular<Quad>(const Secular<Quad>&, Matrix<Quad>);

}  // namespace qt::linalg
