# The Math and Summary groups. ?generics documents them.

#' @export
Math.quadtorch_tensor <- function(x, ...) {
  if (.Generic %in% c("sinpi", "cospi", "tanpi")) {
    check_real(x, .Generic)
  }
  special <- math_methods[[.Generic]]
  if (!is.null(special)) {
    return(special(x, ...))
  }
  check_dots_empty(...)
  `$.quadtorch_tensor`(x, .Generic)()
}

# The members of the group that are not simply the PyTorch method of the same name.
math_methods <- list(
  ceiling = function(x) x$ceil(),
  sign = function(x) torch$where(x$isnan(), x, x$sign()),
  round = function(x, digits = 0, ...) {
    # As in base R, the digits are rounded too. zapsmall() relies on that.
    rounded <- real_view(x)$round(decimals = if (is.double(digits)) floor(digits + 0.5) else digits, ...)
    if (x$is_complex()) torch$view_as_complex(rounded$clone()) else rounded
  },
  signif = function(x, digits = 6) {
    rounded <- if (x$is_complex()) signif(quadruple(x), digits) else format(quad(x), digits = digits)
    # The second term gives the gradient of zero that round() has.
    x$new_tensor(rounded)$view(dim(x)) + x$real$sign() * 0L
  },
  log = function(x, base = NULL) {
    if (is.null(base)) {
      return(x$log())
    }
    if (is.numeric(base) && length(base) == 1 && base %in% c(2, 10)) {
      return(if (base == 2) x$log2() else x$log10())
    }
    dtype <- torch$result_type(x * 1, base)
    x$to(dtype)$log() / torch$as_tensor(base, dtype, if (!is_tensor(base)) x$device)$log()
  },
  gamma = function(x) native("gamma", x = x),
  trigamma = function(x) native("trigamma", x = x),
  sinpi = function(x) sin_pi(x * 1),
  cospi = function(x) cos_pi(x * 1),
  tanpi = function(x) torch$where(cos_pi(x * 1) == 0, NaN, sin_pi(x * 1) / cos_pi(x * 1)),
  cumsum = function(x) accumulated(as_column(x), "cumsum", 0),
  cumprod = function(x) accumulated(as_column(x), "cumprod", 0),
  cummax = function(x) native("cummax", x = as_column(x)),
  cummin = function(x) native("cummin", x = as_column(x))
)

# Whole half turns come off exactly, so that the zeros are exact.
half_turn_sign <- function(x) 1 - 2 * x$detach()$round()$remainder(2)
times_pi <- function(x) x * torch$tensor("pi", dtype = x$dtype)
sin_pi <- function(x) half_turn_sign(x) * sin(times_pi(x - x$round()))
cos_pi <- function(x) {
  rest <- x - x$round()
  half_turn_sign(x) * torch$where(abs(rest) < 0.25, cos(times_pi(rest)), sin(times_pi(0.5 - abs(rest))))
}

# The elements as a vector, in R's column order.
as_column <- function(x) x$T$flatten()

without_missing <- function(x, na_rm) if (check_flag(na_rm, "na.rm")) x[!x$isnan()] else x

#' @export
Summary.quadtorch_tensor <- function(..., na.rm = FALSE) {
  if (.Generic %in% c("all", "any")) {
    return(quantify(.Generic, ..., na_rm = na.rm))
  }
  named <- setdiff(...names(), "")
  if (length(named) > 0) {
    abort(
      "unsupported",
      .Generic,
      "() has no argument `",
      named[1],
      "`. For PyTorch's arguments, type `x$",
      .Generic,
      "()`."
    )
  }
  x <- if (...length() == 1) ..1 else joined(list(...))
  x <- without_missing(x, na.rm)
  switch(.Generic, range = torch$stack(list(x$min(), x$max())), min = x$min(), max = x$max(), accumulated(x, .Generic))
}

# A sum or a product. R's own integers never wrap in silence. One that has wrapped is off by at least 2^64.
accumulated <- function(x, name, ...) {
  method <- `$.quadtorch_tensor`(x, name)
  result <- method(...)
  may_wrap <- !is_inexact(x) && x$dtype != torch$bool && is.null(current$tracer)
  if (may_wrap && any(abs(method(..., dtype = torch$float64) - result) > 2^63)) {
    warn("precision", name, "() passes the range of int64, and wraps. Type `", name, "(quad(x))`.")
  }
  result
}

# all(x), all(x, dim) and all(x, y).
quantify <- function(generic, x, dim = NULL, ..., na_rm) {
  reduce <- function(x, dim = NULL) native(generic, input = x, dim = dim, keepdim = FALSE)
  if (is_tensor(dim) || is.logical(dim)) {
    x <- torch$cat(lapply(list(x, dim, ...), function(part) {
      without_missing(torch$as_tensor(part), na_rm)$flatten()$bool()
    }))
    return(native("as_byte_truth", x = reduce(x)))
  }
  check_dots_empty(...)
  if (check_flag(na_rm, "na.rm")) {
    x <- if (generic == "all") x | x$isnan() else x & !x$isnan()
  }
  native("as_byte_truth", x = reduce(x, dim))
}

#' @export
mean.quadtorch_tensor <- function(x, ..., na.rm = FALSE) {
  check_dots_empty(...)
  as_reals(without_missing(x, na.rm))$mean()
}
