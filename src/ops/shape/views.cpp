// Other arrangements of the same memory.
#include "autograd/views.h"

#include <algorithm>

#include "api/literal.h"
#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {

using autograd::make_view, autograd::view_by;

namespace {

// Fills in a size of -1.
Shape inferred(Shape shape, int64_t count) {
  const Shape asked = shape;
  const auto unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) {
    if (std::count(unknown, shape.end(), -1) > 1) fail(Fault::shape, "only one size in ", asked, " can be -1.");
    *unknown = 1;
    const int64_t known = element_count(shape);
    if (known == 0 && count == 0)
      fail(Fault::shape, "the -1 in ", asked, " could be any size, as there are no elements.");
    *unknown = known == 0 ? 0 : count / known;
  }
  if (element_count(shape) != count)
    fail(Fault::shape, "cannot arrange ", counted(count, "element"), " in the shape ", asked, ".");
  return shape;
}

Tensor reshaped_view(std::string_view name, const Tensor& input, Layout layout) {
  return Record(name, make_view(input, std::move(layout))).wrt(input, [shape = input.shape()](In grad) {
    return reshape(grad, shape);
  });
}

Tensor view(const Tensor& input, const Shape& shape) {
  std::optional<Layout> layout = input.layout().viewed(inferred(shape, input.numel()));
  if (!layout) {
    fail(Fault::shape, "a tensor of shape ", input.shape(), " with strides ", input.layout().strides,
         " cannot be viewed as ", shape, ". Use reshape(), which copies.");
  }
  return reshaped_view("ViewBackward0", input, std::move(*layout));
}

Tensor flatten(const Tensor& input, int64_t start_dim, int64_t end_dim) {
  const int64_t first = wrap_dim(start_dim, input.rank());
  const int64_t last = wrap_dim(end_dim, input.rank());
  if (first > last) fail(Fault::argument, "`start_dim` comes after `end_dim`.");
  if (input.rank() == 0) return flattened(input);
  if (first == last) return input;
  Shape shape = input.shape();
  for (int64_t d = first + 1; d <= last; ++d) shape[first] *= shape[d];
  shape.erase(shape.begin() + first + 1, shape.begin() + last + 1);
  return reshape(input, shape);
}

Tensor unflatten(const Tensor& input, int64_t dim, const Shape& sizes) {
  require_dims(input, 1);
  if (sizes.empty()) fail(Fault::argument, "`sizes` is empty.");
  dim = wrap_dim(dim, input.rank());
  const Shape parts = inferred(sizes, input.size(dim));
  Shape shape = input.shape();
  shape.insert(shape.erase(shape.begin() + dim), parts.begin(), parts.end());
  return view(input, shape);
}

Tensor squeeze(const Tensor& input, const std::optional<Dims>& dim) {
  const Dims dims = dim ? wrap_dims(*dim, input.rank()) : all_dims(input.rank());
  Layout layout = input.layout();
  for (int64_t d = input.rank() - 1; d >= 0; --d) {
    if (input.size(d) == 1 && std::find(dims.begin(), dims.end(), d) != dims.end()) layout = layout.selected(d, 0);
  }
  return reshaped_view(dim ? "SqueezeBackward1" : "SqueezeBackward0", input, std::move(layout));
}

Tensor t(const Tensor& input) {
  if (input.rank() > 2)
    fail(Fault::shape, "needs at most 2 dimensions, not the shape ", input.shape(), ". Use transpose() or permute().");
  return named("TBackward0", transpose(input, 0, -1));
}

Tensor reversed_dims(const Tensor& input) {
  return Record("PermuteBackward0", make_view(input, input.layout().reversed())).wrt(input, reversed_dims);
}

Tensor expand(const Tensor& input, Shape shape) {
  for (int64_t d = 1; d <= std::min(input.rank(), length(shape)); ++d) {
    if (shape.end()[-d] == -1) shape.end()[-d] = input.size(-d);
  }
  return broadcast_to(input, shape);
}

Tensors broadcast_tensors(const Tensors& tensors) {
  Shape shape;
  for (const Tensor& tensor : tensors) shape = broadcast_shapes(shape, tensor.shape());
  const DType dtype = result_type(tensors);
  Tensors results;
  for (const Tensor& tensor : tensors) results.push_back(broadcast_to(settle_literal(tensor, dtype), shape));
  return results;
}

