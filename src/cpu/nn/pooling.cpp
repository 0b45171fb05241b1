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

// Calls visit(plane's offset, window's index, divisor, each), where each(f) calls f on the window's positions.
template <class F>
void for_each_window(int64_t planes, const Pooling& pooling, const F& visit) {
  const Windows& down = pooling[0];
  const Windows& across = pooling[1];
  constexpr int64_t between_checks = 1 << 18;  // Elements.
  const int64_t area = down.size * across.size;
  parallel_each(planes, grain_for(4 * area), [&](int64_t plane) {
    int64_t window = plane * length(down.spans) * length(across.spans);
    int64_t unchecked = 0;
    for (const Windows::Span& rows : down.spans) {
      for (const Windows::Span& columns : across.spans) {
        unchecked += (rows.end - rows.begin) * (columns.end - columns.begin);
        if (unchecked >= between_checks) {
          check_interrupt();
          unchecked = 0;
        }
        visit(plane * area, window++, rows.divisor * columns.divisor, [&](const auto& f) {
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

Tensor window_maxima(const Tensor& input, const Pooling& pooling) {
  const Tensor source = packed(input, compute_dtype(input.dtype()));
  Tensor result = Tensor::uninitialized(with_plane(input.shape(), length(pooling[0].spans), length(pooling[1].spans)),
                                        DType::int64);
  auto* positions = result.write<int64_t>();
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* values = source.read<T>();
    for_each_window(plane_count(input), pooling, [&](int64_t offset, int64_t window, int64_t, const auto& each) {
      int64_t best = -1;
      T largest{};
      each([&](int64_t position) {
        const T value = values[offset + position];
        const bool wins = value > largest || math::isnan(value) || best < 0;
        best = wins ? position : best;
        largest = wins ? value : largest;
      });
      positions[window] = best;
    });
  });
  return result;
}

Tensor window_means(const Tensor& input, const Pooling& pooling, bool adjoint) {
  const Tensor source = packed(input, compute_dtype(input.dtype()));
  const auto size = [&](int dim) { return adjoint ? pooling[dim].size : length(pooling[dim].spans); };
  const Tensor result = full(with_plane(input.shape(), size(0), size(1)), 0, source.dtype());
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    using Sum = std::conditional_t<std::is_same_v<T, float>, double, T>;
    const T* from = source.read<T>();
    T* to = result.write<T>();
    for_each_window(plane_count(input), pooling,
                    [&](int64_t offset, int64_t window, int64_t divisor, const auto& each) {
                      if (adjoint) {
                        const T share = from[window] / static_cast<T>(divisor);
                        return each([&](int64_t position) { to[offset + position] += share; });
                      }
                      Sum sum{};
                      each([&](int64_t position) { sum += from[offset + position]; });
                      to[window] = static_cast<T>(sum / static_cast<Sum>(divisor));
                    });
  });
  return converted(result, input.dtype());
}

}  // namespace qt::cpu
