// Pooling over the last one, two or three dims.
#include "cpu/nn/pooling.h"

#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

using cpu::Pooling, cpu::Regions;

constexpr int64_t kBytesPerRegion = sizeof(Regions::Span);

void require_planes(const Tensor& input, int64_t dims) {
  require_floating(input.dtype());
  if ((input.rank() != dims + 1 && input.rank() != dims + 2) ||
      std::count(input.shape().end() - dims, input.shape().end(), 0) > 0) {
    const char* plane = dims == 1 ? "L" : dims == 2 ? "H, W" : "D, H, W";
    fail(Fault::shape, "needs the shape [N, C, ", plane, "] or [C, ", plane, "], with pixels, not ", input.shape(),
         ".");
  }
}

Pooling sliding(const Tensor& input, int64_t dims, const Shape& kernel_size, const std::optional<Shape>& given_stride,
                const Shape& given_padding, const Shape& given_dilation, bool ceil_mode, bool count_padding) {
  require_planes(input, dims);
  const Shape kernel = per_dim(kernel_size, dims, 1, "kernel_size");
  const Shape stride = given_stride && !given_stride->empty() ? per_dim(*given_stride, dims, 1, "stride") : kernel;
  const Shape padding = per_dim(given_padding, dims, 0, "padding");
  const Shape dilation = per_dim(given_dilation, dims, 1, "dilation");
  Shape in_padding;
  for (int64_t d = 0; d < dims; ++d) in_padding.push_back(2 * padding[d] / stride[d] + 1);
  require_room(element_count(in_padding), kBytesPerRegion);
  element_count(kernel);  // The divisor of a mean must be in range.
  Pooling pooling(dims);
  for (int64_t d = 0; d < dims; ++d) {
    const int64_t size = pooling[d].size = input.size(d - dims);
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

Pooling adaptive(const Tensor& input, const Shape& counts) {
  Shape bounds = counts;
  for (int64_t& bound : bounds) ++bound;
  require_room(element_count(bounds), kBytesPerRegion);
  Pooling pooling(counts.size());
  for (int64_t d = 0; d < length(counts); ++d) {
    const int64_t size = pooling[d].size = input.size(d - length(counts));
    for (int64_t i = 0; i < counts[d]; ++i) {
      const auto begin = static_cast<int64_t>(Int128{i} * size / counts[d]);
      const auto end = static_cast<int64_t>((Int128{i + 1} * size + counts[d] - 1) / counts[d]);
      pooling[d].spans.push_back({begin, end, end - begin});
    }
  }
  return pooling;
}

// A NULL in a list of sizes keeps that of the input.
Shape adaptive_sizes(const Tensor& input, int64_t dims, const Argument& output_size) {
  require_planes(input, dims);
  const auto* list = output_size.value().get<List>();
  if (list == nullptr || length(list->items) != dims) return per_dim(output_size.as<Shape>(), dims, 0, "output_size");
  Shape sizes;
  for (int64_t d = 0; d < dims; ++d)
    sizes.push_back(output_size.item(list->items[d]).as<std::optional<int64_t>>().value_or(input.size(d - dims)));
  return per_dim(sizes, dims, 0, "output_size");
}

Value maxima(const Tensor& input, const Pooling& pooling, bool return_indices) {
  const Tensor positions = cpu::region_maxima(input, pooling);
  Dims pooled = all_dims(input.rank());
  pooled.erase(pooled.begin(), pooled.end() - length(pooling));
  const Tensor found = pick(merged_last(input, pooled), along(merged_last(positions, pooled), pooled.front()));
  const Tensor values = named(pooling.size() == 3 ? "MaxPool3DWithIndicesBackward0" : "MaxPool2DWithIndicesBackward0",
                              reshape(found, positions.shape()));
  return return_indices ? parts({"values", "indices"}, {values, clone(positions)}) : Value(values);
}

Tensor means(const Tensor& input, const Pooling& pooling, bool adjoint = false) {
  return Record(pooling.size() == 3 ? "AvgPool3DBackward0" : "AvgPool2DBackward0",
                cpu::region_means(input, pooling, adjoint))
      .wrt(input, [=](In grad) { return means(grad, pooling, !adjoint); });
}

template <int64_t Count>
Value max_pool(const Tensor& input, const Shape& kernel_size, const std::optional<Shape>& stride, const Shape& padding,
               const Shape& dilation, bool ceil_mode, bool return_indices) {
  return maxima(input, sliding(input, Count, kernel_size, stride, padding, dilation, ceil_mode, false), return_indices);
}

template <int64_t Count>
Tensor avg_pool(const Tensor& input, const Shape& kernel_size, const std::optional<Shape>& stride, const Shape& padding,
                bool ceil_mode, bool count_include_pad, std::optional<int64_t> divisor) {
  Pooling pooling = sliding(input, Count, kernel_size, stride, padding, {1}, ceil_mode, count_include_pad);
  if (divisor == 0) fail(Fault::argument, "`divisor_override` cannot be 0.");
  for (int64_t d = 0; divisor && d < Count; ++d) {
    for (Regions::Span& span : pooling[d].spans) span.divisor = d == 0 ? *divisor : 1;
  }
  return means(input, pooling);
}

Tensor avg_pool1d(const Tensor& input, const Shape& kernel_size, const std::optional<Shape>& stride,
                  const Shape& padding, bool ceil_mode, bool count_include_pad) {
  return avg_pool<1>(input, kernel_size, stride, padding, ceil_mode, count_include_pad, {});
}

template <int64_t Count>
Value adaptive_max_pool(const Tensor& input, const Argument& output_size, bool return_indices) {
  return maxima(input, adaptive(input, adaptive_sizes(input, Count, output_size)), return_indices);
}

template <int64_t Count>
Tensor adaptive_avg_pool(const Tensor& input, const Argument& output_size) {
  return adaptive_means(input, adaptive_sizes(input, Count, output_size));
}

Traits max_pool3d_traits(const Arguments& arguments) {
  return only_if(!Argument(arguments, 6).as<bool>(), kAutocastWide);
}

const Family kPooling{
    {"nn.functional.max_pool1d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     max_pool<1>, kPerPlane},
    {"max_pool1d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     SameAs{"nn.functional.max_pool1d"}, kFunction},
    {"nn.functional.avg_pool1d(input, kernel_size, stride = none, padding = 0, ceil_mode = false, "
     "count_include_pad = true)",
     avg_pool1d, kPerPlane},
    {"avg_pool1d(input, kernel_size, stride = none, padding = 0, ceil_mode = false, "
     "count_include_pad = true)",
     SameAs{"nn.functional.avg_pool1d"}, kFunction},
    {"nn.functional.adaptive_max_pool1d(input, output_size, return_indices = false)", adaptive_max_pool<1>, kPerPlane},
    {"nn.functional.adaptive_avg_pool1d(input, output_size)", adaptive_avg_pool<1>, kPerPlane},
    {"adaptive_avg_pool1d(input, output_size)", SameAs{"nn.functional.adaptive_avg_pool1d"}, kFunction},
    {"nn.functional.max_pool2d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     max_pool<2>, kPerPlane},
    {"max_pool2d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     SameAs{"nn.functional.max_pool2d"}, kFunction},
    {"nn.functional.avg_pool2d(input, kernel_size, stride = none, padding = 0, ceil_mode = false, "
     "count_include_pad = true, divisor_override = none)",
     avg_pool<2>, kPerPlane},
    {"nn.functional.adaptive_max_pool2d(input, output_size, return_indices = false)", adaptive_max_pool<2>, kPerPlane},
    {"nn.functional.adaptive_avg_pool2d(input, output_size)", adaptive_avg_pool<2>, kPerPlane},
    {"nn.functional.max_pool3d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     max_pool<3>, kPerPlane, max_pool3d_traits},
    {"max_pool3d(input, kernel_size, stride = none, padding = 0, dilation = 1, ceil_mode = false, "
     "return_indices = false)",
     SameAs{"nn.functional.max_pool3d"}, kFunction},
    {"nn.functional.avg_pool3d(input, kernel_size, stride = none, padding = 0, ceil_mode = false, "
     "count_include_pad = true, divisor_override = none)",
     avg_pool<3>, kPerPlane | kAutocastWide},
    {"nn.functional.adaptive_max_pool3d(input, output_size, return_indices = false)", adaptive_max_pool<3>,
     kPerPlane | kAutocastWide},
    {"nn.functional.adaptive_avg_pool3d(input, output_size)", adaptive_avg_pool<3>, kPerPlane | kAutocastWide},
};

}  // namespace

Tensor adaptive_means(const Tensor& input, const Shape& sizes) { return means(input, adaptive(input, sizes)); }

}  // namespace qt::ops
