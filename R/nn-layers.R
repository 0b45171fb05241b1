#' Layers
#'
#' Each is a [module][modules] with PyTorch's arguments, printed form and names of parameters, and after
#' `torch$manual_seed()` its initial weights. `dtype` is a dtype or a [policy][policies]. See [functional] for what
#' each computes.
#' @eval op_docs("layers")
#' @examples
#' torch$manual_seed(1)
#' model <- torch$nn$Sequential(
#'   torch$nn$Conv2d(1, 4, 3), torch$nn$ReLU(), torch$nn$MaxPool2d(2),
#'   torch$nn$Flatten(), torch$nn$Linear(36, 10)
#' )
#' model
#' model(torch$rand(5, 1, 8, 8))$shape
#' model[[1]]$bias
#' torch$manual_seed(NULL)
#' @include nn-layer-types.R
NULL

help_page("layers")

# PyTorch draws a weight, and then its bias, within 1 / sqrt(fan in).
reset_affine <- function(self) {
  members <- settings(self, c("weight", "bias"))
  fan <- prod(dim(members$weight)[-1])
  for (x in Filter(length, members)) {
    fill_uniform(x, if (fan > 0) 1 / sqrt(quad(fan)) else 0)
  }
}

add_affine <- function(self, shape, bias_size, bias) {
  self$add_weight("weight", shape, "zeros")
  if (check_flag(bias)) {
    self$add_weight("bias", bias_size, "zeros")
  } else {
    self$register_parameter("bias", NULL)
  }
  self$reset_parameters()
}

layer(
  "Linear",
  function(self, in_features = required, out_features = required, bias = TRUE) {
    keep(self, in_features = whole(in_features, 0, 1), out_features = whole(out_features, 0, 1))
    add_affine(self, c(out_features, in_features), out_features, bias)
  },
  "A dense layer.",
  forward = function(self, input) nn_functional("linear")(input, self$weight, self$bias),
  describe = function(self) {
    python_arguments(c(settings(self, c("in_features", "out_features")), bias = !is.null(self$bias)))
  },
  methods = list(reset_parameters = reset_affine)
)

layer(
  "Embedding",
  function(
    self,
    num_embeddings = required,
    embedding_dim = required,
    padding_idx = NULL,
    max_norm = NULL,
    norm_type = 2,
    scale_grad_by_freq = FALSE,
    sparse = FALSE
  ) {
    keep(self, num_embeddings = whole(num_embeddings, 0, 1), embedding_dim = whole(embedding_dim, 0, 1))
    if (!is.null(padding_idx)) {
      rows <- self$num_embeddings
      padding_idx <- as.integer(check_count(padding_idx, -rows, rows - 1) %% rows)
    }
    keep(
      self,
      padding_idx = padding_idx,
      max_norm = max_norm,
      norm_type = norm_type,
      scale_grad_by_freq = check_flag(scale_grad_by_freq),
      sparse = check_flag(sparse)
    )
    self$add_weight("weight", c(num_embeddings, embedding_dim), "zeros")
    self$reset_parameters()
  },
  "A table of vectors.",
  methods = list(reset_parameters = function(self) {
    weight <- stored(self, "weight")$normal_()
    if (!is.null(self$padding_idx)) {
      weight$select(0, self$padding_idx)$zero_()
    }
    invisible()
  }),
  # Only the rows that are looked up are cast. Indices never are.
  casts = FALSE,
  forward = function(self, input) {
    options <- settings(self, c("weight", "padding_idx", "max_norm", "norm_type", "scale_grad_by_freq", "sparse"))
    do.call(nn_functional("embedding"), c(list(input), options))$to(dtype = self$dtype_policy$compute_dtype)
  },
  describe = function(self) {
    changed <- c(
      padding_idx = !is.null(self$padding_idx),
      max_norm = !is.null(self$max_norm),
      norm_type = !identical(self$norm_type, 2) && !identical(self$norm_type, 2L),
      scale_grad_by_freq = self$scale_grad_by_freq
    )
    toString(c(
      self$num_embeddings,
      self$embedding_dim,
      if (any(changed)) python_arguments(settings(self, names(which(changed))))
    ))
  }
)

layer(
  "Dropout",
  function(self, p = 0.5, inplace = FALSE) {
    nn_functional("dropout")(0, p, FALSE, inplace)
    keep(self, p = p, inplace = inplace)
  },
  "Drops elements in training.",
  forward = function(self, input) nn_functional("dropout")(input, self$p, self$training, self$inplace),
  describe = function(self) python_arguments(settings(self, c("p", "inplace")))
)

layer(
  "Flatten",
  function(self, start_dim = 1, end_dim = -1) {
    keep(self, start_dim = whole(start_dim, -64, 1), end_dim = whole(end_dim, -64, 1))
  },
  "Merges dims.",
  forward = function(self, input) torch$flatten(input, self$start_dim, self$end_dim),
  describe = function(self) python_arguments(settings(self, c("start_dim", "end_dim")))
)

layer("Identity", function(self, ...) NULL, "Returns its input.", forward = function(self, input) input)

unless_false <- function(options) Filter(Negate(isFALSE), options)
function_layer("ReLU", "relu", alist(inplace = FALSE), "An activation, as are the next nine.", shown = unless_false)
function_layer("LeakyReLU", "leaky_relu", alist(negative_slope = 0.01, inplace = FALSE), "", shown = unless_false)
function_layer("ELU", "elu", alist(alpha = 1, inplace = FALSE), "", shown = unless_false)
function_layer("GELU", "gelu", alist(approximate = "none"), "", shown = function(options) {
  list(approximate = sQuote(python_text(options$approximate), FALSE))
})
function_layer("SiLU", "silu", alist(inplace = FALSE), "", shown = unless_false)
function_layer("Softplus", "softplus", alist(beta = 1, threshold = NULL), "", shown = function(options) {
  list(beta = options$beta, threshold = options$threshold %||% 20)
})
function_layer("Sigmoid", "sigmoid", list(), "")
function_layer("Tanh", "tanh", list(), "")
softmax_inputs <- alist(input = required, dtype = NULL)
function_layer("Softmax", "softmax", alist(dim = required), "", "dim", inputs = softmax_inputs)
function_layer("LogSoftmax", "log_softmax", alist(dim = required), "", "dim", inputs = softmax_inputs)

padding_layer <- function(prefix, mode, dims) {
  initialize <- function(self, padding = required, value = required) {
    keep(self, padding = whole(padding, -.Machine$integer.max, 2 * dims), value = if (prefix == "Constant") value)
  }
  if (prefix != "Constant") {
    formals(initialize)$value <- NULL
  }
  layer(
    paste0(prefix, "Pad", dims, "d"),
    initialize,
    if (prefix == "Zero" && dims == 1) "Padding, as are the rest." else "",
    forward = function(self, input) nn_functional("pad")(input, self$padding, mode, self$value),
    describe = function(self) {
      if (prefix == "Constant") python_arguments(settings(self, c("padding", "value"))) else python_tuple(self$padding)
    }
  )
}
invisible(Map(
  padding_layer,
  rep(c("Zero", "Constant", "Reflection", "Replication", "Circular"), each = 2),
  rep(c("constant", "constant", "reflect", "replicate", "circular"), each = 2),
  1:2
))
