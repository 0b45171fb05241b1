#include "cpu/map/search.h"

#include <atomic>

#include "cpu/map/copy.h"
#include "cpu/map/iterator.h"
#include "number/math.h"

namespace qt::cpu {

bool search_runs(const Tensor& input, DType consumes, FunctionRef<bool(const void*, int64_t)> found) {
  constexpr int64_t chunk = 256;
  if (input.dtype() == consumes && input.numel() <= chunk && input.is_contiguous())
    return input.numel() > 0 && found(input.read(), input.numel());
  // The walk follows its target's strides, and a repeated element needs only one look. Nothing is written.
  Layout walked = input.layout();
  for (int64_t d = 0; d < walked.rank(); ++d) {
    if (walked.strides[d] == 0) walked.shape[d] = std::min<int64_t>(walked.shape[d], 1);
  }
  const Tensor target(std::make_shared<Storage>(const_cast<std::byte*>(input.storage().read())), walked, input.dtype());
  const CastLoop cast = cast_loop(consumes, input.dtype());
  const int64_t width = element_size(consumes);
  std::atomic<bool> any = false;
  for_each_run(target, {}, 1, [&](const Run& run) {
    alignas(64) std::byte buffer[chunk * sizeof(Quad)];
    const bool direct = input.dtype() == consumes && run.steps[0] == width;
    for (int64_t done = 0; done < run.count && !any; done += chunk) {
      const int64_t count = std::min(chunk, run.count - done);
      const std::byte* from = run.data[0] + done * run.steps[0];
      if (!direct) cast(buffer, width, from, run.steps[0], count);
      if (found(direct ? from : buffer, count)) any = true;
    }
  });
  return any;
}

bool any_infinite(const Tensor& input) {
  if (is_complex(input.dtype())) return any_infinite(input.as_parts());
  return is_floating(input.dtype()) && any_floating(input, [](auto x) { return math::isinf(x); });
}

bool all_finite(const Tensor& input) {
  if (is_complex(input.dtype())) return all_finite(input.as_parts());
  return !is_floating(input.dtype()) || !any_floating(input, [](auto x) { return !math::isfinite(x); });
}

bool any_outside(const Tensor& floats, DType integer) {
  const IntegerRange range = integer_range(integer);
  return visit_floating(floats.dtype(), [&](auto zero) {
    using T = decltype(zero);
    // Both are 0 or powers of two, so every T holds them. A value within 1 below the lowest truncates to it.
    const auto lowest = convert<T>(range.lowest);
    const auto end = convert<T>(Quad(range.highest) + 1);
    return any_as<T>(floats, [=](T x) { return !(x < end) || (x < lowest && lowest - x >= 1); });
  });
}

bool any_visibly_rounded(const Tensor& input) {
  const int precision = float_format(input.dtype()).precision;
  constexpr int float_precision = std::numeric_limits<float>::digits;
  // Rounding leaves the last third of the bits zero only by chance.
  const int enough = (precision + 2) / 3;
  const uint32_t last_third = (1U << (float_precision - precision + enough)) - 1;
  const float whole_below = std::ldexp(1.0F, precision);
  const auto is_suspect = [=](float x) {
    const float size = std::abs(x);
    const bool whole = size == static_cast<float>(static_cast<int32_t>(size < whole_below ? size : 0));
    return static_cast<int>((bit_cast<uint32_t>(x) & last_third) != 0) & static_cast<int>(!whole);
  };
  // A large value may use those bits and still be exact, as 100000.5 does. It then has as many to spare as it has
  // after the point.
  const auto is_rounded = [=](float x) {
    if (is_suspect(x) == 0 || !std::isfinite(x)) return false;
    const int places = precision - 1 - std::ilogb(x);
    const float scaled = std::ldexp(x, places / 2);
    return places < 0 || scaled != std::trunc(scaled);
  };
  return any_as<float>(input, is_suspect) && any_as<float>(input, is_rounded);
}

}  // namespace qt::cpu
