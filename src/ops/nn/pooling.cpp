// Pooling over the last two dims.
#include "cpu/nn/pooling.h"

#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

using cpu::Pooling, cpu::Regions;

constexpr int64_t kBytesPerRegion = sizeof(Regions::Span);

void require_planes(const Tensor& input) {
  require_floating(input.dtype());
  if ((input.rank() != 3 && input.rank() != 4) || input.size(-1) == 0 || input.size(-2) == 0)
    fail(Fault::shape, "needs the shape [N, C, H, W] or [C, H, W], with pixels, not ", input.shape(), ".");
}

Pooling sliding(const Tensor& input, const Shape& kernel_size, const std::optional<Shape>& given_stride,
                const Shape& given_padding, const Shape& given_dilation, bool ceil_mode, bool count_padding) {
  require_planes(input);
  const Shape kernel = per_dim(kernel_size, 2, 1, "kernel_size");
  const Shape stride = given_stride && !given_stride->empty() ? per_dim(*given_stride, 2, 1, "stride") : kernel;
  const Shape padding = per_dim(given_padding, 2, 0, "padding");
  const Shape dilation = per_dim(given_dilation, 2, 1, "dilation");
  require_room(element_count({2 * padding[0] / stride[0] + 1, 2 * padding[1] / stride[1] + 1}), kBytesPerRegion);
  Pooling pooling;
  for (int d = 0; d < 2; ++d) {
    const int64_t size = pooling[d].size = input.size(d - 2);
    const int64_t step = pooling[d].step = dilation[d];
    const int64_t reach = step * (kernel[d] - 1) + 1;
    if (2 * padding[d] > kernel[d])
      fail(Fault::argument, "the padding ", padding, " must be at most half the kernel ", kernel, ".");
    // With ceil_mode a region may run past the padding, but must still start inside the input.
    const int64_t last =
        ceil_mode ? std::min(size - 1, size + padding[d] - reach + stride[d] - 1) : size + padding[d] - reach;
    require_room(std::max<int64_t>(0, last + padding[d]) / stride[d], kBytesPerRegion);
    for (int64_t start = -padding[d]; start <= last; start += stride[d]) {
      const int64_t begin = start < 0 ? start + round_up(-start, step) : start;
      const int64_t end = std::min(start + reach, size);
      if (begin >= end) fail(Fault::shape, "a window holds only padding, for the shape ", input.shape(), ".");
      pooling[d].spans.push_back(
          {begin, end, count_padding ? std::min(reach, size + padding[d] - start) : end - begin});
    }
    if (pooling[d].spans.empty())
      fail(Fault::shape, "the kernel ", kernel, " is too large for the shape ", input.shape(), ".");
  }
  return pooling;
}

// A NULL in a list of sizes keeps that of the input.
Pooling adaptive(const Tensor& input, const Argument& output_size) {
  require_planes(input);
  const auto* list = output_size.value().get<List>();
  const bool has_two = list != nullptr && list->items.size() == 2;
  const auto size_at = [&](int d) {
    return output_size.item(list->items[d]).as<std::optional<int64_t>>().value_or(input.size(d - 2));
  };
  const Shape counts = per_dim(has_two ? Shape{size_at(0), size_at(1)} : output_size.as<Shape>(), 2, 0, "output_size");
  require_room(element_count({counts[0] + 1, counts[1] + 1}), kBytesPerRegion);
  Pooling pooling;
  for (int d = 0; d < 2; ++d) {
    const int64_t size = pooling[d].size = input.size(d - 2);
    for (int64_t i = 0; i < counts[d]; ++i) {
      const auto begin = static_cast<int64_t>(Int128{i} * size / counts[d]);
      const auto end = static_cast<int64_t>((Int128{i + 1} * size + counts[d] - 1) / counts[d]);
      pooling[d].spans.push_back({begin, end, end - begin});
    }
  }
  return pooling;
}

Value maxima(const Tensor& input, const Pooling& pooling, bool return_indices) {
  const Tensor positions = cpu::region_maxima(input, pooling);
  const auto merged = [](In x) { return merged_last(x, {x.rank() - 2, x.rank() - 1}); };
  const Tensor values =
      named("MaxPool2DWithIndicesBackward0",
            reshape(pick(merged(input), along(merged(positions), input.rank() - 2)), positions.shape()));
  return return_indices ? parts({"values", "indices"}, {values, clone(positions)}) : Value(values);
}

Tensor means(const Tensor& input, const Pooling& pooling, bool adjoint = false) {
  return Record("AvgPool2DBackward0", cpu::region_means(input, pooling, adjoint)).wrt(input, [=](In grad) {
    return means(grad, pooling, !adjoint);
  });
}

Value max_pool2d(const Tensor& input, const Shape& kernel_size, const std::optional<Shape>& stride,
                 const Shape& padding, const Shape& dilation, bool ceil_mode, bool return_indices) {
  return maxima(input, sliding(input, kernel_size, stride, padding, dilation, ceil_mode, false), return_indices);
}

Tensor avg_pool2d(const Tensor& input, const Shape& kernel_size, const std::optional<Shape>& stride,
                  const Shape& padding, bool ceil_mode, bool count_include_pad, std::optional<int64_t> divisor) {
  Pooling pooling = sliding(input, kernel_size, stride, padding, {1}, ceil_mode, count_include_pad);
  if (divisor == 0) fail(Fault::argument, "`divisor_override` cannot be 0.");
  for (int d = 0; divisor && d < 2; ++d) {
    for (Regions::Span& span : pooling[d].spans) span.divisor = d == 0 ? *divisor : 1;
  }
  return means(input, pooling);
}

const Family kPooling{
    {"nn.functional.max_pool2d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     max_pool2d, kPerPlane},
    {"nn.functional.avg_pool2d(input, kernel_size, stride = none, padding = 0, ceil_mode = false, count_include_pad = "
     "true, divisor_override = none)",
     avg_pool2d, kPerPlane},
    {"nn.functional.adaptive_max_pool2d(input, output_size, return_indices = false)",
     +[](In x, const Argument& size, bool indices) { return maxima(x, adaptive(x, size), indices); }, kPerPlane},
    {"nn.functional.adaptive_avg_pool2d(input, output_size)",
     +[](In x, const Argument& size) { return means(x, adaptive(x, size)); }, kPerPlane},
};

}  // namespace
}  // namespace qt::ops
