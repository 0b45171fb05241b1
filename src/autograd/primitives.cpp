#include "autograd/primitives.h"

#include "autograd/record.h"
#include "autograd/views.h"
#include "backend/algebra.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "cpu/reduce/reduce.h"

namespace qt::autograd {
namespace {

Tensor part_view(const Tensor& input, int64_t which) {
  return view_by("SelectBackward0", view_as_real(input),
                 [=](const Layout& parts) { return parts.selected(parts.rank() - 1, which); });
}

}  // namespace

Tensor plus(const Operand& a, const Operand& b, const Tensor& out) {
  return Record("AddBackward0", backend::sum(a, b, out)).passes_to(a).passes_to(b);
}

void add_into(const Tensor& total, const Tensor& term) {
  const Tensor sum = backend::sum(total, term, total);
  if (!sum.shares_storage(total)) backend::copy(total, sum);
}

Tensor cast(const Tensor& input, DType dtype) {
  if (input.dtype() == dtype) return input.is_literal() ? input.with_layout(input.layout()) : input;
  return Record("ToCopyBackward0", backend::copied(input, dtype)).passes_to(input);
}

Tensor moved(const Tensor& input, Device device) {
  if (input.device() == device) return input;
  const ScopedValue<Device> placing(context().device, device);
  return named("ToCopyBackward0", clone(input));
}

Tensor clone(const Tensor& input) {
  return Record("CloneBackward0", backend::copied(input, input.dtype())).passes_to(input);
}

Tensor broadcast_to(const Tensor& input, const Shape& shape) {
  return Record("ExpandBackward0", make_view(input, input.layout().expanded(shape))).passes_to(input);
}

Tensor view_as_real(const Tensor& input) {
  return Record("ViewAsRealBackward0", make_view(input, input.as_parts())).wrt(input, paired);
}

Tensor view_as_complex(const Tensor& input) {
  return Record("ViewAsComplexBackward0", make_view(input, input.as_complex())).wrt(input, view_as_real);
}

Tensor paired(const Tensor& input) { return view_as_complex(input.layout().holds_pairs() ? input : clone(input)); }

Tensor real(const Tensor& input) { return is_complex(input.dtype()) ? part_view(input, 0) : input; }

Tensor imag(const Tensor& input) {
  if (is_complex(input.dtype())) return part_view(input, 1);
  return Record("ImagBackward0", cpu::full(input.shape(), 0, input.dtype())).constant_in(input);
}

Tensor sum_to(const Tensor& input, const Shape& shape) {
  if (input.shape() == shape) return input;
  const int64_t added = input.rank() - length(shape);
  Dims dims;
  for (int64_t d = 0; d < input.rank(); ++d) {
    if (d < added || shape[d - added] != input.size(d)) dims.push_back(d);
  }
  const Tensor sums = cpu::sum(input, dims, input.dtype()).with_layout(Layout::contiguous(shape));
  return Record("SumBackward1", sums).wrt(input, [original = input.shape()](In grad) {
    return broadcast_to(grad, original);
  });
}

}  // namespace qt::autograd
