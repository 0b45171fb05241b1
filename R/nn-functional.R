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
op_help("nn$functional$linear", "`input %**% t(weight) + bias`.")
op_help("nn$functional$conv1d", "Convolution along the last dim. `padding` may be `\"same\"` or `\"valid\"`.")
op_help("nn$functional$conv2d", "The same along the last two.")
op_help("nn$functional$conv3d", "The same along the last three.")
op_help("conv1d", "Another name for `torch$nn$functional$conv1d()`.")
op_help("conv2d", "Another name for `torch$nn$functional$conv2d()`.")
op_help("conv3d", "Another name for `torch$nn$functional$conv3d()`.")
op_help(
  "nn$functional$conv_transpose1d",
  "The transpose of a convolution along the last dim. The weight is `[in, out / groups, ...]`."
)
op_help("nn$functional$conv_transpose2d", "The same along the last two.")
op_help("nn$functional$conv_transpose3d", "The same along the last three.")
op_help("nn$functional$max_pool1d", "The largest value in each window along the last dim.")
op_help("nn$functional$max_pool2d", "The same along the last two.")
op_help("nn$functional$max_pool3d", "The same along the last three.")
op_help("nn$functional$avg_pool1d", "The mean of each window along the last dim.")
op_help("nn$functional$avg_pool2d", "The same along the last two.")
op_help("nn$functional$avg_pool3d", "The same along the last three.")
op_help("nn$functional$adaptive_max_pool1d", "Maxima, with windows that give the last dim this size.")
op_help("nn$functional$adaptive_max_pool2d", "The same along the last two.")
op_help("nn$functional$adaptive_max_pool3d", "The same along the last three.")
op_help("nn$functional$adaptive_avg_pool1d", "Means, with windows that give the last dim this size.")
op_help("nn$functional$adaptive_avg_pool2d", "The same along the last two.")
op_help("nn$functional$adaptive_avg_pool3d", "The same along the last three.")
op_help(
  "nn$functional$interpolate",
  paste(
    "Resizes the dims after `[N, C]`, to a `size` or by a `scale_factor`. `\"nearest\"` copies the pixel under the",
    "first corner of each new one, and `\"nearest-exact\"` that under its centre. `\"linear\"`, `\"bilinear\"` and",
    "`\"trilinear\"` blend neighbours along 1, 2 and 3 dims, `\"bicubic\"` fits cubics along 2, and `\"area\"` takes",
    "means. With `align_corners`, the centres of the corner pixels stay in place, and otherwise the outer edges",
    "do. With `recompute_scale_factor`, the factor only sets the size. `antialias` smooths an image that shrinks.",
    "The nearest pixel is found exactly, so at a few sizes it is the neighbour of the one that PyTorch rounds to."
  )
)
op_help(
  "nn$functional$pixel_shuffle",
  "Rearranges `[C * r^2, H, W]` into `[C, H * r, W * r]`, where `r` is the factor."
)
op_help("nn$functional$pixel_unshuffle", "Undoes that.")
op_help("nn$functional$unfold", "Makes each window of an image a column, in the shape `[N, C * kH * kW, windows]`.")
op_help("nn$functional$fold", "Puts such columns back into an image, and adds them where windows overlap.")
op_help(
  "nn$functional$dropout1d",
  "Zeroes whole channels of `[N, C, L]` or `[C, L]` at random, and scales up the others."
)
op_help("nn$functional$dropout2d", "The same for `[N, C, H, W]`. It takes three dims to be `[N, C, L]`.")
op_help("nn$functional$dropout3d", "The same for `[N, C, D, H, W]` or `[C, D, H, W]`.")
op_help("nn$functional$group_norm", "Standardizes each group of neighbouring channels, in each sample apart.")
op_help(
  "nn$functional$instance_norm",
  "Standardizes each channel of each sample apart, or else by the running statistics."
)
op_help(
  "nn$functional$batch_norm",
  "Standardizes each channel. In training it uses the batch's statistics, and updates the running ones."
)
op_help("nn$functional$layer_norm", "Standardizes over the last dims.")
op_help(
  "rms_norm",
  paste(
    "`input / sqrt(mean(input^2) + eps) * weight`, with the mean over the last dims.",
    "`eps` defaults to the machine epsilon of the dtype, or of `float32` for 16-bit floats."
  )
)
op_help("nn$functional$rms_norm", "The same.")
op_help(
  "cosine_similarity",
  "The cosine of the angle between vectors along `dim`. A length under `eps` counts as `eps`."
)
op_help("nn$functional$cosine_similarity", "The same.")
op_help("nn$functional$normalize", "Divides by the norm.")
op_help(
  "nn$functional$dropout",
  "Zeroes elements at random. A seed drops the same ones in every dtype, but not PyTorch's."
)
op_help("nn$functional$embedding", "The rows of `weight`, counted from 0.")
op_help("nn$functional$one_hot", "Labels that count from 0, as rows of an identity matrix.")
op_help(
  "nn$functional$pad",
  "Pads the last dims, the very last first. The other modes are `\"reflect\"`, `\"replicate\"` and `\"circular\"`."
)
op_help("relu", "`max(input, 0)`.")
op_help("nn$functional$relu", "The same.")
op_help("nn$functional$leaky_relu", "With a slope below 0.")
op_help("nn$functional$elu", "With `alpha * expm1(input)` below 0.")
op_help("nn$functional$gelu", "The input times its normal probability, or the `\"tanh\"` approximation.")
op_help("nn$functional$silu", "The input times its sigmoid.")
op_help(
  "nn$functional$softplus",
  "`log1p(exp(beta * input)) / beta`, and linear past the threshold: by default 20, or 80 in `float128`."
)
op_help("nn$functional$logsigmoid", "`log(sigmoid(input))`, which keeps its digits in both tails.")
op_help("nn$functional$mish", "`input * tanh(softplus(input))`.")
op_help("nn$functional$glu", "The first half along `dim`, times the sigmoid of the second half.")
op_help("prelu", "`leaky_relu()` with slopes that can be learned: one, or one for each channel of dim 1.")
op_help("nn$functional$prelu", "The same.")
op_help("selu", "`elu()`, scaled so that a standard normal input gives a mean of 0 and a variance of 1.")
op_help("nn$functional$selu", "The same.")
op_help("nn$functional$selu_", "The same, in place.")
op_help("nn$functional$hardtanh", "The input, held between two bounds. The gradient on a bound is 0.")
op_help("nn$functional$hardtanh_", "The same, in place.")
op_help("nn$functional$relu6", "The input, held between 0 and 6.")
op_help("nn$functional$hardsigmoid", "`relu6(input + 3) / 6`.")
op_help("nn$functional$hardswish", "The input times its `hardsigmoid()`.")
op_help("nn$functional$sigmoid", "See [hyperbolic].")
op_help("nn$functional$tanh", "See [hyperbolic].")
op_help("nn$functional$softmax", "See [softmax].")
op_help("nn$functional$log_softmax", "See [softmax].")
op_help("nn$functional$scaled_cosine", "`cos(input) * weight`. PyTorch lacks this and the next two.")
op_help(
  "nn$functional$bspline_basis",
  paste(
    "The value of each B-spline of this degree on these knots, along a new last dim, as from `splines::splineDesign()`",
    "with `ord = degree + 1` and `outer.ok = TRUE`. `knots` is a vector that never decreases, or a matrix with such a",
    "row for each element of the input's last dim."
  )
)
op_help(
  "nn$functional$kan",
  paste(
    "A Kolmogorov-Arnold layer. Output `o` sums `amplitudes[o, i, k] * cos(ks[k] * input[i] + phis[o, i, k])` over",
    "`i` and `k`. Leading dims of the input are a batch."
  )
)
