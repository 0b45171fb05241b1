// Joining tensors along a dim, and cutting them apart.
#include <algorithm>

#include "kernels/copy.h"
#include "ops/literal.h"
#include "ops/ops.h"
#include "ops/registry.h"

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
    if (counts(tensors[i])) kernels::copy(part, settle_literal(tensors[i], result.dtype()));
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

const Family kJoining{{"cat", cat}, {"stack", stack}};

}  // namespace qt::ops
