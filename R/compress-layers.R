# Layers as matrices that multiply rows of values.

is_one_of <- function(module, classes) is_builtin(module) && class_name(module) %in% classes
is_linear <- function(module) class_name(module) == "Linear"
is_affine <- function(module) is_one_of(module, c("Linear", paste0("Conv", 1:3, "d")))
is_transposed <- function(module) is_one_of(module, paste0("ConvTranspose", 1:3, "d"))
is_attention <- function(module) is_one_of(module, "MultiheadAttention")

# These norms take their statistics across channels.
mixes_channels <- function(module) is_one_of(module, c("LayerNorm", "RMSNorm", "GroupNorm"))

group_count <- function(layer) held_member(layer, "groups") %||% 1L

# The layer whose weight multiplies the rows. For attention, those are the results of the heads.
fitted_part <- function(layer) if (is_attention(layer)) layer$out_proj else layer

has_intercept <- function(layer) mixes_channels(layer) || !is.null(stored(fitted_part(layer), "bias"))

# The weight with the outputs as its first dim. Doing this twice gives the layer's own form.
by_output <- function(layer, weight) {
  if (is_transposed(layer)) weight$unflatten(0, c(layer$groups, -1))$transpose(1, 2)$flatten(0, 1) else weight
}

# The dim, counted from 1, of the channels in a layer's input or output of this rank.
channel_axis <- function(layer, rank) {
  name <- class_name(layer)
  if (grepl("^(BatchNorm|GroupNorm|PReLU)", name)) {
    min(2, rank)
  } else if (mixes_channels(layer)) {
    rank + 1 - length(layer$normalized_shape)
  } else {
    rank - match(TRUE, endsWith(name, paste0(1:3, "d")), 0)
  }
}

# A layer's output, with a row for each sample and position, and a column for each channel.
output_rows <- function(layer, y) {
  if (is_attention(layer)) {
    y <- y[[1]]
  }
  axis <- channel_axis(layer, y$ndim)
  y$movedim(axis - 1, -1)$reshape(-1, dim(y)[axis])
}

# The values that the layer's flattened weight multiplies, in the same rows. A call with these `inputs` gave `y`.
input_rows <- function(layer, inputs, y) {
  x <- inputs[[1]]
  if (is_attention(layer)) {
    return(output_rows(layer, head_results(layer, inputs)))
  }
  if (is_transposed(layer)) {
    return(output_rows(layer, spread_inputs(layer, x, y)))
  }
  dims <- length(held_member(layer, "kernel_size"))
  if (dims == 0) {
    return(output_rows(layer, x))
  }
  x <- padded_input(layer, x)
  for (d in seq_len(dims)) {
    reach <- layer$dilation[d] * (layer$kernel_size[d] - 1) + 1
    x <- x$unfold(-dims, reach, layer$stride[d])$unfold(-1, 1, layer$dilation[d])$squeeze(-1)
  }
  x$movedim(-2 * dims - 1, -dims - 1)$reshape(-1, layer$in_channels * prod(layer$kernel_size))
}

# What attention would give if its last map were the identity.
head_results <- function(layer, inputs) {
  weight <- stored(layer$out_proj, "weight")
  self <- as_table(state_of(layer)$members)
  self$out_proj <- list(weight = torch$eye(ncol(weight))$to(weight))
  self$training <- FALSE
  do.call(attend, c(list(self), cast_floating(inputs, weight$dtype)))
}

# A transposed convolution that has an output channel for each input channel and each place in the kernel.
spread_inputs <- function(layer, x, y) {
  kernel <- layer$kernel_size
  places <- torch$eye(prod(kernel))$to(x)$reshape(c(1, -1, kernel))
  nn_functional(paste0("conv_transpose", length(kernel), "d"))(
    x,
    places$expand(c(layer$in_channels, dim(places)[-1])),
    NULL,
    layer$stride,
    layer$padding,
    utils::tail(dim(y), length(kernel)) - least_output_size(layer, x),
    layer$in_channels,
    layer$dilation
  )
}
