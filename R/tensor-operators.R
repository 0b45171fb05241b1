#' Operators on tensors
#'
#' `+ - * / ^ %% %/%`, the comparisons and `& | !` work elementwise, and broadcast as in PyTorch. They do
#' not recycle. A comparison of single elements works in `if`, `while`, `&&`, `isTRUE()` and `stopifnot()`.
#'
#' As in rTorch, `&`, `|` and `!` give `bool` on `bool` tensors and `uint8` otherwise, and `as_boolean()`
#' converts. `%**%` is the matrix product, and `%.*%` the dot product. `%*%`, and operators beside another
#' class such as a data frame, work from R 4.3 on, and `crossprod()` and `tcrossprod()` from R 4.4 on. They take
#' a vector for a row or a column as base R does. Where `%**%` takes the same operands, `%*%` gives its shape, so a
#' matrix times a vector is a vector. With no tensor, but beside a [quadruple] or inside [in_quad()], `%**%` is base R's
#' `%*%` in quad, on any version of R.
#'
#' Values follow PyTorch and IEEE 754. There is no `NA`, so a comparison with NaN is `FALSE`, and `!=` is `TRUE`. The
#' sum of two `bool` tensors is `bool`: to count, type `a$long() + b`.
#' @param a,b,x Tensors, or R numbers.
#' @return A tensor.
#' @examples
#' a <- torch$arange(4)$view(2, 2)
#' a^2 + c(10, 20)
#' a %**% a
#' if (a[1, 2] == 1) "one"
#' as_boolean(!a)
#' @name operators
#' @export
`%**%` <- function(a, b) {
  if (is.environment(a) && is_distributed(a) || is.environment(b) && is_distributed(b)) {
    return(distributed_product(a, b))
  }
  if (is_tensor(a) || is_tensor(b) || !(is_quadruple(a) || is_quadruple(b) || flag("inside"))) {
    return(native("matmul", input = a, other = b))
  }
  run_as_method(`%*%`, list(a, b), sys.call())
}

#' @rdname operators
#' @export
`%.*%` <- function(a, b) native("dot", input = a, tensor = b)

#' @rdname operators
#' @export
as_boolean <- function(x) native("bool", input = x)

#' @export
Ops.quadtorch_tensor <- function(e1, e2) {
  if (nargs() == 1L) {
    return(if (is_float(e1)) operate_on_quadruples(.Generic, list(e1), sys.nframe()) else tensor_unary(.Generic, e1))
  }
  # To R, a tensor is logical and a quadruple is not. That mostly tells them apart, and far sooner than a class does.
  if (is.double(e1) && is.double(e2) || !(is.logical(e1) && is.logical(e2)) && any(endsWith(.Method, "quadruple"))) {
    value <- switch(.Generic, `&` = NULL, `|` = NULL, .Call(C_operate, .Generic, e1, e2, TRUE))
    return(if (is.double(value)) value else quadruple_result(value, .Generic, e1, e2, sys.nframe(), parent.frame()))
  }
  switch(
    .Generic,
    `^` = .External(C_call, "pow", input = e1, exponent = e2),
    `&` = rtorch_truth(native("logical_and", input = e1, other = e2), e1, e2),
    `|` = rtorch_truth(native("logical_or", input = e1, other = e2), e1, e2),
    .External(C_call, operator_ops[[.Generic]], input = e1, other = e2)
  )
}

tensor_unary <- function(operator, x) {
  switch(operator, `+` = x, `-` = native("neg", input = x), `!` = rtorch_truth(native("logical_not", input = x), x))
}

# `value` is what the core's short way gave, or NULL.
quadruple_result <- function(value, operator, e1, e2, frame, caller) {
  if (is_drawn_comparison(operator, caller)) {
    get(operator)(doubled(e1), doubled(e2))
  } else {
    value %||% operate_on_quadruples(operator, list(e1, e2), frame)
  }
}

# Before R 4.3, two classes can meet in an operator only if their methods are one function. R finds the method of a
# single operator sooner than that of its group, which shows in a loop over numbers.
#' @rawNamespace S3method("+", quadruple, Ops.quadruple)
#' @rawNamespace S3method("-", quadruple, Ops.quadruple)
#' @rawNamespace S3method("*", quadruple, Ops.quadruple)
#' @rawNamespace S3method("/", quadruple, Ops.quadruple)
#' @export
Ops.quadruple <- Ops.quadtorch_tensor

operator_ops <- c(
  `+` = "add",
  `-` = "sub",
  `*` = "mul",
  `/` = "div",
  `^` = "pow",
  `%%` = "remainder",
  `%/%` = "floor_divide",
  `==` = "eq",
  `!=` = "ne",
  `<` = "lt",
  `<=` = "le",
  `>` = "gt",
  `>=` = "ge"
)

rtorch_truth <- function(result, ...) {
  is_bool <- function(x) if (is_tensor(x)) identical(x$dtype, torch$bool) else is.logical(x)
  if (all(vapply(list(...), is_bool, NA))) result else native("as_byte_truth", x = result)
}

#' @rawNamespace if (getRversion() >= "4.3.0") {
#'   S3method(chooseOpsMethod, quadtorch_tensor, choose_tensor_method)
#'   S3method(matrixOps, quadtorch_tensor, multiply_tensors)
#'   S3method(matrixOps, quadtorch_distributed, multiply_tensors)
#' }
choose_tensor_method <- function(x, y, mx, my, cl, reverse) TRUE

multiply_tensors <- function(x, y = NULL, ...) {
  check_dots_empty(...)
  matrix_product(.Generic, x, y %||% x)
}

matrix_product <- function(generic, x, y) {
  if (is_distributed(x) || is_distributed(y)) {
    return(if (generic == "%*%") x %**% y else refuse_distributed())
  }
  operands <- native("operands", tensors = list(x, y))
  x <- operands[[1]]
  y <- operands[[2]]
  if (generic == "%*%" && min(x$ndim, y$ndim) > 0 && x$size(-1) == y$size(max(y$ndim - 2, 0))) {
    return(x %**% y)
  }
  # A vector is a column, except where base R takes it for a row.
  x_is_row <- switch(
    generic,
    `%*%` = y$ndim < 2 || length(x) == y$size(-2),
    crossprod = FALSE,
    tcrossprod = y$ndim > 1 && length(x) == y$size(-1)
  )
  x <- if (x$ndim < 2 && x_is_row) x$reshape(1, length(x)) else as_columns(x)
  y_is_row <- switch(
    generic,
    `%*%` = x$size(-1) == 1,
    crossprod = x$size(-2) == 1,
    tcrossprod = x$size(-2) == 1 && x$size(-1) > 1
  )
  y <- if (y$ndim < 2 && y_is_row) y$reshape(1, length(y)) else as_columns(y)
  switch(generic, `%*%` = x %**% y, crossprod = x$mT %**% y, tcrossprod = x %**% y$mT)
}

as_columns <- function(x) if (x$ndim < 2) x$reshape(length(x), 1) else x
