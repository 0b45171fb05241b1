#' Layers as functions
#'
#' These work in every floating dtype, and have first and second derivatives. 16-bit floats compute in `float32` and
#' round once. A size such as `stride` is one number, or one for each dim. Images are `[N, C, H, W]` or `[C, H, W]`.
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
op_help("nn$functional$conv_transpose2d", "Its transpose. The weight is `[in, out / groups, kH, kW]`.")
op_help("nn$functional$max_pool2d", "The largest value in each window.")
op_help("nn$functional$avg_pool2d", "The mean of each window.")
op_help("nn$functional$adaptive_max_pool2d", "Maxima, with windows that give this size.")
op_help("nn$functional$adaptive_avg_pool2d", "Means, likewise.")
op_help(
  "nn$functional$batch_norm",
  "Standardizes each channel. In training it uses the batch's statistics, and updates the running ones."
)
op_help("nn$functional$layer_norm", "Standardizes over the last dims.")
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
op_help("nn$functional$sigmoid", "See [hyperbolic].")
op_help("nn$functional$tanh", "See [hyperbolic].")
op_help("nn$functional$softmax", "See [softmax].")
op_help("nn$functional$log_softmax", "See [softmax].")
op_help("nn$functional$scaled_cosine", "`cos(input) * weight`. PyTorch lacks this and the next.")
op_help(
  "nn$functional$kan",
  paste(
    "A Kolmogorov-Arnold layer. Output `o` sums `amplitudes[o, i, k] * cos(ks[k] * input[i] + phis[o, i, k])` over",
    "`i` and `k`. Leading dims of the input are a batch."
  )
)
