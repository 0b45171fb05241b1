#' Layers as functions
#'
#' These work in every floating dtype, and have first and second derivatives. 16-bit floats compute in `float32` and
#' round once. A size such as `stride` is one number, or one for each dim. Images are `[N, C, H, W]`: samples,
#' channels, height and width. Sequences are `[N, C, L]`, and volumes `[N, C, D, H, W]`. Convolution and pooling also
#' take one sample without its `N`.
#' @seealso [losses], [layers]
#' @eval op_docs("functional")
#' @examples
#' nnf <- torch$nn$functional
#' image <- torch$arange(16)$view(1, 4, 4)
#' nnf$conv2d(image, torch$ones(1, 1, 3, 3), padding = "same")
#' nnf$max_pool2d(image, 2)
#' nnf$gelu(quad(-10))
#' @include registry.R
NULL

help_page("functional")
page_arguments(
  weight = c(
    "These are the coefficients: the matrix of `linear()`, the filters of a convolution, the table of `embedding()`,",
    "the slopes of `prelu()`, or the factors that multiply a normalized result."
  ),
  bias = "This is added to the result, with one value for each output feature or channel. `NULL` adds nothing.",
  padding = c(
    "This many positions are added at both ends of each dimension. They hold zeros, which max pooling ignores. A",
    "convolution also takes `\"valid\"` for none, or `\"same\"` to keep the size. A transposed one removes them."
  ),
  size = "These are the new sizes of the dimensions after the channels.",
  mode = "This names the method, as described for `interpolate()` and `pad()`.",
  antialias = "If `TRUE`, an image that shrinks is smoothed.",
  p = "For dropout, this is the probability of a zero. For `normalize()`, it is the order of the norm.",
  eps = "This small number prevents a division by zero. It is added to a variance, or is the least length allowed.",
  running_mean = "This holds the running mean of each channel, which training updates in place.",
  running_var = "This holds the running variance of each channel, which training updates in place.",
  use_input_stats = "If `TRUE`, the input's own statistics are used, and otherwise the running ones.",
  `x1, x2` = "This is one of the two tensors to compare. They broadcast.",
  tensor = "This holds the labels, which count from 0.",
  num_classes = "This is the number of classes. With -1, it is one more than the largest label.",
  pad = c(
    "This has a pair of counts for each padded dim, the very last dim first: how many positions to add before, and",
    "how many after. A negative count removes positions."
  ),
  value = "This fills the new positions of a `\"constant\"` padding. `NULL` is 0.",
  alpha = "The result of `elu()` tends to `-alpha` far below 0.",
  beta = "The larger this is, the nearer the softplus is to `relu()`.",
  knots = c(
    "This is a vector that never decreases, or a matrix with such a row for each element of the input's last dim."
  ),
  degree = "This is the degree of the polynomial pieces, which is 3 for cubic splines.",
  phis = "These are the phases, of shape `[outputs, inputs, frequencies]`.",
  amplitudes = "These multiply the cosines, and have the shape `[outputs, inputs, frequencies]`.",
  ks = "This is the vector of frequencies."
)
op_help("nn$functional$linear", "Returns the affine map `input %**% t(weight) + bias`. The weight is `[out, in]`.")
op_help(
  "nn$functional$conv1d",
  "Returns the convolution of sequences with filters, along the last dim. Each output is the sum of a window of the",
  "input times a filter, plus the bias. The weight is `[out, in / groups, kL]`, and is not flipped."
)
op_help(
  "nn$functional$conv2d",
  "Returns the convolution of images with filters, along the last two dims. The weight is",
  "`[out, in / groups, kH, kW]`, and is not flipped."
)
op_help(
  "nn$functional$conv3d",
  "Returns the convolution of volumes with filters, along the last three dims. The weight is",
  "`[out, in / groups, kD, kH, kW]`, and is not flipped."
)
op_help(
  "nn$functional$conv_transpose1d",
  "Returns the transpose of a convolution along the last dim, which enlarges a sequence by the stride. The weight is",
  "`[in, out / groups, kL]`."
)
op_help(
  "nn$functional$conv_transpose2d",
  "Returns the transpose of a convolution along the last two dims, which enlarges an image by the stride. The weight",
  "is `[in, out / groups, kH, kW]`."
)
op_help(
  "nn$functional$conv_transpose3d",
  "Returns the transpose of a convolution along the last three dims, which enlarges a volume by the stride. The weight",
  "is `[in, out / groups, kD, kH, kW]`."
)
op_help("nn$functional$max_pool1d", "Returns the largest value in each window along the last dim.")
op_help("nn$functional$max_pool2d", "Returns the largest value in each window along the last two dims.")
op_help("nn$functional$max_pool3d", "Returns the largest value in each window along the last three dims.")
op_help("nn$functional$avg_pool1d", "Returns the mean of each window along the last dim.")
op_help("nn$functional$avg_pool2d", "Returns the mean of each window along the last two dims.")
op_help("nn$functional$avg_pool3d", "Returns the mean of each window along the last three dims.")
op_help(
  "nn$functional$adaptive_max_pool1d",
  "Returns the maxima of windows that are chosen to give the last dim the size `output_size`."
)
op_help(
  "nn$functional$adaptive_max_pool2d",
  "Returns the maxima of windows that are chosen to give the last two dims the sizes `output_size`."
)
op_help(
  "nn$functional$adaptive_max_pool3d",
  "Returns the maxima of windows that are chosen to give the last three dims the sizes `output_size`."
)
op_help(
  "nn$functional$adaptive_avg_pool1d",
  "Returns the means of windows that are chosen to give the last dim the size `output_size`."
)
op_help(
  "nn$functional$adaptive_avg_pool2d",
  "Returns the means of windows that are chosen to give the last two dims the sizes `output_size`."
)
op_help(
  "nn$functional$adaptive_avg_pool3d",
  "Returns the means of windows that are chosen to give the last three dims the sizes `output_size`."
)
op_help(
  "nn$functional$interpolate",
  "Returns the input with the dims after `[N, C]` resized, to a `size` or by a `scale_factor`. The mode `\"nearest\"`",
  "copies the pixel under the first corner of each new one, and `\"nearest-exact\"` that under its centre.",
  "`\"linear\"`, `\"bilinear\"` and `\"trilinear\"` blend neighbours along 1, 2 and 3 dims, `\"bicubic\"` fits cubics",
  "along 2, and `\"area\"` takes means. The nearest pixel is found exactly, so at a few sizes it is the neighbour of",
  "the one that PyTorch rounds to."
)
op_help(
  "nn$functional$pixel_shuffle",
  "Returns `[C * r^2, H, W]` rearranged into the larger image `[C, H * r, W * r]`, where `r` is the factor."
)
op_help(
  "nn$functional$pixel_unshuffle",
  "Returns `[C, H * r, W * r]` rearranged into the smaller image `[C * r^2, H, W]`, where `r` is the factor."
)
op_help(
  "nn$functional$unfold",
  "Returns each sliding window of an image as a column, in the shape `[N, C * kH * kW, windows]`."
)
op_help(
  "nn$functional$fold",
  "Returns the image whose sliding windows are the columns of the input, which is laid out as the result of `unfold()`",
  "is. Values are added where windows overlap."
)
op_help(
  "nn$functional$dropout1d",
  "Returns `[N, C, L]` or `[C, L]` with whole channels zeroed at random, and the others divided by `1 - p`."
)
op_help(
  "nn$functional$dropout2d",
  "Returns `[N, C, H, W]` with whole channels zeroed at random, and the others divided by `1 - p`. It takes an input",
  "of three dims to be `[N, C, L]`."
)
op_help(
  "nn$functional$dropout3d",
  "Returns `[N, C, D, H, W]` or `[C, D, H, W]` with whole channels zeroed at random, and the others divided by",
  "`1 - p`."
)
op_help(
  "nn$functional$group_norm",
  "Returns `(input - mean) / sqrt(variance + eps) * weight + bias`, with the statistics of each group of neighbouring",
  "channels, in each sample apart."
)
op_help(
  "nn$functional$instance_norm",
  "Returns `(input - mean) / sqrt(variance + eps) * weight + bias`, with the statistics of each channel of each sample",
  "apart, or else with the running statistics."
)
op_help(
  "nn$functional$batch_norm",
  "Returns `(input - mean) / sqrt(variance + eps) * weight + bias` for each channel. In training it uses the batch's",
  "statistics and updates the running ones, and otherwise it uses the running ones."
)
op_help(
  "nn$functional$layer_norm",
  "Returns `(input - mean) / sqrt(variance + eps) * weight + bias`, with the statistics of the last dims."
)
op_help(
  "rms_norm",
  "Returns `input / sqrt(mean(input^2) + eps) * weight`, with the mean over the last dims. `eps` defaults to the",
  "machine epsilon of the dtype, or of `float32` for 16-bit floats. Where PyTorch gives NaN for infinite elements,",
  "these count as equally large, and the others beside them as 0."
)
op_alias("nn$functional$rms_norm", "rms_norm")
op_help(
  "cosine_similarity",
  "Returns the cosine of the angle between the vectors along `dim`, which is their dot product over the product of",
  "their lengths. A length under `eps` counts as `eps`."
)
op_alias("nn$functional$cosine_similarity", "cosine_similarity")
op_help(
  "nn$functional$normalize",
  "Returns each vector along `dim` divided by its norm of order `p`, or by `eps` if that is larger."
)
op_help(
  "nn$functional$dropout",
  "Returns the input with each element zeroed with probability `p`, and the others divided by `1 - p`. Outside",
  "training it changes nothing. A seed drops the same elements in every dtype, but not those that PyTorch drops."
)
op_help(
  "nn$functional$embedding",
  "Returns the row of `weight` that each index in `input` names, counted from 0, along a new last dim."
)
op_help(
  "nn$functional$one_hot",
  "Returns each label as a row of an identity matrix, along a new last dim. Labels count from 0."
)
op_help(
  "nn$functional$pad",
  "Returns the input with positions added around its last dims. The mode `\"constant\"` fills them with `value`,",
  "`\"reflect\"` mirrors the input, `\"replicate\"` repeats its edge, and `\"circular\"` wraps around."
)
op_help("relu", "Returns the rectified linear unit `max(input, 0)` of each element.")
op_alias("nn$functional$relu", "relu")
op_help("nn$functional$leaky_relu", "Returns `input` where it is positive, and `negative_slope * input` elsewhere.")
op_help("nn$functional$elu", "Returns `input` where it is positive, and `alpha * expm1(input)` elsewhere.")
op_help(
  "nn$functional$gelu",
  "Returns `input * pnorm(input)`, which is the input times its normal probability, or an approximation of that."
)
op_help("nn$functional$silu", "Returns `input * sigmoid(input)`, which is also called swish.")
op_help(
  "nn$functional$softplus",
  "Returns `log1p(exp(beta * input)) / beta`, which is a smooth `relu()`. It is linear past the threshold."
)
op_help("nn$functional$logsigmoid", "Returns `log(sigmoid(input))`, and keeps its digits in both tails.")
op_help("nn$functional$mish", "Returns `input * tanh(softplus(input))` for each element.")
op_help("nn$functional$glu", "Returns the first half of the input along `dim`, times the sigmoid of the second half.")
op_help(
  "prelu",
  "Returns `input` where it is positive, and `weight * input` elsewhere. The slopes in `weight` can be learned, and",
  "there is either one, or one for each channel of dim 1."
)
op_alias("nn$functional$prelu", "prelu")
op_help(
  "selu",
  "Returns about `1.0507 * elu(input, 1.6733)`. With those constants, a standard normal input gives a mean of 0 and a",
  "variance of 1."
)
op_alias("nn$functional$selu", "selu")
op_help("nn$functional$selu_", "Overwrites the input with `selu(input)`, and returns it.")
op_help(
  "nn$functional$hardtanh",
  "Returns the input limited to the range from `min_val` to `max_val`. The gradient on a bound is 0."
)
op_help("nn$functional$hardtanh_", "Overwrites the input with `hardtanh(input, min_val, max_val)`, and returns it.")
op_help("nn$functional$relu6", "Returns the input limited to the range from 0 to 6.")
op_help("nn$functional$hardsigmoid", "Returns `relu6(input + 3) / 6`, which is a sigmoid made of straight lines.")
op_help("nn$functional$hardswish", "Returns `input * hardsigmoid(input)` for each element.")
op_help("nn$functional$sigmoid", "Returns the logistic function `1 / (1 + exp(-input))`. See [hyperbolic].")
op_help("nn$functional$tanh", "Returns the hyperbolic tangent of each element. See [hyperbolic].")
op_help("nn$functional$softmax", "Returns `exp(input) / sum(exp(input))` along `dim`. See [softmax].")
op_help("nn$functional$log_softmax", "Returns `input - log(sum(exp(input)))` along `dim`. See [softmax].")
op_help("nn$functional$scaled_cosine", "Returns `cos(input) * weight`. PyTorch lacks this function.")
op_help(
  "nn$functional$bspline_basis",
  "Returns the value of each B-spline of this degree on these knots, along a new last dim, as",
  "`splines::splineDesign()` does with `ord = degree + 1` and `outer.ok = TRUE`. PyTorch lacks this function."
)
op_help(
  "nn$functional$kan",
  "Returns the outputs of a Kolmogorov-Arnold layer. Output `o` is the sum of",
  "`amplitudes[o, i, k] * cos(ks[k] * input[i] + phis[o, i, k])` over `i` and `k`. Leading dims of the input are a",
  "batch. PyTorch lacks this function."
)
for (name in c(
  paste0(rep(c("conv", "conv_transpose", "max_pool"), each = 3), 1:3, "d"),
  c("avg_pool1d", "adaptive_avg_pool1d", "pixel_shuffle", "pixel_unshuffle", "group_norm")
)) {
  op_alias(name, paste0("nn$functional$", name))
}
