#' Initial weights, and clipping
#'
#' These change their tensors in place, and record no gradient.
#' @eval op_docs("init")
#' @examples
#' weight <- torch$empty(3, 5)
#' torch$nn$init$kaiming_normal_(weight, nonlinearity = "relu")
#'
#' x <- torch$zeros(2, requires_grad = TRUE)
#' sum(x * c(3, 4))$backward()
#' torch$nn$utils$clip_grad_norm_(x, 1)
#' x$grad
#' @include registry.R
NULL

help_page("init")
page_arguments(
  tensor = c(
    "This is the tensor to fill. Its fan in is the product of its sizes after the first, and its fan out is that of",
    "all its sizes but the second."
  ),
  a = "For `uniform_()`, this is the lower limit. For Kaiming's rules, it is the slope of a `\"leaky_relu\"` below 0.",
  b = "This is the upper limit of the draws.",
  mean = "This is the mean of the draws.",
  std = "This is the standard deviation of the draws.",
  val = "This is the value of every element.",
  gain = "This multiplies the spread of the draws. `calculate_gain()` gives the usual one.",
  mode = "This is `\"fan_in\"` or `\"fan_out\"`, and says which fan sets the variance.",
  nonlinearity = "This names the activation that follows the layer, such as `\"relu\"`, `\"tanh\"` or `\"linear\"`.",
  param = "This is the slope of a `\"leaky_relu\"` below 0. `NULL` is 0.01.",
  parameters = "This is a tensor or a list of them, such as `model$parameters()`.",
  max_norm = "This is the largest norm that all the gradients together may have.",
  norm_type = "This is the order of the norm, which may be `Inf`.",
  error_if_nonfinite = "If `TRUE`, a norm that is infinite or NaN is an error."
)
initializer <- function(name, fill, about) {
  formals(fill)$tensor <- required
  body(fill) <- bquote({
    target <- check_class(tensor, "quadtorch_tensor", "a tensor")$detach()
    .(body(fill))
    invisible(tensor)
  })
  r_op(paste0("nn$init$", name), fill, about)
}
utils::globalVariables("target")

# A constant that was worked out in quad, as a double unless the tensor is quad too.
constant_for <- function(x, value) if (has_quad_precision(x) || !is_tensor(value)) value else value$item()

fill_uniform <- function(x, bound, generator = NULL) {
  x$detach()$uniform_(-constant_for(x, bound), constant_for(x, bound), generator)
}

fans <- function(x) {
  if (x$ndim < 2) {
    abort("shape", "The fan in and fan out need at least two dims, not the shape ", shape_text(dim(x)), ".")
  }
  quad(pmax(1, c(fan_in = dim(x)[2], fan_out = dim(x)[1]) * prod(dim(x)[-(1:2)])))
}

gain_of <- function(nonlinearity, param = NULL) {
  linear <- c("linear", paste0(rep(c("conv", "conv_transpose"), each = 3), 1:3, "d"), "sigmoid")
  check_choice(nonlinearity, c(linear, "tanh", "relu", "leaky_relu", "selu"), "nonlinearity")
  switch(
    nonlinearity,
    tanh = quad(5) / 3,
    relu = sqrt(quad(2)),
    leaky_relu = sqrt(2 / (1 + quad(param %||% 0.01)^2)),
    selu = quad(0.75),
    quad(1)
  )
}

xavier_deviation <- function(x, gain) constant_for(x, check_number(gain) * sqrt(2 / sum(fans(x))))

kaiming_deviation <- function(x, a, mode, nonlinearity) {
  check_choice(mode, c("fan_in", "fan_out"), "mode")
  constant_for(x, gain_of(nonlinearity, a) / sqrt(fans(x)$select(0, if (mode == "fan_in") 0 else 1)))
}