Tensor narrow(const Tensor& input, int64_t dim, int64_t start, int64_t count) {
  require_dims(input, 1);
  dim = wrap_dim(dim, input.rank());
  const int64_t size = input.size(dim);
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || count < 0 || count > size - first) {
    fail(Fault::index, "cannot take ", counted(count, "element"), " from position ", start, " of dim ", dim,
         ", which has size ", size, ".");
  }
  return slice(input, dim, first, count);
}

Tensor unfold(const Tensor& input, int64_t dim, int64_t size, int64_t step) {
  dim = wrap_dim(dim, input.rank());
  const int64_t available = input.rank() == 0 ? 1 : input.size(dim);
  if (size < 0 || size > available) fail(Fault::argument, "`size` must be from 0 to ", available, ", not ", size, ".");
  if (step < 1) fail(Fault::argument, "`step` must be positive, not ", step, ".");
  return view_by("UnfoldBackward0", input, [=](const Layout& layout) {
    if (layout.rank() == 0) return layout.unsqueezed(0).sliced(0, 0, size);
    Layout slices = layout.sliced(dim, 0, (available - size) / step + 1, step).unsqueezed(layout.rank());
    slices.shape.back() = size;
    slices.strides.back() = layout.strides[dim];
    element_count(slices.shape);
    return slices;
  });
}

}  // namespace

Tensor reshape(const Tensor& input, const Shape& shape) {
  std::optional<Layout> layout = input.layout().viewed(inferred(shape, input.numel()));
  if (!layout) return named("UnsafeViewBackward0", view(clone(input), shape));
  return reshaped_view("ViewBackward0", input, std::move(*layout));
}

void require_dims(const Tensor& input, int64_t count) {
  if (input.rank() < count)
    fail(Fault::shape, "needs a tensor of at least ", counted(count, "dimension"), ", not of shape ", input.shape(),
         ".");
}

Tensor movedim(const Tensor& input, const Dims& source, const Dims& destination) {
  if (source.size() != destination.size())
    fail(Fault::argument, "`source` is ", source, " and `destination` is ", destination,
         ": they must be of one length.");
  const Dims from = wrap_dims(source, input.rank());
  const Dims to = wrap_dims(destination, input.rank());
  Dims order(input.rank(), -1);
  for (size_t i = 0; i < from.size() && !order.empty(); ++i) order[to[i]] = from[i];
  int64_t next = 0;
  for (int64_t& dim : order) {
    while (std::find(from.begin(), from.end(), next) != from.end()) ++next;
    if (dim < 0) dim = next++;
  }
  return permute(input, order);
}

Tensor merged_last(const Tensor& input, const Dims& dims) {
  Dims last = all_dims(input.rank());
  last.erase(last.begin(), last.end() - length(dims));
  const Tensor moved = movedim(input, dims, last);
  return reshape(
      moved, concatenated({moved.shape().begin(), moved.shape().end() - length(dims)}, {reduced_count(input, dims)}));
}

Tensor flattened(const Tensor& input) { return reshape(input, {input.numel()}); }

Tensor permute(const Tensor& input, const Dims& dims) {
  if (length(dims) != input.rank()) {
    fail(Fault::shape, "the order ", dims, " has ", counted(length(dims), "dim"), ", and the shape ", input.shape(),
         " has ", input.rank(), ".");
  }
  const Dims order = wrap_dims(dims, input.rank());
  return Record("PermuteBackward0", make_view(input, input.layout().permuted(order))).wrt(input, [order](In grad) {
    return permute(grad, inverse_order(order));
  });
}

Tensor transpose(const Tensor& input, int64_t first, int64_t second) {
  const Layout layout = input.layout().transposed(wrap_dim(first, input.rank()), wrap_dim(second, input.rank()));
  return Record("TransposeBackward0", make_view(input, layout)).wrt(input, [=](In grad) {
    return transpose(grad, first, second);
  });
}

Tensor unsqueeze(const Tensor& input, int64_t dim) {
  return reshaped_view("UnsqueezeBackward0", input, input.layout().unsqueezed(wrap_dim(dim, input.rank() + 1)));
}

