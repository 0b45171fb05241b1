// Joining tensors along a dim, and cutting them apart.
#include <algorithm>

#include "api/literal.h"
#include "api/op.h"
#include "autograd/views.h"
#include "backend/copy.h"
#include "ops/ops.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

void require_some(const Tensors& tensors) {
  if (tensors.empty()) fail(Fault::argument, "the list of tensors is empty.");
}

}  // namespace

Tensor cat(const Tensors& tensors, int64_t dim) {
  require_some(tensors);
  // As in PyTorch, an empty vector joins anything.
  const auto counts = [](In tensor) { return tensor.shape() != Shape{0}; };
  const auto model = std::find_if(tensors.begin(), tensors.end(), counts);
  Shape shape = model == tensors.end() ? Shape{0} : model->shape();
  if (shape.empty()) fail(Fault::shape, "cannot join 0-d tensors along a dim. Use stack().");
  dim = wrap_dim(dim, length(shape));
  Shape starts = {0};
  for (int64_t i = 0; i < length(tensors); ++i) {
    const Tensor& tensor = tensors[i];
    shape[dim] = counts(tensor) && tensor.rank() == length(shape) ? tensor.size(dim) : 0;
    if (counts(tensor) && tensor.shape() != shape) {
      fail(Fault::shape, "cannot join shapes ", model->shape(), " and ", tensor.shape(), " (tensor ", i + 1,
           ") along dim ", dim, ": their other sizes differ.");
    }
    starts.push_back(std::min(starts.back() + shape[dim], INT64_MAX / 2));
  }
  shape[dim] = starts.back();
  Tensor result = Tensor::uninitialized(shape, result_type(tensors));
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor part = result.with_layout(result.layout().sliced(dim, starts[i], starts[i + 1] - starts[i]));
    if (counts(tensors[i])) backend::copy(part, settle_literal(tensors[i], result.dtype()));
  }
  std::vector<bool> counted(tensors.size());
  std::transform(tensors.begin(), tensors.end(), counted.begin(), counts);
  autograd::record_jointly("CatBackward0", {result}, tensors, {},
                           [=](const Tensors& grads, const Tensors&, const std::vector<bool>& wanted) {
                             Tensors pieces(wanted.size());
                             for (size_t i = 0; i < pieces.size(); ++i) {
                               if (wanted[i])
                                 pieces[i] = counted[i] ? slice(grads[0], dim, starts[i], starts[i + 1] - starts[i])
                                                        : zeros({0}, grads[0].dtype());
                             }
                             return pieces;
                           });
  return result;
}

Tensor stack(const Tensors& tensors, int64_t dim) {
  require_some(tensors);
  Tensors layers;
  for (const Tensor& tensor : tensors) {
    if (tensor.shape() != tensors.front().shape()) {
      fail(Fault::shape, "tensor 1 has shape ", tensors.front().shape(), ", and tensor ", length(layers) + 1,
           " has shape ", tensor.shape(), ".");
    }
    layers.push_back(unsqueeze(tensor, dim));
  }
  return named("StackBackward0", cat(layers, dim));
}

