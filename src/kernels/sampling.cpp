#include "kernels/sampling.h"

#include "core/math.h"
#include "kernels/copy.h"

namespace qt::kernels {
namespace {

// Box and Muller's method, on blocks of sixteen uniform draws.
template <class T>
Tensor normal_by_blocks(const Shape& shape, T mean, T deviation, Generator& generator) {
  constexpr int64_t half = 8;
  constexpr int64_t block = 2 * half;
  const auto transform = [=](T* values) {
    for (int64_t j = 0; j < half; ++j) {
      const T radius = std::sqrt(-2 * std::log(1 - values[j]));
      const T angle = 2 * static_cast<T>(math::kPi) * values[j + half];
      values[j] = radius * std::cos(angle) * deviation + mean;
      values[j + half] = radius * std::sin(angle) * deviation + mean;
    }
  };
  Tensor result = drawn(shape, [&](int64_t) { return generator.uniform<T>(); });
  T* out = result.write<T>();
  const int64_t count = result.numel();
  parallel_each(count / block, grain_for(400), [&](int64_t i) { transform(out + i * block); });
  if (count % block != 0) {
    for (int64_t i = count - block; i < count; ++i) out[i] = generator.uniform<T>();
    transform(out + count - block);
  }
  return result;
}

// Marsaglia's polar method.
Tensor normal_quads(const Shape& shape, Quad mean, Quad deviation, Generator& generator) {
  Quad spare = 0;
  return drawn(shape, [&](int64_t i) {
    while (i % 2 == 0) {
      const Quad u = 2 * generator.uniform<Quad>() - 1;
      const Quad v = 2 * generator.uniform<Quad>() - 1;
      const Quad square = u * u + v * v;
      if (square >= 1 || square == 0) continue;
      const Quad scale = math::sqrt(-2 * math::log(square) / square) * deviation;
      spare = v * scale + mean;
      return u * scale + mean;
    }
    return spare;
  });
}

}  // namespace

Tensor uniform(const Shape& shape, DType dtype, Quad low, Quad high, Generator& generator) {
  return visit_floating(dtype, [&](auto zero) {
    using T = decltype(zero);
    const T start = convert<T>(low);
    const T end = convert<T>(high);
    const T width = end - start;
    const auto stored = [dtype](T x) -> T {
      if (dtype == DType::float16) return convert<T>(convert<Float16>(x));
      return dtype == DType::bfloat16 ? convert<T>(convert<BFloat16>(x)) : x;
    };
    const T stored_end = stored(end);
    return converted(drawn(shape,
                           [&](int64_t) {
                             const T value = stored(generator.uniform<T>() * width + start);
                             return value == stored_end ? start : value;  // Rounding must not reach the open end.
                           }),
                     dtype);
  });
}

Tensor normal(const Shape& shape, DType dtype, Quad mean, Quad deviation, bool contiguous, Generator& generator) {
  if (dtype == DType::float128) return normal_quads(shape, mean, deviation, generator);
  const auto centre = static_cast<double>(mean);
  const auto spread = static_cast<double>(deviation);
  if (!contiguous || element_count(shape) < 16) {
    return converted(drawn(shape, [&](int64_t) { return generator.normal() * spread + centre; }), dtype);
  }
  if (dtype == DType::float64) return normal_by_blocks(shape, centre, spread, generator);
  return converted(normal_by_blocks(shape, static_cast<float>(mean), static_cast<float>(deviation), generator), dtype);
}

}  // namespace qt::kernels
