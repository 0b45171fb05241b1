# Convolutions and their transposes, along one, two or three dims.

#' @include nn-layers.R
NULL

help_page("layers")

initialize_convolution <- function(self, dims, transposed, given) {
  check_choice(given$padding_mode, c("zeros", if (!transposed) c("reflect", "replicate", "circular")), "padding_mode")
  if (is.character(given$padding) && !transposed) {
    check_choice(given$padding, c("same", "valid"), "padding")
  } else {
    given$padding <- whole(given$padding, 0, dims, "padding")
  }
  keep(
    self,
    in_channels = whole(given$in_channels, 0, 1, "in_channels"),
    out_channels = whole(given$out_channels, 0, 1, "out_channels"),
    kernel_size = whole(given$kernel_size, 1, dims, "kernel_size"),
    stride = whole(given$stride, 1, dims, "stride"),
    padding = given$padding,
    dilation = whole(given$dilation, 1, dims, "dilation"),
    output_padding = whole(given$output_padding %||% 0, 0, dims, "output_padding"),
    groups = whole(given$groups, 1, 1, "groups"),
    padding_mode = given$padding_mode
  )
  if (identical(self$padding, "same") && any(self$stride != 1)) {
    abort("argument", "`padding = \"same\"` needs a `stride` of 1.")
  }
  channels <- c(self$out_channels, self$in_channels)
  if (any(channels %% self$groups != 0)) {
    abort("argument", "`groups` must divide both numbers of channels.")
  }
  add_affine(
    self,
    c((if (transposed) rev(channels) else channels) / c(1, self$groups), self$kernel_size),
    self$out_channels,
    given$bias
  )
}

padded_input <- function(self, input) {
  padding <- if (identical(self$padding, "valid")) 0 * self$kernel_size else self$padding
  total <- rev(if (identical(padding, "same")) self$dilation * (self$kernel_size - 1) else 2 * padding)
  nn_functional("pad")(input, c(rbind(total %/% 2, total - total %/% 2)), sub("zeros", "constant", self$padding_mode))
}

convolve_layer <- function(self, input) {
  plain <- self$padding_mode == "zeros"
  convolve <- nn_functional(paste0("conv", length(self$kernel_size), "d"))
  convolve(
    if (plain) input else padded_input(self, input),
    self$weight,
    self$bias,
    self$stride,
    if (plain) self$padding else 0,
    self$dilation,
    self$groups
  )
}

describe_convolution <- function(self) {
  optional <- c(
    padding = any(self$padding != 0),
    dilation = any(self$dilation != 1),
    output_padding = any(self$output_padding != 0)
  )
  sizes <- vapply(
    settings(self, c("kernel_size", "stride", names(which(optional)))),
    function(x) if (is.character(x)) x else python_tuple(x),
    ""
  )
  toString(c(
    self$in_channels,
    self$out_channels,
    paste0(names(sizes), "=", sizes),
    if (self$groups != 1) paste0("groups=", self$groups),
    if (is.null(self$bias)) "bias=False",
    if (self$padding_mode != "zeros") paste0("padding_mode=", self$padding_mode)
  ))
}

convolution_layer <- function(dims) {
  layer(
    paste0("Conv", dims, "d"),
    function(
      self,
      in_channels = required,
      out_channels = required,
      kernel_size = required,
      stride = 1,
      padding = 0,
      dilation = 1,
      groups = 1,
      bias = TRUE,
      padding_mode = "zeros"
    ) {
      initialize_convolution(self, dims, FALSE, as.list(environment()))
    },
    paste0("Makes a layer that learns filters, and convolves its input with them along ", last_dims[dims], "."),
    forward = convolve_layer,
    describe = describe_convolution,
    methods = list(reset_parameters = reset_affine)
  )
}

# That of a transposed convolution with no `output_padding`.
least_output_size <- function(self, input) {
  sizes <- utils::tail(dim(input), length(self$kernel_size))
  (sizes - 1) * self$stride - 2 * self$padding + self$dilation * (self$kernel_size - 1) + 1
}

# A stride maps several sizes to one, so the transpose can give any of them.
padding_for_size <- function(self, input, output_size) {
  dims <- length(self$kernel_size)
  sizes <- whole(output_size)
  least <- least_output_size(self, input)
  extra <- if (length(sizes) %in% c(dims, length(dim(input)))) utils::tail(sizes, dims) - least else -1
  if (any(extra < 0 | extra >= self$stride)) {
    abort("shape", "`output_size` must be from ", shape_text(least), " to ", shape_text(least + self$stride - 1), ".")
  }
  extra
}

transposed_layer <- function(dims) {
  layer(
    paste0("ConvTranspose", dims, "d"),
    function(
      self,
      in_channels = required,
      out_channels = required,
      kernel_size = required,
      stride = 1,
      padding = 0,
      output_padding = 0,
      groups = 1,
      bias = TRUE,
      dilation = 1,
      padding_mode = "zeros"
    ) {
      initialize_convolution(self, dims, TRUE, as.list(environment()))
    },
    paste(
      "Makes a layer that applies the transpose of a convolution along",
      last_dims[dims],
      "and so enlarges its input by the stride. A call may give an `output_size` in place of `output_padding`."
    ),
    forward = function(self, input, output_size = NULL) {
      nn_functional(paste0("conv_transpose", dims, "d"))(
        input,
        self$weight,
        self$bias,
        self$stride,
        self$padding,
        if (is.null(output_size)) self$output_padding else padding_for_size(self, input, output_size),
        self$groups,
        self$dilation
      )
    },
    describe = describe_convolution,
    methods = list(reset_parameters = reset_affine)
  )
}

invisible(lapply(1:3, function(dims) {
  convolution_layer(dims)
  transposed_layer(dims)
}))
