# The Math and Summary groups. ?generics documents them.

#' @export
Math.quadtorch_tensor <- function(x, ...) {
  special <- math_methods[[.Generic]]
  if (!is.null(special)) return(special(x, ...))
  check_dots_empty(...)
  `$.quadtorch_tensor`(x, .Generic)()
}

# The members of the group that are not simply the PyTorch method of the same name.
math_methods <- list(
  ceiling = function(x) x$ceil(),
  round = function(x, digits = 0, ...) x$round(decimals = digits, ...),
  log = function(x, base = NULL) {
    if (is.null(base)) return(x$log())
    logarithm <- x$log()
    logarithm / torch$as_tensor(base, dtype = logarithm$dtype)$log()
  }
)

# The elements as a vector, in R's column order.
as_column <- function(x) x$T$flatten()

without_missing <- function(x, na_rm) if (check_flag(na_rm, "na.rm")) x[!x$isnan()] else x

#' @export
Summary.quadtorch_tensor <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  if (.Generic %in% c("all", "any")) return(quantify(.Generic, ..., na_rm = na.rm))
  named <- setdiff(...names(), "")
  if (length(named) > 0) {
    abort("unsupported", .Generic, "() has no argument `", named[1], "`. For PyTorch's arguments, type `x$", .Generic, "()`.")
  }
  x <- if (...length() == 1) ..1 else torch$cat(lapply(native("operands", tensors = list(...)), as_column))
  x <- without_missing(x, na.rm)
  if (.Generic == "range") torch$stack(list(x$min(), x$max())) else `$.quadtorch_tensor`(x, .Generic)()
}

# all(x), all(x, dim) and all(x, y).
quantify <- function(generic, x, dim = NULL, ..., na_rm) {
  reduce <- function(x, dim = NULL) native(generic, x = x, dim = dim, keepdim = FALSE)
  if (inherits(dim, "quadtorch_tensor") || is.logical(dim)) {
    x <- torch$cat(lapply(list(x, dim, ...), function(part) without_missing(torch$as_tensor(part), na_rm)$flatten()$bool()))
    return(native("as_byte_truth", x = reduce(x)))
  }
  check_dots_empty(...)
  if (check_flag(na_rm, "na.rm")) x <- if (generic == "all") x | x$isnan() else x & !x$isnan()
  native("as_byte_truth", x = reduce(x, dim))
}

#' @export
mean.quadtorch_tensor <- function(x, ..., na.rm = FALSE) { # nolint: object_name_linter.
  check_dots_empty(...)
  without_missing(x, na.rm)$mean(dtype = if (!x$is_floating_point()) torch$float64)
}
