// Dropout of whole channels.
#include "cpu/map/copy.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

// As in PyTorch, dropout2d takes three dims to be [N, C, L], where the others take one dim fewer to be one sample.
template <int64_t Count>
Tensor channel_dropout(const Tensor& input, const Scalar& p, bool training, bool inplace) {
  if (input.rank() != Count + 1 && input.rank() != Count + 2)
    fail(Fault::shape, "needs an input of ", Count + 1, " or ", Count + 2, " dims, not the shape ", input.shape(), ".");
  if (!training || !(p.value() > 0)) return dropout(input, p, training, inplace);
  require_floating(input.dtype());
  Shape channels = input.shape();
  std::fill(Count == 2 ? channels.begin() + 2 : channels.end() - Count, channels.end(), 1);
  const Tensor factors = dropout(cpu::full(channels, 1, compute_dtype(input.dtype())), p, true, false);
  return maybe_in_place(input, inplace, [&](In x) { return cast(widened(x) * factors, x.dtype()); });
}

const Family kChannelDropout{
    {"nn.functional.dropout1d(input, p = 0.5, training = true, inplace = false)", channel_dropout<1>,
     kRandom | kPerElement},
    {"nn.functional.dropout2d(input, p = 0.5, training = true, inplace = false)", channel_dropout<2>,
     kRandom | kPerElement},
    {"nn.functional.dropout3d(input, p = 0.5, training = true, inplace = false)", channel_dropout<3>,
     kRandom | kPerElement},
};

}  // namespace
}  // namespace qt::ops
