// Vectors as wide as the registers of `Level`. This header and those that build on it are the source of every SIMD
// loop. Each of plain.cpp, avx2.cpp and avx512.cpp defines Level, and then includes them, through table.h, inside that
// level's target region. All other headers must be included before the region starts.
#pragma once

namespace qt::cpu {
namespace {

template <class T>
using Vector = typename VectorType<T, Level::kBytes>::Type;
template <class T>
constexpr int64_t kWidth = Level::kBytes / sizeof(T);
using Doubles = Vector<double>;
using Words = Vector<int64_t>;
using Floats = VectorType<float, Level::kBytes / 2>::Type;  // As many as Doubles has.

inline constexpr int kDoubleFractionBits = std::numeric_limits<double>::digits - 1;
inline constexpr int kDoubleBias = std::numeric_limits<double>::max_exponent - 1;

template <class V>
[[gnu::always_inline]] inline V load(const void* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
[[gnu::always_inline]] inline void store(void* to, V vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class To, class From>
[[gnu::always_inline]] inline To bits_as(From vector) {
  return load<To>(&vector);
}

// Subtracting zero changes no value, not even -0, so it compiles to the broadcast alone.
template <class T>
[[gnu::always_inline]] inline Vector<T> splat(T value) {
  return value - Vector<T>{};
}

// A NaN in b is kept.
template <class V>
[[gnu::always_inline]] inline V larger(V a, V b) {
  return a > b ? a : b;
}

template <class V>
[[gnu::always_inline]] inline V smaller(V a, V b) {
  return a < b ? a : b;
}

// Calls f(vector, first, count) on each vector of x, the last one padded. Every element thus gets the same arithmetic,
// wherever the threads cut the run.
template <class V, class T, class F>
[[gnu::always_inline]] inline void for_each_vector(int64_t count, const T* x, T padding, const F& f) {
  constexpr int64_t width = sizeof(V) / sizeof(T);
  int64_t i = 0;
  for (; i + width <= count; i += width) f(load<V>(x + i), i, width);
  if (i == count) return;
  V last = padding - V{};
  std::memcpy(&last, x + i, (count - i) * sizeof(T));
  f(last, i, count - i);
}

template <class T, class V>
[[gnu::always_inline]] inline void store_first(T* to, V vector, int64_t count) {
  std::memcpy(to, &vector, count * sizeof(T));
}

}  // namespace
}  // namespace qt::cpu
