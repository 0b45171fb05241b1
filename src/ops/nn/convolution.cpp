// Convolutions and their transposes.
#include "cpu/nn/convolution.h"

#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

using cpu::Convolution, cpu::ConvolutionPart, cpu::kInput, cpu::kOutput;

// The gradient in a part is the same op, with the result's gradient in the result's place.
Tensor contract(const Convolution& convolution, ConvolutionPart wanted, const std::array<Tensor, 3>& parts,
                const Tensor& bias = {}) {
  const auto first = static_cast<ConvolutionPart>((wanted + 1) % 3);
  const auto second = static_cast<ConvolutionPart>((wanted + 2) % 3);
  const auto rule = [&](ConvolutionPart own, ConvolutionPart other) {
    return [=](In grad, In saved) {
      std::array<Tensor, 3> given;
      given[wanted] = grad;
      given[other] = saved;
      return contract(convolution, own, given);
    };
  };
  Record record("ConvolutionBackward0", cpu::convolve(convolution, wanted, parts, bias));
  record.wrt(parts[first], rule(first, second), parts[second]).wrt(parts[second], rule(second, first), parts[first]);
  if (!bias.defined()) return record;
  return record.wrt(bias, [shape = bias.shape()](In grad) {
    Dims others = all_dims(grad.rank());
    others.erase(others.begin() + 1);
    return reshape(sum(grad, others), shape);
  });
}

// One call, with its operands as batches of the type that they compute in.
class Call {
 public:
  Call(const Operand& input, const Operand& weight, const MaybeOperand& bias, int64_t dims, bool transposed,
       int64_t groups)
      : batched_(input.rank() == dims + 2), dtype_(layer_dtype({input, weight}, bias)), bias_(bias) {
    if ((!batched_ && input.rank() != dims + 1) || weight.rank() != dims + 2) {
      fail(Fault::shape, "needs an input of ", dims + 1, " or ", dims + 2, " dims and a weight of ", dims + 2,
           ", not shapes ", input.shape(), " and ", weight.shape(), ".");
    }
    if (groups < 1 || groups > INT32_MAX || weight.size(0) % groups != 0)
      fail(Fault::argument, "`groups` must divide the weight's first size, ", weight.size(0), ", and is ", groups, ".");
    const int64_t channels = transposed ? weight.size(0) : element_count({weight.size(1), groups});
    if (input.size(-dims - 1) != channels) {
      fail(Fault::shape, "a weight of shape ", weight.shape(), " in ", counted(groups, "group"), " needs ",
           counted(channels, "channel"), ", and the input of shape ", input.shape(), " has ", input.size(-dims - 1),
           ".");
    }
    input_ = computed(batched_ ? input : Operand(unsqueeze(input, 0)), dtype_);
    weight_ = computed(weight, dtype_);
    per_dim({weight.shape().begin() + 2, weight.shape().end()}, dims, 1, "kernel_size");
  }

  const Tensor& input() const { return input_; }

  Tensor result(const Convolution& convolution, ConvolutionPart wanted) const {
    std::array<Tensor, 3> parts;
    parts[wanted == kOutput ? kInput : kOutput] = input_;
    parts[cpu::kWeight] = weight_;
    const Tensor bias =
        bias_ ? per_channel(computed(*bias_, dtype_), convolution.shapes[wanted][1], 0, "bias") : Tensor();
    return cast(drop_dims(contract(convolution, wanted, parts, bias), {0}, batched_), dtype_);
  }

 private:
  bool batched_;
  DType dtype_;
  MaybeOperand bias_;
  Tensor input_;
  Tensor weight_;
};

template <int64_t Count>
Tensor conv(const Operand& input, const Operand& weight, const MaybeOperand& bias, const Shape& stride,
            const Argument& padding, const Shape& dilation, int64_t groups) {
  const Call call(input, weight, bias, Count, false, groups);
  const std::string mode = padding.value().get<Strings>() != nullptr ? padding.as<std::string>() : "sizes";
  if (mode != "same" && mode != "valid" && padding.value().get<Strings>() != nullptr)
    padding.reject(R"(sizes, "same" or "valid")");
  Convolution c{{call.input().shape(), weight.shape(), {call.input().size(0), weight.size(0)}},
                per_dim(stride, Count, 1, "stride"),
                per_dim(mode == "sizes" ? padding.as<Shape>() : Shape{0}, Count, 0, "padding"),
                per_dim(dilation, Count, 1, "dilation"),
                groups};
  for (int64_t d = 0; d < Count; ++d) {
    const int64_t reach = c.dilation[d] * (weight.size(2 + d) - 1);
    const int64_t room = call.input().size(2 + d) + (mode == "same" ? reach : 2 * c.padding[d]);
    if (mode == "same" && c.stride[d] != 1) fail(Fault::argument, "padding = \"same\" needs a stride of 1.");
    if (mode == "same") c.padding[d] = reach / 2;
    if (room <= reach) {
      fail(Fault::shape, "the kernel spans ", reach + 1, ", but the input of shape ", input.shape(), " has only ", room,
           " with its padding.");
    }
    c.shapes[kOutput].push_back((room - reach - 1) / c.stride[d] + 1);
  }
  return call.result(c, kOutput);
}

