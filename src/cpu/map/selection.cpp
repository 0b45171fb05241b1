#include "cpu/map/selection.h"

#include <algorithm>

#include "cpu/map/copy.h"
#include "cpu/map/iterator.h"
#include "cpu/map/map.h"

namespace qt::cpu {
namespace {

// The element picked is `offsets` places after the matching element of `origins`.
struct Addresses {
  Tensor origins;
  Tensor offsets;
  int64_t unit = 0;  // Of the offsets.
};

Addresses addresses(const Tensor& source, const Selection& selection) {
  Layout layout{selection.shape, Shape(selection.shape.size(), 0), source.layout().offset};
  Addresses result;
  for (int64_t d = 0; d < source.rank(); ++d) {
    const Selection::Axis& axis = selection.axes[d];
    const int64_t stride = source.stride(d);
    if (!axis.positions.defined()) {
      layout.strides[axis.result_dim] += stride;
    } else if (!result.offsets.defined()) {
      result.offsets = axis.positions;
      result.unit = stride;
    } else {
      const int64_t unit = std::exchange(result.unit, 1);
      const auto advance = [=](int64_t offset, int64_t position) { return offset * unit + position * stride; };
      result.offsets = map_as<int64_t>(DType::int64, advance, result.offsets, axis.positions);
    }
  }
  if (!result.offsets.defined()) result.offsets = Tensor::scalar(0, DType::int64);
  result.origins = source.with_layout(std::move(layout));
  return result;
}

template <class T>
T& element(const Run& run, int operand, int64_t i) {
  return *reinterpret_cast<T*>(run.data[operand] + i * run.steps[operand]);
}

template <class T>
T added(T a, T b) {
  if constexpr (is_half_v<T>)
    return T::nearest(a.widened() + b.widened());
  else if constexpr (std::is_integral_v<T>)
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  else
    return a + b;
}

}  // namespace

Tensor gather(const Tensor& source, const Selection& selection) {
  Tensor result = Tensor::uninitialized(selection.shape, source.dtype());
  const Addresses picked = addresses(source, selection);
  visit_stored(source.dtype(), [&](auto zero) {
    using T = decltype(zero);
    for_each_run(result, {picked.origins, picked.offsets}, 2, [unit = picked.unit](const Run& run) {
      // A whole run from one place, as when rows are picked.
      if (run.steps[2] == 0 && run.steps[0] == sizeof(T) && run.steps[1] == sizeof(T)) {
        std::copy_n(&element<T>(run, 1, 0) + element<int64_t>(run, 2, 0) * unit, run.count, &element<T>(run, 0, 0));
        return;
      }
      for (int64_t i = 0; i < run.count; ++i)
        element<T>(run, 0, i) = (&element<T>(run, 1, i))[element<int64_t>(run, 2, i) * unit];
    });
  });
  return result;
}

void scatter(const Tensor& target, const Selection& selection, const Tensor& values, bool accumulate) {
  const Tensor source = values.shares_storage(target) ? copied(values, values.dtype()) : values;
  const Addresses picked = addresses(target, selection);
  visit_stored(target.dtype(), [&](auto zero) {
    using T = decltype(zero);
    for_each_run_in_order(picked.origins, {source, picked.offsets}, [accumulate, unit = picked.unit](const Run& run) {
      for (int64_t i = 0; i < run.count; ++i) {
        T& slot = (&element<T>(run, 0, i))[element<int64_t>(run, 2, i) * unit];
        slot = accumulate ? added(slot, element<T>(run, 1, i)) : element<T>(run, 1, i);
      }
    });
  });
}

Tensor nonzero(const Tensor& input) {
  const Tensor mask = packed(input, DType::boolean);
  const bool* flags = mask.read<bool>();
  const int64_t rank = input.rank();
  const int64_t count = std::count(flags, flags + mask.numel(), true);
  Tensor result = Tensor::uninitialized({rank, count}, DType::int64);
  auto* out = result.write<int64_t>();
  const Shape& shape = input.shape();
  Shape position(rank, 0);
  for (int64_t found = 0; found < count; ++flags) {
    if (*flags) {
      for (int64_t d = 0; d < rank; ++d) out[d * count + found] = position[d];
      ++found;
    }
    for (int64_t d = rank - 1; d >= 0 && ++position[d] == shape[d]; --d) position[d] = 0;
  }
  return result;
}

}  // namespace qt::cpu
