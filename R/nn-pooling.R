# Layers that pool, resize or rearrange the planes of images.

#' @include nn-convolution.R
NULL

help_page("layers")

pooling_layers <- function(dims) {
  declare <- function(class, name, options, about, shown) {
    function_layer(
      paste0(class, dims, "d"),
      paste0(name, dims, "d"),
      options,
      sprintf(paste("Makes a layer that returns", about), last_dims[dims]),
      c("kernel_size", "stride", "padding", "dilation", "output_size"),
      function(values) replace(values, "stride", list(values$stride %||% values$kernel_size))[shown],
      # PyTorch prints the sizes of this one layer as tuples.
      describe = if (class == "AvgPool" && dims == 1) {
        function(self) {
          sizes <- list(self$kernel_size, self$stride %||% self$kernel_size, self$padding)
          toString(paste0(shown, "=", vapply(sizes, python_tuple, "")))
        }
      }
    )
  }
  window <- alist(kernel_size = required, stride = NULL, padding = 0)
  declare(
    "MaxPool",
    "max_pool",
    c(window, alist(dilation = 1, return_indices = FALSE, ceil_mode = FALSE)),
    "the largest value in each window along %s.",
    c(names(window), "dilation", "ceil_mode")
  )
  declare(
    "AvgPool",
    "avg_pool",
    c(window, alist(ceil_mode = FALSE, count_include_pad = TRUE), if (dims > 1) alist(divisor_override = NULL)),
    "the mean of each window along %s.",
    names(window)
  )
  declare(
    "AdaptiveMaxPool",
    "adaptive_max_pool",
    alist(output_size = required, return_indices = FALSE),
    "the maxima of windows that are chosen to bring %s to `output_size`.",
    "output_size"
  )
  declare(
    "AdaptiveAvgPool",
    "adaptive_avg_pool",
    alist(output_size = required),
    "the means of windows that are chosen to bring %s to `output_size`.",
    "output_size"
  )
}
invisible(lapply(1:3, pooling_layers))

function_layer(
  "Upsample",
  "interpolate",
  alist(size = NULL, scale_factor = NULL, mode = "nearest", align_corners = NULL, recompute_scale_factor = NULL),
  "Makes a layer that resizes the dims after the channels, to a `size` or by a `scale_factor`.",
  "size",
  function(options) {
    factors <- unlist(options$scale_factor)
    c(
      if (is.null(factors)) options["size"] else list(scale_factor = if (is.numeric(factors)) factors + 0 else factors),
      mode = sQuote(python_text(options$mode), FALSE)
    )
  }
)
function_layer(
  "PixelShuffle",
  "pixel_shuffle",
  alist(upscale_factor = required),
  "Makes a layer that enlarges an image by spreading its channels over squares of pixels.",
  "upscale_factor"
)
function_layer(
  "PixelUnshuffle",
  "pixel_unshuffle",
  alist(downscale_factor = required),
  "Makes a layer that shrinks an image by gathering squares of pixels into channels.",
  "downscale_factor"
)

patch_options <- alist(kernel_size = required, dilation = 1, padding = 0, stride = 1)
function_layer(
  "Unfold",
  "unfold",
  patch_options,
  "Makes a layer that returns each sliding window of an image as a column.",
  names(patch_options)
)
function_layer(
  "Fold",
  "fold",
  c(alist(output_size = required), patch_options),
  "Makes a layer that adds columns, each of which holds a sliding window, back into an image.",
  c("output_size", names(patch_options))
)
