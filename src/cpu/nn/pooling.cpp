#include "cpu/nn/pooling.h"

#include "cpu/map/copy.h"
#include "number/math.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

Shape with_plane(Shape shape, int64_t height, int64_t width) {
  shape.resize(shape.size() - 2);
  return concatenated(std::move(shape), {height, width});
}

// Calls visit(plane's offset, region's index, divisor, each), where each(f) calls f on the region's positions.
template <class F>
void for_each_region(int64_t planes, const Pooling& pooling, const F& visit) {
  const Regions& down = pooling[0];
  const Regions& across = pooling[1];
  constexpr int64_t between_checks = 1 << 18;  // Elements.
  const int64_t area = down.size * across.size;
  parallel_each(planes, grain_for(4 * area), [&](int64_t plane) {
    int64_t region = plane * length(down.spans) * length(across.spans);
    int64_t unchecked = 0;
    for (const Regions::Span& rows : down.spans) {
      for (const Regions::Span& columns : across.spans) {
        unchecked += (rows.end - rows.begin) * (columns.end - columns.begin);
        if (unchecked >= between_checks) {
          check_interrupt();
          unchecked = 0;
        }
        visit(plane * area, region++, rows.divisor * columns.divisor, [&](const auto& f) {
          for (int64_t y = rows.begin; y < rows.end; y += down.step) {
            for (int64_t x = columns.begin; x < columns.end; x += across.step) f(y * across.size + x);
          }
        });
      }
    }
  });
}

int64_t plane_count(const Tensor& input) { return element_count(with_plane(input.shape(), 1, 1)); }

}  // namespace

Tensor region_maxima(const Tensor& input, const Pooling& pooling) {
  const Tensor source = packed(input, compute_dtype(input.dtype()));
  Tensor result = Tensor::uninitialized(with_plane(input.shape(), length(pooling[0].spans), length(pooling[1].spans)),
                                        DType::int64);
  auto* positions = result.write<int64_t>();
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* values = source.read<T>();
    for_each_region(plane_count(input), pooling, [&](int64_t offset, int64_t region, int64_t, const auto& each) {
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
  const auto size = [&](int dim) { return adjoint ? pooling[dim].size : length(pooling[dim].spans); };
  const Tensor result = full(with_plane(input.shape(), size(0), size(1)), 0, source.dtype());
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    using Sum = std::conditional_t<std::is_same_v<T, float>, double, T>;
    const T* from = source.read<T>();
    T* to = result.write<T>();
    for_each_region(plane_count(input), pooling,
                    [&](int64_t offset, int64_t region, int64_t divisor, const auto& each) {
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
