# Layers that apply an activation.

#' @include nn-layers.R
NULL

help_page("layers")

unless_false <- function(options) Filter(Negate(isFALSE), options)
function_layer(
  "ReLU",
  "relu",
  alist(inplace = FALSE),
  "Makes a layer that returns `max(input, 0)` for each element.",
  shown = unless_false
)
function_layer(
  "LeakyReLU",
  "leaky_relu",
  alist(negative_slope = 0.01, inplace = FALSE),
  "Makes a layer that returns `input` where it is positive, and `negative_slope * input` elsewhere.",
  shown = unless_false
)
function_layer(
  "ELU",
  "elu",
  alist(alpha = 1, inplace = FALSE),
  "Makes a layer that returns `input` where it is positive, and `alpha * expm1(input)` elsewhere.",
  shown = unless_false
)
function_layer(
  "GELU",
  "gelu",
  alist(approximate = "none"),
  "Makes a layer that returns `input * pnorm(input)`, or an approximation of that.",
  shown = function(options) {
    list(approximate = sQuote(python_text(options$approximate), FALSE))
  }
)
function_layer(
  "SiLU",
  "silu",
  alist(inplace = FALSE),
  "Makes a layer that returns `input * sigmoid(input)`.",
  shown = unless_false
)
function_layer(
  "Softplus",
  "softplus",
  alist(beta = 1, threshold = NULL),
  "Makes a layer that returns `log1p(exp(beta * input)) / beta`.",
  shown = function(options) {
    list(beta = options$beta, threshold = options$threshold %||% 20)
  }
)
function_layer(
  "Sigmoid",
  "sigmoid",
  list(),
  "Makes a layer that returns the logistic function `1 / (1 + exp(-input))`."
)
function_layer("Tanh", "tanh", list(), "Makes a layer that returns the hyperbolic tangent of each element.")
softmax_inputs <- alist(input = required, dtype = NULL)
function_layer(
  "Softmax",
  "softmax",
  alist(dim = required),
  "Makes a layer that returns the probabilities `exp(input) / sum(exp(input))` along `dim`.",
  "dim",
  inputs = softmax_inputs
)
function_layer(
  "LogSoftmax",
  "log_softmax",
  alist(dim = required),
  "Makes a layer that returns the log-probabilities `input - log(sum(exp(input)))` along `dim`.",
  "dim",
  inputs = softmax_inputs
)
function_layer(
  "ReLU6",
  "relu6",
  alist(inplace = FALSE),
  "Makes a layer that limits its input to the range from 0 to 6.",
  shown = unless_false
)
function_layer(
  "SELU",
  "selu",
  alist(inplace = FALSE),
  "Makes a layer that returns about `1.0507 * elu(input, 1.6733)`, which keeps a mean of 0 and a variance of 1.",
  shown = unless_false
)
function_layer(
  "Mish",
  "mish",
  alist(inplace = FALSE),
  "Makes a layer that returns `input * tanh(softplus(input))`.",
  shown = unless_false
)
function_layer(
  "GLU",
  "glu",
  alist(dim = -1),
  "Makes a layer that returns the first half of its input along `dim`, times the sigmoid of the second half.",
  "dim"
)
function_layer(
  "Hardtanh",
  "hardtanh",
  alist(min_val = -1, max_val = 1, inplace = FALSE),
  "Makes a layer that limits its input to the range from `min_val` to `max_val`.",
  shown = unless_false
)
function_layer(
  "Hardswish",
  "hardswish",
  alist(inplace = FALSE),
  "Makes a layer that returns `input * relu6(input + 3) / 6`.",
  describe = no_settings
)
function_layer(
  "Hardsigmoid",
  "hardsigmoid",
  alist(inplace = FALSE),
  "Makes a layer that returns `relu6(input + 3) / 6`.",
  describe = no_settings
)
function_layer("LogSigmoid", "logsigmoid", list(), "Makes a layer that returns `log(sigmoid(input))`.")

layer(
  "PReLU",
  function(self, num_parameters = 1, init = 0.25) {
    keep(self, num_parameters = whole(num_parameters, 0, 1), init = init)
    self$add_weight("weight", num_parameters, "zeros")
    self$reset_parameters()
  },
  paste(
    "Makes a layer that returns `input` where it is positive, and `weight * input` elsewhere. It learns the slopes in",
    "`weight`, which start at `init`."
  ),
  forward = function(self, input) nn_functional("prelu")(input, self$weight),
  describe = function(self) python_arguments(settings(self, "num_parameters")),
  methods = list(reset_parameters = function(self) invisible(stored(self, "weight")$fill_(self$init)))
)

function_layer(
  "CosineSimilarity",
  "cosine_similarity",
  alist(dim = 1, eps = 1e-8),
  "Makes a layer that takes two inputs, and returns the cosine of the angle between them along `dim`.",
  "dim",
  inputs = alist(x1 = required, x2 = required),
  describe = no_settings
)
