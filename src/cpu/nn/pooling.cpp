#include "cpu/nn/pooling.h"

#include "cpu/map/copy.h"
#include "number/math.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// The shape with the pooled dims at their sizes before pooling, or after.
Shape pooling_shape(Shape shape, const Pooling& pooling, bool before) {
  shape.resize(shape.size() - pooling.size());
  for (const Regions& regions : pooling) shape.push_back(before ? regions.size : length(regions.spans));
  return shape;
}

// Calls visit(plane's offset, region's index, divisor, each), where each(f) calls f on the region's positions.
template <class F>
void for_each_region(const Shape& shape, const Pooling& pooling, const F& visit) {
  const int64_t planes = element_count({shape.begin(), shape.end() - length(pooling)});
  const Regions single{{{0, 1, 1}}, 1, 1};
  const Regions& deep = pooling.size() > 2 ? pooling.end()[-3] : single;
  const Regions& down = pooling.size() > 1 ? pooling.end()[-2] : single;
  const Regions& across = pooling.back();
  constexpr int64_t between_checks = 1 << 18;  // Elements.
  const int64_t area = deep.size * down.size * across.size;
  parallel_each(planes, grain_for(4 * area), [&](int64_t plane) {
    int64_t region = plane * length(deep.spans) * length(down.spans) * length(across.spans);
    int64_t unchecked = 0;
    std::vector<int64_t> lines;  // Where the rows of these regions start.
    for (const Regions::Span& layers : deep.spans) {
      for (const Regions::Span& rows : down.spans) {
        lines.clear();
        for (int64_t z = layers.begin; z < layers.end; z += deep.step) {
          for (int64_t y = rows.begin; y < rows.end; y += down.step) lines.push_back((z * down.size + y) * across.size);
        }
        for (const Regions::Span& columns : across.spans) {
          unchecked += length(lines) * (columns.end - columns.begin);
          if (unchecked >= between_checks) {
            check_interrupt();
            unchecked = 0;
          }
          visit(plane * area, region++, layers.divisor * rows.divisor * columns.divisor, [&](const auto& f) {
            for (const int64_t line : lines) {
              for (int64_t x = columns.begin; x < columns.end; x += across.step) f(line + x);
            }
          });
        }
      }
    }
  });
}

}  // namespace

Tensor region_maxima(const Tensor& input, const Pooling& pooling) {
  const Tensor source = packed(input, compute_dtype(input.dtype()));
  Tensor result = Tensor::uninitialized(pooling_shape(input.shape(), pooling, false), DType::int64);
  auto* positions = result.write<int64_t>();
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* values = source.read<T>();
    for_each_region(input.shape(), pooling, [&](int64_t offset, int64_t region, int64_t, const auto& each) {
      int64_t best = -1;
      T largest{};
      each([&](int64_t position) {
        const T value = values[offset + position];
        const bool wins = value > largest || math::isnan(value) || best < 0;
        best = wins ? position : best;
        largest = wins ? value : largest;
      });
      positions[region] = best;
    });
  });
  return result;
}

Tensor region_means(const Tensor& input, const Pooling& pooling, bool adjoint) {
  const Tensor source = packed(input, compute_dtype(input.dtype()));
  const Tensor result = full(pooling_shape(input.shape(), pooling, adjoint), 0, source.dtype());
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    using Sum = std::conditional_t<std::is_same_v<T, float>, double, T>;
    const T* from = source.read<T>();
    T* to = result.write<T>();
    for_each_region(input.shape(), pooling, [&](int64_t offset, int64_t region, int64_t divisor, const auto& each) {
      if (adjoint) {
        const T share = from[region] / static_cast<T>(divisor);
        return each([&](int64_t position) { to[offset + position] += share; });
      }
      Sum sum{};
      each([&](int64_t position) { sum += from[offset + position]; });
      to[region] = static_cast<T>(sum / static_cast<Sum>(divisor));
    });
  });
  return converted(result, input.dtype());
}

}  // namespace qt::cpu
