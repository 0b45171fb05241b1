# Normalization layers. A policy never casts their parameters, and their statistics are at least float32.

#' @include nn-layers.R
NULL

help_page("layers")

add_scale_and_shift <- function(self, shape, weight, bias) {
  add_weight_if(self, weight, "weight", shape, "ones", autocast = FALSE)
  add_weight_if(self, weight && bias, "bias", shape, autocast = FALSE)
}

initialize_batch_norm <- function(
  self,
  num_features = required,
  eps = 1e-5,
  momentum = 0.1,
  affine = TRUE,
  track_running_stats = TRUE,
  bias = TRUE
) {
  keep(
    self,
    num_features = whole(num_features, 0, 1),
    eps = eps,
    momentum = momentum,
    affine = check_flag(affine),
    track_running_stats = check_flag(track_running_stats)
  )
  add_scale_and_shift(self, num_features, affine, check_flag(bias))
  dtype <- at_least_float32(variable_dtype(self))
  self$register_buffer("running_mean", if (track_running_stats) torch$zeros(num_features, dtype = dtype))
  self$register_buffer("running_var", if (track_running_stats) torch$ones(num_features, dtype = dtype))
  self$register_buffer("num_batches_tracked", if (track_running_stats) torch$tensor(0L))
}

initialize_instance_norm <- initialize_batch_norm
formals(initialize_instance_norm)[c("affine", "track_running_stats")] <- list(FALSE, FALSE)

check_norm_rank <- function(input, class, ranks) {
  if (!length(dim(input)) %in% ranks) {
    needed <- paste(ranks, collapse = " or ")
    abort("shape", class, " needs an input of ", needed, " dims, not the shape ", shape_text(dim(input)), ".")
  }
}

statistics_layer <- function(class, initialize, about, forward) {
  describe <- function(self) {
    shown <- c(
      settings(self, c("eps", "momentum", "affine")),
      bias = !is.null(self$bias),
      settings(self, "track_running_stats")
    )
    toString(c(self$num_features, python_arguments(shown)))
  }
  layer(
    class,
    initialize,
    about,
    forward,
    describe,
    has_statistics = TRUE,
    methods = list(
      reset_running_stats = resetter(running_mean = 0, running_var = 1, num_batches_tracked = 0),
      reset_parameters = resetter(running_mean = 0, running_var = 1, num_batches_tracked = 0, weight = 1, bias = 0)
    )
  )
}

batch_norm_layer <- function(class, ranks, about) {
  statistics_layer(class, initialize_batch_norm, about, function(self, input) {
    check_norm_rank(input, class, ranks)
    training <- self$training
    counts <- training && !is.null(self$num_batches_tracked)
    # With no momentum, the running statistics are plain means.
    momentum <- self$momentum %||%
      if (counts) constant_for(self$running_mean, 1 / quad(self$num_batches_tracked + 1L)) else 0
    from_batch <- training || is.null(self$running_mean)
    output <- nn_functional("batch_norm")(
      input,
      self$running_mean,
      self$running_var,
      self$weight,
      self$bias,
      from_batch,
      momentum,
      self$eps
    )
    if (counts) {
      self$num_batches_tracked$add_(1L)
    }
    output
  })
}
batch_norm_layer(
  "BatchNorm1d",
  2:3,
  "Makes a layer that standardizes each channel of `[N, C]` or `[N, C, L]` over the whole batch."
)
batch_norm_layer(
  "BatchNorm2d",
  4,
  "Makes a layer that standardizes each channel of `[N, C, H, W]` over the whole batch."
)
batch_norm_layer(
  "BatchNorm3d",
  5,
  "Makes a layer that standardizes each channel of `[N, C, D, H, W]` over the whole batch."
)

instance_norm_layer <- function(dims, about) {
  class <- paste0("InstanceNorm", dims, "d")
  statistics_layer(class, initialize_instance_norm, about, function(self, input) {
    check_norm_rank(input, class, dims + 1:2)
    batched <- length(dim(input)) == dims + 2
    output <- nn_functional("instance_norm")(
      if (batched) input else torch$unsqueeze(input, 0),
      self$running_mean,
      self$running_var,
      self$weight,
      self$bias,
      self$training || is.null(self$running_mean),
      self$momentum %||% 0,
      self$eps
    )
    if (batched) output else torch$squeeze(output, 0)
  })
}
instance_norm_layer(1, "Makes a layer that standardizes each channel of each sample apart, in `[N, C, L]` or `[C, L]`.")
instance_norm_layer(
  2,
  "Makes a layer that standardizes each channel of each sample apart, in `[N, C, H, W]` or `[C, H, W]`."
)
instance_norm_layer(
  3,
  "Makes a layer that standardizes each channel of each sample apart, in `[N, C, D, H, W]` or `[C, D, H, W]`."
)

layer(
  "GroupNorm",
  function(self, num_groups = required, num_channels = required, eps = 1e-5, affine = TRUE, bias = TRUE) {
    keep(
      self,
      num_groups = whole(num_groups, 1, 1),
      num_channels = whole(num_channels, 0, 1),
      eps = eps,
      affine = check_flag(affine)
    )
    if (self$num_channels %% self$num_groups != 0) {
      abort("argument", "`num_groups` must divide `num_channels`.")
    }
    add_scale_and_shift(self, self$num_channels, affine, check_flag(bias))
  },
  "Makes a layer that standardizes each group of neighbouring channels, in each sample apart.",
  methods = list(reset_parameters = resetter(weight = 1, bias = 0)),
  forward = function(self, input) nn_functional("group_norm")(input, self$num_groups, self$weight, self$bias, self$eps),
  describe = function(self) {
    shown <- c(settings(self, c("eps", "affine")), bias = !is.null(self$bias))
    toString(c(self$num_groups, self$num_channels, python_arguments(shown)))
  }
)

layer(
  "RMSNorm",
  function(self, normalized_shape = required, eps = NULL, elementwise_affine = TRUE) {
    keep(
      self,
      normalized_shape = whole(normalized_shape),
      eps = eps,
      elementwise_affine = check_flag(elementwise_affine)
    )
    add_scale_and_shift(self, self$normalized_shape, elementwise_affine, FALSE)
  },
  "Makes a layer that divides its input by the root mean square over the last dims.",
  methods = list(reset_parameters = resetter(weight = 1)),
  forward = function(self, x) nn_functional("rms_norm")(x, self$normalized_shape, self$weight, self$eps),
  describe = function(self) {
    toString(c(python_tuple(self$normalized_shape), python_arguments(settings(self, c("eps", "elementwise_affine")))))
  }
)

layer(
  "LayerNorm",
  function(self, normalized_shape = required, eps = 1e-5, elementwise_affine = TRUE, bias = TRUE) {
    keep(
      self,
      normalized_shape = whole(normalized_shape),
      eps = eps,
      elementwise_affine = check_flag(elementwise_affine)
    )
    add_scale_and_shift(self, self$normalized_shape, elementwise_affine, check_flag(bias))
  },
  "Makes a layer that standardizes its input over the last dims, as `(input - mean) / sqrt(variance + eps)`.",
  methods = list(reset_parameters = resetter(weight = 1, bias = 0)),
  forward = function(self, input) {
    nn_functional("layer_norm")(input, self$normalized_shape, self$weight, self$bias, self$eps)
  },
  describe = function(self) {
    shown <- c(settings(self, c("eps", "elementwise_affine")), bias = !is.null(self$bias))
    toString(c(python_tuple(self$normalized_shape), python_arguments(shown)))
  }
)