template <int64_t Count>
Tensor conv_transpose(const Operand& input, const Operand& weight, const MaybeOperand& bias, const Shape& stride,
                      const Shape& padding, const Shape& output_padding, int64_t groups, const Shape& dilation) {
  const Call call(input, weight, bias, Count, true, groups);
  Convolution c{
      {Shape{call.input().size(0), element_count({weight.size(1), groups})}, weight.shape(), call.input().shape()},
      per_dim(stride, Count, 1, "stride"),
      per_dim(padding, Count, 0, "padding"),
      per_dim(dilation, Count, 1, "dilation"),
      groups};
  const Shape extra = per_dim(output_padding, Count, 0, "output_padding");
  for (int64_t d = 0; d < Count; ++d) {
    if (extra[d] >= std::max(c.stride[d], c.dilation[d]))
      fail(Fault::argument, "`output_padding` must be less than the stride or the dilation.");
    const int64_t size = element_count({call.input().size(2 + d), c.stride[d]}) - c.stride[d] - 2 * c.padding[d] +
                         c.dilation[d] * (weight.size(2 + d) - 1) + extra[d] + 1;
    if (size < 1)
      fail(Fault::shape, "the padding ", c.padding, " leaves no output from the shape ", input.shape(), ".");
    c.shapes[kInput].push_back(size);
  }
  return call.result(c, kInput);
}

const Family kConvolution{
    {"nn.functional.conv1d(input, weight, bias = none, stride = 1, padding = 0, dilation = 1, groups = 1)", conv<1>,
     kAutocastNarrow},
    {"conv1d(input, weight, bias = none, stride = 1, padding = 0, dilation = 1, groups = 1)",
     SameAs{"nn.functional.conv1d"}, kFunction},
    {"nn.functional.conv_transpose1d(input, weight, bias = none, stride = 1, padding = 0, output_padding = 0, "
     "groups = 1, dilation = 1)",
     conv_transpose<1>, kAutocastNarrow},
    {"conv_transpose1d(input, weight, bias = none, stride = 1, padding = 0, output_padding = 0, "
     "groups = 1, dilation = 1)",
     SameAs{"nn.functional.conv_transpose1d"}, kFunction},
    {"nn.functional.conv2d(input, weight, bias = none, stride = 1, padding = 0, dilation = 1, groups = 1)", conv<2>,
     kAutocastNarrow},
    {"conv2d(input, weight, bias = none, stride = 1, padding = 0, dilation = 1, groups = 1)",
     SameAs{"nn.functional.conv2d"}, kFunction},
    {"nn.functional.conv_transpose2d(input, weight, bias = none, stride = 1, padding = 0, output_padding = 0, "
     "groups = 1, dilation = 1)",
     conv_transpose<2>, kAutocastNarrow},
    {"conv_transpose2d(input, weight, bias = none, stride = 1, padding = 0, output_padding = 0, "
     "groups = 1, dilation = 1)",
     SameAs{"nn.functional.conv_transpose2d"}, kFunction},
    {"nn.functional.conv3d(input, weight, bias = none, stride = 1, padding = 0, dilation = 1, groups = 1)", conv<3>,
     kAutocastNarrow},
    {"conv3d(input, weight, bias = none, stride = 1, padding = 0, dilation = 1, groups = 1)",
     SameAs{"nn.functional.conv3d"}, kFunction},
    {"nn.functional.conv_transpose3d(input, weight, bias = none, stride = 1, padding = 0, output_padding = 0, "
     "groups = 1, dilation = 1)",
     conv_transpose<3>, kAutocastNarrow},
    {"conv_transpose3d(input, weight, bias = none, stride = 1, padding = 0, output_padding = 0, "
     "groups = 1, dilation = 1)",
     SameAs{"nn.functional.conv_transpose3d"}, kFunction},
};

}  // namespace
}  // namespace qt::ops
