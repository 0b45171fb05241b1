// Reading and writing the elements that a Selection picks, with gradients.
#include "autograd/views.h"
#include "kernels/copy.h"
#include "kernels/map.h"
#include "ops/literal.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// Which of the selected elements are the last to land on their place.
Tensor last_writers(const Shape& target, const Selection& selection) {
  const Tensor writers = counting(element_count(selection.shape)).with_layout(Layout::contiguous(selection.shape));
  const Tensor landed = Tensor::uninitialized(target, DType::int64);
  kernels::scatter(landed, selection, writers, false);
  return eq(kernels::gather(landed, selection), writers);
}

}  // namespace

Tensor pick(const Tensor& input, const Selection& selection) {
  return Record("IndexBackward0", kernels::gather(input, selection))
      .wrt(input, [selection, shape = input.shape()](In grad) {
        Tensor sums = zeros(shape, compute_dtype(grad.dtype()));
        put(sums, selection, grad, true);
        return sums;
      });
}

void put(const Tensor& target, const Selection& selection, const Operand& values, bool accumulate) {
  if (!broadcasts_to(values.shape(), selection.shape)) {
    fail(Fault::shape, "cannot write values of shape ", values.shape(), " into a selection of shape ", selection.shape,
         ".");
  }
  warn_if_narrowed(values, target);
  const Tensor source = settle(values, target.dtype());
  const auto to_target = [=](In grad) {
    if (accumulate) return grad;
    Tensor rest = clone(grad);
    put(rest, selection, 0, false);
    return rest;
  };
  const auto to_source = [=](In grad) {
    return accumulate ? pick(grad, selection) : where(last_writers(grad.shape(), selection), pick(grad, selection), 0);
  };
  const Tensor history = Record("IndexPutBackward0", target.alias()).wrt(target, to_target).wrt(source, to_source);
  autograd::write_in_place(target, history, [&] { kernels::scatter(target, selection, source, accumulate); });
}

Selection along(const Tensor& positions, int64_t dim) {
  Selection selection{positions.shape(), {}};
  for (int64_t d = 0; d < positions.rank(); ++d) selection.axes.push_back({d == dim ? positions : Tensor(), d});
  return selection;
}

Selection slabs(const Shape& shape, const Tensor& positions, int64_t dim) {
  Shape aligned(shape.size(), 1);
  Selection selection{shape, {}};
  for (int64_t d = 0; d < length(shape); ++d) selection.axes.push_back({{}, d});
  selection.shape[dim] = aligned[dim] = positions.numel();
  selection.axes[dim].positions = reshape(positions, aligned);
  return selection;
}

Tensor checked_positions(const Tensor& indices, int64_t dim, int64_t size, bool from_end) {
  const auto wrap = [=](int64_t index) {
    if (index < (from_end ? -size : 0) || index >= size)
      fail(Fault::index, "index ", index, " is out of range for dim ", dim, ", which has size ", size, ".");
    return index < 0 ? index + size : index;
  };
  return kernels::map_as<int64_t>(DType::int64, wrap, indices);
}

}  // namespace qt::ops
