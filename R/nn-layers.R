#' Layers
#'
#' Each is a [module][modules] with PyTorch's arguments, printed form and names of parameters, and after
#' `torch$manual_seed()` its initial weights. Make a layer with its settings, and then call it on an input:
#' `torch$nn$Linear(3, 2)(x)`. In the shapes, `N` counts samples, `C` channels, and `L`, `D`, `H` and `W` are length,
#' depth, height and width. See [functional] for more on what each computes.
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
page_arguments(
  in_features = "This is the size of the input's last dimension.",
  out_features = "This is the size of the result's last dimension.",
  bias = "If `TRUE`, the layer learns a `bias`, which it adds to its result.",
  dtype = "This is the [dtype][dtypes] of the layer, or a [policy][policies].",
  device = "This is the [device][devices] that holds the layer's parameters.",
  num_embeddings = "This is the number of rows in the table.",
  embedding_dim = "This is the length of each row of the table.",
  p = "This is the probability that an element or a channel is zeroed.",
  ... = "These arguments are accepted and ignored.",
  alpha = "The result of `ELU` tends to `-alpha` far below 0.",
  beta = "The larger this is, the nearer the softplus is to `ReLU`.",
  padding = c(
    "A padding layer takes one count for all sides, or a count before and one after for each dim, the very last dim",
    "first. The other layers add this many positions at both ends of each dimension, and a transposed convolution",
    "removes them. A convolution also takes `\"valid\"` for none, or `\"same\"` to keep the size."
  ),
  value = "This number fills the new positions.",
  num_parameters = "This is the number of slopes: 1, or the number of channels.",
  init = "This is the value that the slopes start at.",
  eps = "This small number prevents a division by zero. It is added to a variance, or is the least length allowed.",
  `in_channels, num_features, num_channels` = "This is the number of channels in the input.",
  out_channels = "This is the number of channels in the result, each of which has its own filter.",
  padding_mode = c(
    "This says what the padding holds: `\"zeros\"`, `\"reflect\"`, `\"replicate\"` or `\"circular\"`. A transposed",
    "convolution takes only `\"zeros\"`."
  ),
  momentum = c(
    "A running statistic becomes `(1 - momentum) * old + momentum * new` at each batch. In batch normalization,",
    "`NULL` makes it the plain mean over all batches."
  ),
  affine = "If `TRUE`, the layer learns a `weight` and a `bias` for each channel, to apply after standardizing.",
  elementwise_affine = "If `TRUE`, the layer learns a `weight` for each element of `normalized_shape`, and any `bias`.",
  track_running_stats = "If `TRUE`, the layer keeps running means and variances, and uses them outside training.",
  size = "These are the new sizes of the dimensions after the channels.",
  mode = c(
    "This is `\"nearest\"`, `\"nearest-exact\"`, `\"linear\"`, `\"bilinear\"`, `\"trilinear\"`, `\"bicubic\"` or",
    "`\"area\"`. See `interpolate()` in [functional]."
  ),
  unflattened_size = "These are the sizes of the new dimensions. One of them may be -1, for what is left."
)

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
  add_weight_if(self, check_flag(bias), "bias", bias_size)
  self$reset_parameters()
}

layer(
  "Linear",
  function(self, in_features = required, out_features = required, bias = TRUE) {
    keep(self, in_features = whole(in_features, 0, 1), out_features = whole(out_features, 0, 1))
    add_affine(self, c(out_features, in_features), out_features, bias)
  },
  "Makes a dense layer, which returns `input %**% t(weight) + bias` and learns `weight` and `bias`.",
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
  "Makes a layer that learns a table of vectors, and returns the row that each index names, counted from 0.",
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

dropout_layer <- function(class, about) {
  name <- tolower(class)
  layer(
    class,
    function(self, p = 0.5, inplace = FALSE) {
      nn_functional("dropout")(0, p, FALSE, inplace)
      keep(self, p = p, inplace = inplace)
    },
    paste("Makes a layer that in training zeroes", about),
    forward = function(self, input) nn_functional(name)(input, self$p, self$training, self$inplace),
    describe = function(self) python_arguments(settings(self, c("p", "inplace")))
  )
}
dropout_layer("Dropout", "each element with probability `p`, and divides the others by `1 - p`.")
dropout_layer("Dropout1d", "whole channels of sequences at random.")
dropout_layer("Dropout2d", "whole channels of images at random.")
dropout_layer("Dropout3d", "whole channels of volumes at random.")

layer(
  "Flatten",
  function(self, start_dim = 1, end_dim = -1) {
    keep(self, start_dim = whole(start_dim, -64, 1), end_dim = whole(end_dim, -64, 1))
  },
  "Makes a layer that merges the dims from `start_dim` to `end_dim` into one. By default it keeps the batch.",
  forward = function(self, input) torch$flatten(input, self$start_dim, self$end_dim),
  describe = function(self) python_arguments(settings(self, c("start_dim", "end_dim")))
)

layer(
  "Unflatten",
  function(self, dim = required, unflattened_size = required) {
    keep(self, dim = whole(dim, -64, 1), unflattened_size = whole(unflattened_size, -1))
  },
  "Makes a layer that splits the dim `dim` into several.",
  forward = function(self, input) torch$unflatten(input, self$dim, self$unflattened_size),
  describe = function(self) paste0("dim=", self$dim, ", unflattened_size=", python_tuple(self$unflattened_size))
)

layer(
  "Identity",
  function(self, ...) NULL,
  "Makes a layer that returns its input unchanged.",
  forward = function(self, input) input
)

last_dims <- c("the last dim", "the last two dims", "the last three dims")

padding_layer <- function(prefix, mode, dims) {
  initialize <- function(self, padding = required, value = required) {
    keep(self, padding = whole(padding, -.Machine$integer.max, 2 * dims), value = if (prefix == "Constant") value)
  }
  if (prefix != "Constant") {
    formals(initialize)$value <- NULL
  }
  filling <- switch(
    prefix,
    Zero = "zeros",
    Constant = "`value`",
    Reflection = "a mirror image of the input",
    Replication = "copies of the input's edge",
    Circular = "values from the opposite end"
  )
  layer(
    paste0(prefix, "Pad", dims, "d"),
    initialize,
    paste0("Makes a layer that pads ", last_dims[dims], " with ", filling, "."),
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
