#include "cpu/map/sampling.h"

#include "cpu/map/copy.h"
#include "cpu/simd/element_kernels.h"
#include "number/math.h"

namespace qt::cpu {
namespace {

// What uniform() makes of the generator's next words, where they lie.
template <class T>
T fraction_at(const T* words) {
  if constexpr (std::is_same_v<T, float>) {
    return Generator::fraction(bit_cast<uint32_t>(*words));
  } else {
    const auto bits = bit_cast<uint64_t>(*words);
    return Generator::fraction(bits << 32 | bits >> 32);
  }
}

// Box and Muller's method, on blocks of sixteen uniform draws, in which each of the first eight has a partner in the
// second. A last block that overlaps the others makes up the rest.
template <class T>
Tensor normal_by_blocks(const Shape& shape, T mean, T deviation, Generator& generator) {
  constexpr int64_t half = 8;
  constexpr int64_t block = 2 * half;
  constexpr int64_t together = 32;
  const auto draw = [&](T* values, int64_t count) {
    constexpr int64_t between_checks = 1 << 20;
    for (int64_t done = 0; done < count; done += between_checks) {
      check_interrupt();
      generator.fill(reinterpret_cast<std::byte*>(values + done),
                     std::min(between_checks, count - done) * sizeof(T) / 4);
    }
  };
  const auto transform = [=](T* values, int64_t blocks) {
    T sides[2][together * half] = {};
    for (int64_t k = 0; k < 2 * blocks; ++k) {
      for (int64_t j = 0; j < half; ++j) sides[k % 2][k / 2 * half + j] = fraction_at(values + k * half + j);
    }
    float_kernels<T>().box_muller(round_up(blocks * half, block), sides[0], sides[1], mean, deviation);
    for (int64_t k = 0; k < 2 * blocks; ++k)
      std::memcpy(values + k * half, &sides[k % 2][k / 2 * half], half * sizeof(T));
  };
  Tensor result = Tensor::uninitialized(shape, dtype_of<T>());
  T* out = result.write<T>();
  const int64_t count = result.numel();
  draw(out, count);
  parallel_each(divide_up(count / block, together), 32, [&](int64_t i) {
    transform(out + i * together * block, std::min(together, count / block - i * together));
  });
  if (count % block != 0) {
    draw(out + count - block, block);
    transform(out + count - block, 1);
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

double poisson_count(double rate, Generator& generator) {
  if (rate == 0) return 0;
  if (rate < 10) {
    // Knuth's method.
    const double limit = std::exp(-rate);
    double count = 0;
    double product = generator.uniform<double>();
    for (; product > limit; ++count) product *= generator.uniform<double>();
    return count;
  }
  // Hormann's transformed rejection (1993), with the constants of his algorithm PTRS.
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  const double inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
  const double sure = 0.9277 - 3.6224 / (b - 2);
  for (;;) {
    const double u = generator.uniform<double>() - 0.5;
    const auto v = generator.uniform<double>();
    const double margin = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= sure) return count;
    if (count < 0 || (margin < 0.013 && v > margin)) continue;
    // The terms of the log density cancel, so large rates need more digits.
    const auto log_density = [](auto k, auto mean) {
      return static_cast<double>(k * math::log(mean) - mean - math::lgamma(k + 1));
    };
    const double bound = rate < 1e7 ? log_density(count, rate) : log_density(Quad(count), Quad(rate));
    if (std::log(v * inverse_alpha / (a / (margin * margin) + b)) <= bound) return count;
  }
}

}  // namespace

Tensor exponential(const Shape& shape, DType dtype, Generator& generator) {
  if (dtype == DType::float128) return drawn(shape, [&](int64_t) { return -math::log1p(-generator.uniform<Quad>()); });
  return converted(drawn(shape, [&](int64_t) { return -std::log1p(-generator.uniform<double>()); }), dtype);
}

Tensor integers(const Shape& shape, int64_t low, uint64_t range, Generator& generator) {
  // From this range on, 32 random bits would favour the small remainders too much.
  constexpr uint64_t wide_range = 1 << 28;
  return drawn(shape, [&](int64_t) {
    const uint64_t bits = range == 0 || range >= wide_range ? generator.next64() : generator.next32();
    return static_cast<int64_t>(static_cast<uint64_t>(low) + (range == 0 ? bits : bits % range));
  });
}

// Fisher and Yates's shuffle.
Tensor permutation(int64_t count, Generator& generator) {
  Tensor result = drawn({count}, [](int64_t i) { return i; });
  auto* order = result.write<int64_t>();
  const bool wide = count >= UINT32_MAX / 20;
  for (int64_t i = 0; i + 1 < count; ++i) {
    if (i % 4096 == 4095) check_interrupt();
    std::swap(order[i], order[i + (wide ? generator.next64() : generator.next32()) % (count - i)]);
  }
  return result;
}

Tensor poisson(const Tensor& rates, Generator& generator) {
  const Tensor means = packed(rates, DType::float64);
  return converted(
      drawn(rates.shape(), [&, mean = means.read<double>()](int64_t i) { return poisson_count(mean[i], generator); }),
      rates.dtype());
}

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

Tensor draws_at_least(const Shape& shape, float bound, Generator& generator) {
  constexpr int64_t block = 256;
  Tensor result = Tensor::uninitialized(shape, DType::boolean);
  std::byte* out = result.write();
  uint32_t words[block] = {};
  uint8_t flags[block];
  for (int64_t first = 0, total = result.numel(); first < total; first += block) {
    if (first % (block * block) == 0) check_interrupt();
    const int64_t count = std::min(block, total - first);
    generator.fill(reinterpret_cast<std::byte*>(words), count);
    for (int64_t i = 0; i < block; ++i) flags[i] = Generator::fraction(words[i]) >= bound ? 1 : 0;
    std::memcpy(out + first, flags, count);
  }
  return result;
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

}  // namespace qt::cpu
