// Checks the arguments, computes in Wide whatever T is, and rounds.
#include "special/probability.h"

#include "special/normal.h"
#include "special/student.h"

namespace qt::special {
namespace {

template <class T>
constexpr int kBitsFor = std::min(std::numeric_limits<T>::digits + 16, Beta::kAllBits);
template <class T>
constexpr T kInvalid = std::numeric_limits<T>::quiet_NaN();

bool is_shape(Quad a) { return a > 0 && a.is_finite(); }

template <class T>
T narrowed(Wide x) {
  return convert<T>(x.rounded());
}

// Of a distribution on (0, end), where `inside` gives the tail.
template <class T, class F>
T bounded_cdf(T x, Quad end, Tail tail, const F& inside) {
  if (math::isnan(x)) return x;
  return narrowed<T>((x > 0 && x < end ? inside(Wide(Quad(x))) : Probability::none(x > 0)).in(tail));
}

}  // namespace

template <class T>
T normal_cdf(T x, Tail tail) {
  if (math::isnan(x)) return x;
  return narrowed<T>((math::isinf(x) ? Probability::none(x > 0) : normal_tail(widened(x))).in(tail));
}

template <class T>
T normal_quantile(T p, Tail tail) {
  return is_probability(p, tail) ? narrowed<T>(normal_point(Probability::given(p, tail))) : kInvalid<T>;
}

template <class T>
T erfcx(T x) {
  if (math::isnan(x)) return x;
  const Wide size = widened(math::abs(x));
  const Wide scaled = math::erfcx(size);
  return narrowed<T>(x < 0 ? Factored{2, size * size}.value() - scaled : scaled);
}

template <class T>
T gamma_cdf(T a, T x, Tail tail) {
  if (!is_shape(a)) return kInvalid<T>;
  const Beta gamma = Beta::gamma(widened(a), kBitsFor<T>);
  return bounded_cdf(x, Quad::infinity(), tail, [&](Wide at) { return gamma.tail(gamma.at_odds(at, widened(a))); });
}

template <class T>
T gamma_quantile(T a, T p, Tail tail) {
  if (!is_shape(a) || !is_probability(p, tail)) return kInvalid<T>;
  return narrowed<T>(widened(a) * Beta::gamma(widened(a), kBitsFor<T>).odds_of(Probability::given(p, tail)));
}

template <class T>
T beta_cdf(T a, T b, T x, Tail tail) {
  if (!is_shape(a) || !is_shape(b)) return kInvalid<T>;
  const Beta beta(widened(a), widened(b), kBitsFor<T>);
  return bounded_cdf(x, 1, tail, [&](Wide at) { return beta.tail(beta.at(at)); });
}

template <class T>
T beta_quantile(T a, T b, T p, Tail tail) {
  if (!is_shape(a) || !is_shape(b) || !is_probability(p, tail)) return kInvalid<T>;
  const Beta beta(widened(a), widened(b), kBitsFor<T>);
  return narrowed<T>(beta.at_odds(beta.odds_of(Probability::given(p, tail))).x);
}

template <class T>
T student_cdf(T df, T x, Tail tail) {
  if (!is_shape(df)) return kInvalid<T>;
  if (!math::isfinite(x)) return normal_cdf(x, tail);
  return narrowed<T>(student_tail(student_square(widened(df), kBitsFor<T>), widened(x)).in(tail));
}

template <class T>
T student_quantile(T df, T p, Tail tail) {
  if (!is_shape(df) || !is_probability(p, tail)) return kInvalid<T>;
  return narrowed<T>(student_point(student_square(widened(df), kBitsFor<T>), Probability::given(p, tail)));
}

template <class T>
T log_beta(T a, T b) {
  if (!(a >= 0 && b >= 0)) return kInvalid<T>;
  if (a == 0 || b == 0) return std::numeric_limits<T>::infinity();
  if (math::isinf(a) || math::isinf(b)) return -std::numeric_limits<T>::infinity();
  return narrowed<T>(Beta(widened(a), widened(b)).complete().logarithm());
}

template <class T>
T log_choose(T n, T k) {
  if (math::isnan(n) || !math::isfinite(k) || k != math::trunc(k)) return kInvalid<T>;
  if (math::isinf(n) && k > 0) return math::abs(n);
  return narrowed<T>(binomial_coefficient(math::isinf(n) ? 0 : n, k).logarithm());
}

#define QT_INSTANTIATE(T)                  \
  template T normal_cdf(T, Tail);          \
  template T normal_quantile(T, Tail);     \
  template T erfcx(T);                     \
  template T gamma_cdf(T, T, Tail);        \
  template T gamma_quantile(T, T, Tail);   \
  template T beta_cdf(T, T, T, Tail);      \
  template T beta_quantile(T, T, T, Tail); \
  template T student_cdf(T, T, Tail);      \
  template T student_quantile(T, T, Tail); \
  template T log_beta(T, T);               \
  template T log_choose(T, T);
QT_INSTANTIATE(double)
QT_INSTANTIATE(Quad)
#undef QT_INSTANTIATE

}  // namespace qt::special