initializer(
  "uniform_",
  function(tensor, a = 0, b = 1, generator = NULL) target$uniform_(a, b, generator),
  "Fills the tensor with uniform draws from `a` to `b`."
)
initializer(
  "normal_",
  function(tensor, mean = 0, std = 1, generator = NULL) target$normal_(mean, std, generator),
  "Fills the tensor with normal draws."
)
initializer("constant_", function(tensor, val = required) target$fill_(val), "Fills the tensor with `val`.")
initializer("zeros_", function(tensor) target$zero_(), "Fills the tensor with zeros.")
initializer("ones_", function(tensor) target$fill_(1), "Fills the tensor with ones.")
initializer(
  "xavier_uniform_",
  function(tensor, gain = 1, generator = NULL) {
    fill_uniform(target, sqrt(quad(3)) * xavier_deviation(target, gain), generator)
  },
  "Fills the tensor with uniform draws of mean 0 and variance `2 * gain^2 / (fan in + fan out)`, by Xavier's rule."
)
initializer(
  "xavier_normal_",
  function(tensor, gain = 1, generator = NULL) target$normal_(0, xavier_deviation(target, gain), generator),
  "Fills the tensor with normal draws of mean 0 and variance `2 * gain^2 / (fan in + fan out)`, by Xavier's rule."
)
initializer(
  "kaiming_uniform_",
  function(tensor, a = 0, mode = "fan_in", nonlinearity = "leaky_relu", generator = NULL) {
    fill_uniform(target, sqrt(quad(3)) * kaiming_deviation(target, a, mode, nonlinearity), generator)
  },
  "Fills the tensor with uniform draws of mean 0 and variance `gain^2 / fan`, by Kaiming's rule."
)
initializer(
  "kaiming_normal_",
  function(tensor, a = 0, mode = "fan_in", nonlinearity = "leaky_relu", generator = NULL) {
    target$normal_(0, kaiming_deviation(target, a, mode, nonlinearity), generator)
  },
  "Fills the tensor with normal draws of mean 0 and variance `gain^2 / fan`, by Kaiming's rule."
)
r_op(
  "nn$init$calculate_gain",
  function(nonlinearity = required, param = NULL) gain_of(nonlinearity, param)$item(),
  "Returns the usual gain for an activation, such as `sqrt(2)` for `\"relu\"`."
)

# Keras keeps a weight's inputs and outputs in its last two dims. A vector's length is both of its fans.
keras_fans <- function(shape) {
  if (length(shape) < 2) rep(prod(shape), 2) else utils::tail(shape, 2) * prod(utils::head(shape, -2))
}

# A normal that is cut off at two of its own deviations, and widened so that what is left has this one.
fill_truncated_normal <- function(x, deviation) {
  mass <- torch$erf(sqrt(quad(2)))
  variance_left <- 1 - 4 * exp(quad(-2)) / sqrt(2 * quad("pi")) / mass
  draws <- fill_uniform(torch$zeros_like(x, dtype = at_least_float32(x$dtype)), mass)
  x$copy_(draws$erfinv() * constant_for(x, deviation * sqrt(2 / variance_left)))
}

# For add_weight(): one of Keras's names, values, or a function that fills a tensor or returns its values.
initialize_weight <- function(weight, initializer) {
  if (is.character(initializer)) {
    fans <- keras_fans(dim(weight))
    glorot <- function() sqrt(1 / quad(max(1, mean(fans))))
    he <- function() sqrt(2 / quad(max(1, fans[1])))
    named <- list(
      zeros = function() NULL,
      ones = function() weight$fill_(1),
      uniform = function() fill_uniform(weight, 0.05),
      normal = function() weight$normal_(0, 0.05),
      glorot_uniform = function() fill_uniform(weight, sqrt(quad(3)) * glorot()),
      glorot_normal = function() fill_truncated_normal(weight, glorot()),
      he_uniform = function() fill_uniform(weight, sqrt(quad(3)) * he()),
      he_normal = function() fill_truncated_normal(weight, he())
    )
    check_choice(initializer, names(named), "initializer")
    return(named[[initializer]]())
  }
  values <- if (is.function(initializer)) initializer(weight) else initializer
  if (!is.null(values)) with(torch$no_grad(), weight$copy_(values))
}

r_op(
  "nn$utils$clip_grad_norm_",
  function(parameters = required, max_norm = required, norm_type = 2, error_if_nonfinite = FALSE) {
    grads <- lapply(gradients_of(as_tensor_list(parameters)), function(grad) grad$detach())
    norms <- lapply(grads, function(grad) {
      torch$linalg$vector_norm(grad, norm_type, dtype = at_least_float32(grad$dtype))
    })
    total <- if (length(norms) > 0) torch$linalg$vector_norm(torch$stack(norms), norm_type) else torch$zeros(list())
    if (check_flag(error_if_nonfinite) && !is.finite(total)) {
      abort("value", "The norm of the gradients is ", format(total), ", so they cannot be clipped.")
    }
    factor <- torch$where(total$le(max_norm), 1, max_norm / total)
    for (grad in grads) {
      grad$mul_(factor$to(at_least_float32(grad$real$dtype)))
    }
    invisible(total)
  },
  "Scales the gradients down to this joint norm, and returns the norm before. PyTorch's comes out 1e-6 smaller."
)
