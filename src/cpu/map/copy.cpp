#include "cpu/map/copy.h"

#include <algorithm>
#include <cstring>

#include "cpu/map/iterator.h"
#include "cpu/map/search.h"
#include "cpu/map/transpose.h"
#include "cpu/simd/element_kernels.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

template <class To, class From>
void cast_elements(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step, int64_t count) {
  if constexpr (std::is_same_v<To, From>) {
    if (to_step == sizeof(To) && from_step == sizeof(To)) {
      std::memcpy(to, from, count * sizeof(To));
      return;
    }
  }
  if constexpr ((is_half_v<To> && std::is_same_v<From, float>) || (is_half_v<From> && std::is_same_v<To, float>)) {
    if (to_step == sizeof(To) && from_step == sizeof(From)) {
      const HalfKernels& loops = std::is_same_v<To, Float16> || std::is_same_v<From, Float16>
                                     ? element_kernels().float16
                                     : element_kernels().bfloat16;
      if (is_half_v<To>)
        return loops.narrow(count, reinterpret_cast<const float*>(from), reinterpret_cast<uint16_t*>(to));
      return loops.widen(count, reinterpret_cast<const uint16_t*>(from), reinterpret_cast<float*>(to));
    }
  }
  // Blocks of a fixed size are what compilers need to vectorise at -O2. Broadcast numbers and masks are cast most
  // often.
  constexpr int width = 16;
  int64_t i = 0;
  if (from_step == 0) {
    const To value = convert<To>(*reinterpret_cast<const From*>(from));
    if constexpr (std::is_floating_point_v<To>) {
      for (; to_step == sizeof(To) && i + width <= count; i += width)
        std::fill_n(reinterpret_cast<To*>(to) + i, width, value);
    }
    for (; i < count; ++i) *reinterpret_cast<To*>(to + i * to_step) = value;
    return;
  }
  if constexpr (std::is_floating_point_v<To> && std::is_same_v<From, bool>) {
    for (; to_step == sizeof(To) && from_step == 1 && i + width <= count; i += width) {
      uint8_t flags[width];
      std::memcpy(flags, from + i, width);
      for (int j = 0; j < width; ++j) reinterpret_cast<To*>(to)[i + j] = flags[j];
    }
  }
  for (; i < count; ++i) {
    *reinterpret_cast<To*>(to + i * to_step) = convert<To>(*reinterpret_cast<const From*>(from + i * from_step));
  }
}

// A matrix stored by columns into one stored by rows.
template <class T>
void copy_transposed(const Tensor& target, const Tensor& source) {
  constexpr int64_t band = 256;
  constexpr int64_t tile = 64 / sizeof(T);
  const int64_t rows = target.size(0);
  const int64_t columns = target.size(1);
  const int64_t tiles = divide_up(columns, 4 * tile);
  parallel_each(divide_up(rows, band) * tiles, 4, [&, to = target.write<T>(), from = source.read<T>()](int64_t part) {
    const int64_t i = part / tiles * band;
    const int64_t j = part % tiles * 4 * tile;
    transpose(to + i * target.stride(0) + j, target.stride(0), from + j * source.stride(1) + i, source.stride(1),
              std::min(4 * tile, columns - j), std::min(band, rows - i));
  });
}

void copy_distinct(const Tensor& target, const Tensor& source) {
  if (is_complex(source.dtype()) && !is_complex(target.dtype()) && target.dtype() != DType::boolean) {
    warn("imaginary", text("the cast from ", source.dtype(), " to ", target.dtype(),
                           " drops the imaginary parts. Use Re() to take the real parts without this warning."));
    return copy_distinct(target, part_of(source, 0));
  }
  if (is_floating(source.dtype()) && category(target.dtype()) == Category::integer &&
      any_outside(source, target.dtype())) {
    const IntegerRange range = integer_range(target.dtype());
    warn("range", text(target.dtype(), " runs from ", range.lowest, " to ", range.highest,
                       ". Values outside that range, and NaN, become meaningless numbers."));
  }
  if (target.rank() == 2 && source.shape() == target.shape() && source.dtype() == target.dtype() &&
      target.stride(1) == 1 && source.stride(0) == 1 && std::min(target.size(0), target.size(1)) >= 16) {
    if (target.dtype() == DType::float32) return copy_transposed<float>(target, source);
    if (target.dtype() == DType::float64) return copy_transposed<double>(target, source);
  }
  const CastLoop cast = cast_loop(target.dtype(), source.dtype());
  for_each_run(target, {source}, 1,
               [&](const Run& run) { cast(run.data[0], run.steps[0], run.data[1], run.steps[1], run.count); });
}

}  // namespace

CastLoop cast_loop(DType to, DType from) {
  return visit_stored(to, [&](auto to_zero) {
    return visit_stored(from, [&](auto from_zero) -> CastLoop {
      using To = decltype(to_zero);
      using From = decltype(from_zero);
      if constexpr (kIsComplex<From> && !kIsComplex<To> && !std::is_same_v<To, bool>) {
        fail_not_floating(from);
      } else {
        return cast_elements<To, From>;
      }
    });
  });
}

void copy(const Tensor& target, const Tensor& source) {
  copy_distinct(target, source.shares_storage(target) ? copied(source, source.dtype()) : source);
}

void fill(const Tensor& target, const Scalar& value) { copy(target, Tensor::scalar(value, target.dtype())); }

Tensor full(Shape shape, const Scalar& value, DType dtype) {
  Tensor result = Tensor::uninitialized(std::move(shape), dtype);
  fill(result, value);
  return result;
}

Tensor copied(const Tensor& source, DType dtype) {
  Tensor result = Tensor::uninitialized(source.shape(), dtype);
  copy_distinct(result, source);
  return result;
}

Tensor packed(const Tensor& source, DType dtype) {
  return source.is_contiguous() ? converted(source, dtype) : copied(source, dtype);
}

Tensor converted(const Tensor& source, DType dtype) { return source.dtype() == dtype ? source : copied(source, dtype); }

Tensor part_of(const Tensor& source, int64_t which) {
  const Tensor parts = source.as_parts();
  return parts.with_layout(parts.layout().selected(source.rank(), which));
}

Tensor triangle(const Tensor& source, bool lower, int64_t offset) {
  Tensor result = copied(source, source.dtype());
  if (result.numel() == 0) return result;
  const int64_t rows = source.size(-2);
  const int64_t columns = source.size(-1);
  const int64_t width = element_size(source.dtype());
  const int64_t shift = std::clamp(offset, -rows, columns) + (lower ? 1 : 0);
  std::byte* data = result.write();
  parallel_each(result.numel() / columns, grain_for(4 + columns / 4), [&](int64_t row) {
    const int64_t edge = std::clamp<int64_t>(row % rows + shift, 0, columns);
    std::memset(data + (row * columns + (lower ? edge : 0)) * width, 0, (lower ? columns - edge : edge) * width);
  });
  return result;
}

}  // namespace qt::cpu
