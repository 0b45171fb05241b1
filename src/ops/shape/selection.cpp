// Reading and writing the elements that a Selection picks, with gradients.
#include "api/literal.h"
#include "autograd/views.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// Which of the selected elements are the last to land on their place.
Tensor last_writers(const Shape& target, const Selection& selection) {
  const Tensor writers = counting(element_count(selection.shape)).with_layout(Layout::contiguous(selection.shape));
  const Tensor landed = Tensor::uninitialized(target, DType::int64);
  cpu::scatter(landed, selection, writers, false);
  return eq(cpu::gather(landed, selection), writers);
}

// The history of a target once the selected elements are replaced.
Tensor overwritten(const Tensor& target, const Selection& selection, const Tensor& values) {
  const auto take_from = [selection](In grad) {
    Tensor taken = where(last_writers(grad.shape(), selection), pick(grad, selection), 0);
    put(grad, selection, 0, false);
    return taken;
  };
  const auto backward = [take_from](const Tensors& grads, const Tensors&, const std::vector<bool>&) {
    const Tensor rest = clone(grads[0]);
    return Tensors{rest, take_from(rest)};
  };
  Tensor result = target.alias();
  if (const auto node = autograd::record_jointly("IndexPutBackward0", {result}, {target, values}, {}, backward))
    node->shortcuts.take_from = take_from;
  return result;
}

}  // namespace

Tensor pick(const Tensor& input, const Selection& selection) {
  Tensor result =
      Record("IndexBackward0", cpu::gather(input, selection)).wrt(input, [selection, shape = input.shape()](In grad) {
        Tensor sums = zeros(shape, compute_dtype(grad.dtype()));
        put(sums, selection, grad, true);
        return sums;
      });
  // Sums of 16-bit floats need the wider memory above.
  if (autograd::requires_grad(result) && input.dtype() == compute_dtype(input.dtype())) {
    autograd::edge_of(result).node->shortcuts.add_to = [selection](In total, In grad) {
      cpu::scatter(total, selection, grad, true);
    };
  }
  return result;
}

void put(const Tensor& target, const Selection& selection, const Operand& values, bool accumulate) {
  if (!broadcasts_to(values.shape(), selection.shape)) {
    fail(Fault::shape, "cannot write values of shape ", values.shape(), " into a selection of shape ", selection.shape,
         ".");
  }
  warn_if_narrowed(values, target);
  const Tensor source = settle(values, target.dtype());
  const Tensor history = accumulate ? Record("IndexPutBackward0", target.alias())
                                          .passes_to(target)
                                          .wrt(source, [=](In grad) { return pick(grad, selection); })
                                    : overwritten(target, selection, source);
  autograd::write_in_place(target, history, [&] { cpu::scatter(target, selection, source, accumulate); });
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
  return cpu::map_as<int64_t>(DType::int64, wrap, indices);
}

}  // namespace qt::ops