namespace {

Tensors with_rank(Tensors tensors, int64_t rank) {
  for (Tensor& tensor : tensors) {
    while (tensor.rank() < rank) tensor = unsqueeze(tensor, 0);
  }
  return tensors;
}

Tensor hstack(const Tensors& tensors) {
  require_some(tensors);
  return cat(with_rank(tensors, 1), tensors.front().rank() <= 1 ? 0 : 1);
}

Tensor block_diag(const Tensors& tensors) {
  const Tensors blocks = with_rank(tensors, 2);
  Shape shape = {tensors.empty() ? 1 : 0, 0};
  for (const Tensor& block : blocks) {
    if (block.rank() > 2)
      fail(Fault::shape, "a block has the shape ", block.shape(), ", which is not that of a matrix.");
    shape = {shape[0] + block.size(0), shape[1] + block.size(1)};
    element_count(shape);
  }
  const DType dtype = result_type(tensors);
  Tensors rows;
  int64_t before = 0;
  for (const Tensor& block : blocks) {
    const auto padding = [&](int64_t columns) { return zeros({block.size(0), columns}, dtype); };
    rows.push_back(cat({padding(before), block, padding(shape[1] - before - block.size(1))}, 1));
    before += block.size(1);
  }
  return rows.empty() ? zeros(shape, default_dtype()) : named("BlockDiagBackward0", cat(rows, 0));
}

// Views that share one node, so that their gradients are joined once.
Tensors cut(std::string_view name, const Tensor& input, int64_t dim, const Shape& sizes, bool drop) {
  Tensors pieces;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    check_interrupt();
    pieces.push_back(autograd::make_view(
        input, drop ? input.layout().selected(dim, start) : input.layout().sliced(dim, start, size)));
    start += size;
  }
  autograd::record_jointly(
      name, pieces, {input}, {},
      [=, shape = input.shape(), dtype = input.dtype()](Tensors grads, const Tensors&, const std::vector<bool>&) {
        Shape piece = shape;
        for (size_t i = 0; i < grads.size(); ++i) {
          piece[dim] = sizes[i];
          grads[i] = grads[i].defined() ? reshape(grads[i], piece) : zeros(piece, dtype);
        }
        return Tensors{cat(grads, dim)};
      });
  return pieces;
}

int64_t size_to_cut(const Tensor& input, int64_t dim) {
  require_dims(input, 1);
  return input.size(wrap_dim(dim, input.rank()));
}

Tensors split_evenly(const Tensor& input, int64_t each, int64_t count, int64_t dim) {
  require_room(count, kBytesPerItem);
  Shape sizes(count, each);
  sizes.back() = size_to_cut(input, dim) - each * (count - 1);
  return cut("SplitBackward0", input, wrap_dim(dim, input.rank()), sizes, false);
}

Tensors split(const Tensor& input, const Argument& sections, int64_t dim) {
  const int64_t size = size_to_cut(input, dim);
  if (sections.value().get<Scalar>() != nullptr) {
    const auto each = sections.as<int64_t>();
    if (each < (size == 0 ? 0 : 1)) sections.reject("positive");
    return split_evenly(input, each, size == 0 ? 1 : (size - 1) / each + 1, dim);
  }
  const auto sizes = sections.as<Shape>();
  int64_t left = size;
  for (const int64_t piece : sizes) left = piece < 0 || piece > left ? -1 : left - piece;
  if (left != 0) fail(Fault::shape, "the sizes ", sizes, " do not add up to ", size, ", the size of dim ", dim, ".");
  return cut("SplitWithSizesBackward0", input, wrap_dim(dim, input.rank()), sizes, false);
}

Tensors chunk(const Tensor& input, int64_t chunks, int64_t dim) {
  if (chunks < 1) fail(Fault::argument, "`chunks` must be positive, not ", chunks, ".");
  const int64_t size = size_to_cut(input, dim);
  const int64_t each = size == 0 ? 0 : (size - 1) / chunks + 1;
  return split_evenly(input, each, size == 0 ? chunks : divide_up(size, each), dim);
}

}  // namespace

Tensors unbind(const Tensor& input, int64_t dim) {
  const int64_t count = size_to_cut(input, dim);
  require_room(count, kBytesPerItem);
  const Shape sizes(count, 1);
  return cut("UnbindBackward0", input, wrap_dim(dim, input.rank()), sizes, true);
}

namespace {

const Family kJoining{
    {"cat(tensors, dim = 0)", cat, kFunction | kComplex},
    {"stack(tensors, dim = 0)", stack, kFunction | kComplex},
    {"hstack(tensors)", hstack, kFunction | kComplex},
    {"vstack(tensors)", +[](const Tensors& tensors) { return cat(with_rank(tensors, 2), 0); }, kFunction | kComplex},
    {"block_diag(*tensors)", block_diag, kFunction | kComplex},
    {"split(tensor, split_size_or_sections, dim = 0)", split, kFunction | kCountFollowsSizes | kComplex},
    {"Tensor.split(input, split_size, dim = 0)", SameAs{"split"}, kMethod},
    {"chunk(input, chunks, dim = 0)", chunk, kCountFollowsSizes | kComplex},
    {"unbind(input, dim = 0)", unbind, kCountFollowsSizes | kComplex},
};

}  // namespace

}  // namespace qt::ops
