#include "cpu/map/map.h"

#include <algorithm>

#include "cpu/map/copy.h"
#include "cpu/map/iterator.h"

namespace qt::cpu {

Tensor run_map(DType result, MapInputs given, const MapLoop& loop, const Tensor& target) {
  const Tensors inputs(given.begin(), given.end());
  Shape shape = inputs.front().shape();
  for (const Tensor& input : inputs) {
    if (input.shape() != shape) shape = broadcast_shapes(shape, input.shape());
  }
  const auto is_safe = [&](const Tensor& input) {
    return !input.shares_storage(target) || (input.layout() == target.layout() && input.dtype() == target.dtype());
  };
  const bool reuse = target.defined() && target.dtype() == result && target.shape() == shape &&
                     std::all_of(inputs.begin(), inputs.end(), is_safe);
  Tensor out = reuse ? target.alias() : Tensor::uninitialized(std::move(shape), result);

  const int64_t arity = length(inputs);
  CastLoop casts[kMaxOperands] = {cast_loop(result, loop.produces)};
  for (int64_t i = 0; i < arity; ++i) casts[i + 1] = cast_loop(loop.consumes, inputs[i].dtype());
  const int64_t in_width = element_size(loop.consumes);
  const int64_t out_width = element_size(loop.produces);

  constexpr int64_t buffer_bytes = 4096;
  const int64_t chunk = buffer_bytes / std::max(in_width, out_width);
  for_each_run(out, inputs, loop.cost, [&](const Run& run) {
    alignas(64) std::byte buffers[kMaxOperands][buffer_bytes];
    const void* in[kMaxOperands] = {};
    for (int64_t done = 0; done < run.count; done += chunk) {
      const int64_t count = std::min(chunk, run.count - done);
      for (int64_t i = 1; i <= arity; ++i) {
        const std::byte* from = run.data[i] + done * run.steps[i];
        const bool direct = inputs[i - 1].dtype() == loop.consumes && run.steps[i] == in_width;
        if (!direct && (done == 0 || run.steps[i] != 0)) casts[i](buffers[i], in_width, from, run.steps[i], count);
        in[i - 1] = direct ? from : buffers[i];
      }
      std::byte* to = run.data[0] + done * run.steps[0];
      const bool direct = result == loop.produces && run.steps[0] == out_width;
      loop.run(direct ? to : buffers[0], in, count);
      if (!direct) casts[0](to, run.steps[0], buffers[0], out_width, count);
    }
  });
  return out;
}

}  // namespace qt::cpu