Tensor select(const Tensor& input, int64_t dim, int64_t index) {
  require_dims(input, 1);
  dim = wrap_dim(dim, input.rank());
  const int64_t size = input.size(dim);
  if (index < -size || index >= size)
    fail(Fault::index, "index ", index, " is out of range for dim ", dim, ", which has size ", size, ".");
  return view_by("SelectBackward0", input,
                 [=](const Layout& layout) { return layout.selected(dim, index < 0 ? index + size : index); });
}

Tensor slice(const Tensor& input, int64_t dim, int64_t start, int64_t count, int64_t step) {
  return view_by("SliceBackward0", input, [=](const Layout& layout) { return layout.sliced(dim, start, count, step); });
}

Tensor diagonal(const Tensor& input, int64_t offset, int64_t first, int64_t second) {
  require_dims(input, 2);
  const Dims dims = wrap_dims({first, second}, input.rank());
  const int64_t rows = input.size(dims[0]);
  const int64_t columns = input.size(dims[1]);
  offset = std::clamp(offset, -rows, columns);
  const int64_t count = offset >= 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
  return view_by("DiagonalBackward0", input, [=](const Layout& layout) {
    Layout result = layout.selected(std::max(dims[0], dims[1]), 0).selected(std::min(dims[0], dims[1]), 0);
    if (count > 0) result.offset += offset >= 0 ? offset * layout.strides[dims[1]] : -offset * layout.strides[dims[0]];
    result.shape.push_back(count);
    // A stride past any memory is never followed, and must not double with each diagonal of one element.
    constexpr int64_t past_memory = int64_t{1} << 48;
    result.strides.push_back(std::min(layout.strides[dims[0]], past_memory) +
                             std::min(layout.strides[dims[1]], past_memory));
    return result;
  });
}

const Family kViews{
    {"view(input, *size)", view, kMethod | kReshapes | kComplex},
    {"view_as(input, other)", +[](In input, In other) { return view(input, other.shape()); },
     kMethod | kKeepsDTypesApart | kAnyDevices | kComplex},
    {"reshape(input, *shape)", reshape, kReshapes | kComplex},
    {"reshape_as(input, other)", +[](In input, In other) { return reshape(input, other.shape()); },
     kMethod | kKeepsDTypesApart | kAnyDevices | kComplex},
    {"flatten(input, start_dim = 0, end_dim = -1)", flatten, kReshapes | kComplex},
    {"ravel(input)", +[](In input) { return flattened(input.layout().is_contiguous() ? input : clone(input)); },
     kReshapes | kComplex},
    {"unflatten(input, dim, sizes)", unflatten, kComplex},
    {"squeeze(input, dim = none)", squeeze, kInPlace | kRearranges | kReshapes | kOverDims | kComplex},
    {"unsqueeze(input, dim)", unsqueeze, kInPlace | kRearranges | kComplex},
    {"permute(input, *dims)", permute, kComplex},
    {"movedim(input, source, destination)", movedim, kComplex},
    {"transpose(input, dim0, dim1)", transpose, kInPlace | kRearranges | kComplex},
    {"t(input)", t, kInPlace | kRearranges | kComplex},
    {"T(input)", reversed_dims, kProperty | kComplex},
    {"mT(input)",
     +[](In input) {
       require_dims(input, 2);
       return mT(input);
     },
     kProperty | kComplex},
    {"expand(input, *size)", expand, kMethod | kComplex},
    {"expand_as(input, other)", +[](In input, In other) { return broadcast_to(input, other.shape()); },
     kMethod | kKeepsDTypesApart | kAnyDevices | kComplex},
    {"broadcast_to(input, size)", expand, kComplex},
    {"broadcast_tensors(*tensors)", broadcast_tensors, kFunction | kKeepsDTypesApart | kComplex},
    {"narrow(input, dim, start, length)", narrow, kComplex},
    {"select(input, dim, index)", select, kComplex},
    {"unfold(input, dimension, size, step)", unfold, kMethod | kComplex},
    {"diagonal(input, offset = 0, dim1 = 0, dim2 = 1)", diagonal, kComplex},
};

}  // namespace qt::ops
