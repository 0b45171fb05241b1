// Moving the patches of an image into channels, and back.
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

// The windows that slide over an image with its padding.
class Windows {
 public:
  Windows(const Shape& image, const Shape& kernel_size, const Shape& dilation, const Shape& padding,
          const Shape& stride)
      : image_(image),
        kernel_(per_dim(kernel_size, 2, 1, "kernel_size")),
        dilation_(per_dim(dilation, 2, 1, "dilation")),
        padding_(per_dim(padding, 2, 0, "padding")),
        stride_(per_dim(stride, 2, 1, "stride")) {
    for (int d = 0; d < 2; ++d) {
      const int64_t reach = dilation_[d] * (kernel_[d] - 1) + 1;
      padded_.push_back(image[d] + 2 * padding_[d]);
      if (padded_[d] < reach) {
        fail(Fault::shape, "the kernel spans ", reach, ", but an image of size ", image, " has only ", padded_[d],
             " with its padding.");
      }
      counts_.push_back((padded_[d] - reach) / stride_[d] + 1);
    }
  }

  int64_t taps() const { return element_count(kernel_); }
  int64_t count() const { return element_count(counts_); }

  Tensor blank(const Shape& planes, DType dtype) const {
    return zeros(concatenated(planes, {element_count(padded_)}), dtype);
  }
  // The view of the image in flat, padded planes.
  Tensor inside(const Tensor& planes) const {
    const int64_t dim = planes.rank() - 1;
    const Tensor padded = reshape(planes, concatenated({planes.shape().begin(), planes.shape().end() - 1}, padded_));
    return slice(slice(padded, dim, padding_[0], image_[0]), dim + 1, padding_[1], image_[1]);
  }
  // Each tap of all the windows in turn, in such planes.
  Selection selection(const Tensor& planes) const {
    require_room(element_count({taps(), count()}), sizeof(int64_t));
    const auto places = [&](int d) {
      return unsqueeze(counting(kernel_[d]) * dilation_[d], 1) + counting(counts_[d]) * stride_[d];
    };
    const Tensor rows = reshape(places(0) * padded_[1], {kernel_[0], 1, counts_[0], 1});
    return slabs(planes.shape(), flattened(rows + unsqueeze(places(1), 1)), planes.rank() - 1);
  }

 private:
  Shape image_;
  Shape kernel_;
  Shape dilation_;
  Shape padding_;
  Shape stride_;
  Shape padded_;
  Shape counts_;
};

Shape all_but_last(const Tensor& input, int64_t count) { return {input.shape().begin(), input.shape().end() - count}; }

Tensor unfold_patches(const Tensor& input, const Shape& kernel_size, const Shape& dilation, const Shape& padding,
                      const Shape& stride) {
  if (input.rank() != 3 && input.rank() != 4)
    fail(Fault::shape, "needs the shape [N, C, H, W] or [C, H, W], not ", input.shape(), ".");
  const Windows windows({input.size(-2), input.size(-1)}, kernel_size, dilation, padding, stride);
  const Tensor planes = windows.blank(all_but_last(input, 2), input.dtype());
  assign(windows.inside(planes), input);
  const Shape columns{element_count({input.size(-3), windows.taps()}), windows.count()};
  return named("Im2ColBackward0",
               reshape(pick(planes, windows.selection(planes)), concatenated(all_but_last(input, 3), columns)));
}

Tensor fold_patches(const Tensor& input, const Shape& output_size, const Shape& kernel_size, const Shape& dilation,
                    const Shape& padding, const Shape& stride) {
  const Windows windows(per_dim(output_size, 2, 1, "output_size"), kernel_size, dilation, padding, stride);
  if ((input.rank() != 2 && input.rank() != 3) || input.size(-2) % windows.taps() != 0 ||
      input.size(-1) != windows.count()) {
    fail(Fault::shape, "needs the shape [N, C * ", windows.taps(), ", ", windows.count(),
         "], with or without N, for these windows, not ", input.shape(), ".");
  }
  const Shape leading = concatenated(all_but_last(input, 2), {input.size(-2) / windows.taps()});
  const Tensor terms =
      reshape(widened(input), concatenated(leading, {element_count({windows.taps(), windows.count()})}));
  const Tensor planes = windows.blank(leading, terms.dtype());
  put(planes, windows.selection(planes), terms, true);
  return named("Col2ImBackward0", cast(clone(windows.inside(planes)), input.dtype()));
}

// Splits the last three dims into five, puts those in another order, and merges them into three again.
Tensor regrouped(const Tensor& input, const Shape& split, const Dims& order, const Shape& merged) {
  const Shape leading = all_but_last(input, 3);
  const Tensor parts = reshape(input, concatenated({element_count(leading)}, split));
  return reshape(clone(permute(parts, order)), concatenated(leading, merged));
}

Tensor pixel_shuffle(const Tensor& input, int64_t factor) {
  require_dims(input, 3);
  per_dim({factor}, 1, 1, "upscale_factor");
  if (input.size(-3) % (factor * factor) != 0)
    fail(Fault::shape, "the channels of the shape ", input.shape(), " must be a multiple of ", factor * factor, ".");
  const int64_t channels = input.size(-3) / (factor * factor);
  const Shape merged{channels, element_count({input.size(-2), factor}), element_count({input.size(-1), factor})};
  return named("PixelShuffleBackward0", regrouped(input, {channels, factor, factor, input.size(-2), input.size(-1)},
                                                  {0, 1, 4, 2, 5, 3}, merged));
}

Tensor pixel_unshuffle(const Tensor& input, int64_t factor) {
  require_dims(input, 3);
  per_dim({factor}, 1, 1, "downscale_factor");
  if (input.size(-2) % factor != 0 || input.size(-1) % factor != 0)
    fail(Fault::shape, "the last two sizes of the shape ", input.shape(), " must be multiples of ", factor, ".");
  const Shape merged{element_count({input.size(-3), factor, factor}), input.size(-2) / factor, input.size(-1) / factor};
  return named("PixelUnshuffleBackward0",
               regrouped(input, {input.size(-3), merged[1], factor, merged[2], factor}, {0, 1, 3, 5, 2, 4}, merged));
}

const Family kPatches{
    {"nn.functional.unfold(input, kernel_size, dilation = 1, padding = 0, stride = 1)", unfold_patches, kComplex},
    {"nn.functional.fold(input, output_size, kernel_size, dilation = 1, padding = 0, stride = 1)", fold_patches,
     kComplex},
    {"nn.functional.pixel_shuffle(input, upscale_factor)", pixel_shuffle, kComplex},
    {"pixel_shuffle(input, upscale_factor)", SameAs{"nn.functional.pixel_shuffle"}, kFunction},
    {"nn.functional.pixel_unshuffle(input, downscale_factor)", pixel_unshuffle, kComplex},
    {"pixel_unshuffle(input, downscale_factor)", SameAs{"nn.functional.pixel_unshuffle"}, kFunction},
};

}  // namespace
}  // namespace qt::ops
