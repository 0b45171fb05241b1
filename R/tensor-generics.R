#' R's generics on tensors
#'
#' Many of R's generics work on tensors, with base R's arguments, and count from 1.
#'
#' These return tensors with gradients:
#'
#' * the `Math` group (`abs()`, `sqrt()`, `exp()`, `log()`, `round()`, ...) and `zapsmall()`;
#' * the `Summary` group (`sum()`, `min()`, `max()`, ...) and `mean()`. As in rTorch, `all()` and `any()` give a
#'   `uint8` tensor and take a `dim` that counts from 0. A sum or product of integers is `int64`, and warns if it wraps;
#' * `t()`, `aperm()`, `cbind()`, `rbind()`, `diff()`, `unique()`, `na.omit()`, `is.na()`, `is.nan()`, `is.finite()`
#'   and `is.infinite()`. `diff()` of integers is `int64`;
#' * `seq()`, in the floating dtype of its arguments, or `float64` for integers;
#' * `rev()`, `rep()`, `sort()`, `median()`, `quantile()`, `as.list()`, `dim<-` and `cumsum()` and its kin, which read a
#'   matrix in column order, as base R does.
#'
#' R picks these methods by the first argument, so type `max(x, 1)` and not `max(1, x)`, and `seq(quad(0), x)` and not
#' `seq(0, x)`.
#'
#' `plot()`, `points()`, `lines()` and `text()` draw a vector or a matrix, and complex numbers in their plane.
#' `image()`, `contour()`, `persp()`, `hist()` and `barplot()` take real ones.
#'
#' `dim()`, `length()`, `anyNA()`, `order()`, `is.unsorted()`, `duplicated()`, `factor()`, `table()`, `isSymmetric()`,
#' `summary()` and `all.equal()` return R values. The labels of a factor are those of `as.character()`, so quads that
#' differ stay apart. `summary()` is of all the elements, not of each column. `all.equal()` compares shapes and values,
#' with a default tolerance that is the square root of the dtype's epsilon. `c(x, y)` is a list, which `torch$cat()`
#' takes, and `sapply()` and `unlist()` leave tensors in a list too. `is.numeric()`, `is.complex()`, `is.matrix()` and
#' their kin are `FALSE`: ask `is_tensor()` and `x$dtype`.
#' @section Inside R's own functions:
#' Where a function of base, stats or utils uses `[`, `[<-` or `c()` on a tensor, they follow R's rules, whatever the
#' options of [subscripts]. So `rank()`, `split()` and `replace()` count through a matrix in column order,
#' `append(x, y)` is one tensor, and `d[-1, ]` leaves out a row of a data frame that has a tensor for a column.
#' `replace()` changes a copy, which is `float64` if the tensor's integers cannot hold the value. Operators broadcast
#' there as they do anywhere, and keep the dtype: `sweep()` of a `uint8` tensor by integers wraps.
#'
#' R never copies a tensor, so `class<-`, `attr<-` and `structure()` change it for everyone who holds it. Give them
#' `x$clone()`.
#' @section Functions that take no methods:
#' To use any of R's functions with every digit and no gradient, take `quadruple(x)` inside [in_quad()], as in
#' `in_quad(which.max(quadruple(x)))`. To stay with tensors:
#'
#' | instead of | type |
#' |---|---|
#' | `a %*% b`, before R 4.3 | `a %**% b` |
#' | `crossprod(a)`, before R 4.4 | `t(a) %**% a` |
#' | `rowSums(a)`, `colMeans(a)` | `a$sum(1)`, `a$mean(0)` |
#' | `norm(a, "F")`, `rcond(a)` | `torch$linalg$norm(a)`, `1 / torch$linalg$cond(a, 1)` |
#' | `outer(x, y)`, `outer(x, 0:2, "^")` | `torch$outer(x, y)`, `torch$vander(x, 3, increasing = TRUE)` |
#' | `kronecker(a, b)` | `torch$kron(a, b)` |
#' | `sweep(a, 2, x, "*")` | `a * x`, since a vector is matched with each row, and not recycled down the columns |
#' | `pmax()`, `pmin()`, `ifelse()` | `torch$maximum()`, `torch$minimum()`, `torch$where()` |
#' | `which.max(x)`, of a vector | `x$argmax()$item() + 1` |
#' | `cat(x)`, `sprintf("%s", x)` | `cat(format(x))`, `sprintf("%s", format(x))` |
#' @seealso [operators], [subscripts], [conversion], [printing], [solve()][solve.quadtorch_tensor]
#' @name generics
#' @examples
#' x <- torch$arange(6)$view(2, 3)
#' dim(t(x))
#' max(sqrt(x))
#' all(x > 0, dim = 1)
NULL

#' @export
dim.quadtorch_tensor <- function(x) {
  # R copies no external pointer, so I() marks the caller's own tensor. A data frame asks each new column for its
  # dim(), and that is the chance to take the mark off.
  if (inherits(x, "AsIs")) {
    oldClass(x) <- setdiff(oldClass(x), "AsIs")
  }
  unclass(native("shape", input = x))
}

# outer() ends with this.
#' @export
`dim<-.quadtorch_tensor` <- function(x, value) {
  value <- value %||% length(x)
  if (!is.numeric(value) || length(value) == 0 || !isTRUE(all(value >= 0) && prod(value) == length(x))) {
    abort("shape", "The dimensions must be sizes whose product is the tensor's length, ", length(x), ".")
  }
  as_column(x)$reshape(rev(value))$T$clone()
}

# A tensor is no R array, and functions that hear so convert it. The two that are named here convert it anyway, and ask
# only how to lay out its elements.
#' @export
is.array.quadtorch_tensor <- function(x) is_called_by(outer) && x$ndim > 1

#' @export
is.matrix.quadtorch_tensor <- function(x) is_called_by(grDevices::xy.coords) && x$ndim == 2

#' @export
`levels<-.quadtorch_tensor` <- function(x, value) abort("unsupported", "A tensor has no levels.")

#' @export
length.quadtorch_tensor <- function(x) native("numel", input = x)

#' @export
t.quadtorch_tensor <- function(x) if (x$ndim < 2) x$reshape(1, length(x)) else x$t()

#' @export
aperm.quadtorch_tensor <- function(a, perm = NULL, ...) {
  check_dots_empty(...)
  if (is.null(perm)) {
    return(a$T)
  }
  if (!is.numeric(perm) || length(perm) != a$ndim || !setequal(perm, seq_len(a$ndim))) {
    abort("argument", "`perm` must hold each of the numbers from 1 to ", a$ndim, " once.")
  }
  a$permute(perm - 1)
}

#' @export
is.na.quadtorch_tensor <- function(x) x$isnan()

#' @export
is.nan.quadtorch_tensor <- function(x) x$isnan()

#' @export
is.finite.quadtorch_tensor <- function(x) {
  # This is the first method that seq(0, x) reaches, on its way to a wrong result.
  if (is_called_by(seq.default)) {
    abort("argument", "seq() takes tensors only if its first argument is one, as in `seq(quad(0), x, length.out = 5)`.")
  }
  x$isfinite()
}

#' @export
is.infinite.quadtorch_tensor <- function(x) x$isinf()

#' @export
anyNA.quadtorch_tensor <- function(x, recursive = FALSE) x$isnan()$any()$item()

#' @method all.equal quadtorch_tensor
#' @export
all.equal.quadtorch_tensor <- function(
  target,
  current,
  tolerance = NULL,
  ...,
  check.attributes = TRUE,
  check.names = TRUE,
  use.names = TRUE
) {
  # A tensor has no names or other attributes for the last three to skip.
  check_dots_empty(...)
  check_nonnegative(tolerance %||% 0, "tolerance")
  if (!is_tensor_or_numbers(current)) {
    return(paste("target is a tensor, current is", class(current)[1]))
  }
  target <- target$cpu()
  current <- if (is_tensor(current)) current$cpu() else current
  # The tolerance allows for the narrower dtype, so a quad may meet it without a warning.
  operands <- list(target, current)
  if (is_tensor(current) && any(vapply(operands, has_quad_precision, NA))) {
    operands <- lapply(operands, quad)
  }
  operands <- lapply(native("operands", tensors = operands), function(x) x$detach())
  if (!identical(dim(target), dim(operands[[2]]))) {
    return(paste0("Shapes ", shape_text(dim(target)), " and ", shape_text(dim(operands[[2]])), " differ"))
  }
  if (!torch$equal(is.na(target), is.na(operands[[2]]))) {
    return("NaNs are in different places")
  }
  if (is.null(tolerance)) {
    tolerance <- sqrt(max(vapply(list(target, current), comparison_epsilon, 1)))
  }
  differ <- operands[[1]] != operands[[2]] & !is.na(target)
  if (!any(differ)) {
    return(TRUE)
  }
  # As in base R: the mean difference of the elements that differ, relative to the target unless that is tiny.
  size <- mean(abs(quad(operands[[1]][differ])))
  relative <- as.logical(is.finite(size) & size > tolerance)
  difference <- mean(abs(quad(operands[[1]][differ]) - quad(operands[[2]][differ]))) / if (relative) size else 1
  if (difference <= tolerance) {
    return(TRUE)
  }
  paste("Mean", if (relative) "relative" else "absolute", "difference:", format(difference, digits = 7))
}

comparison_epsilon <- function(x) {
  if (!is_tensor(x)) {
    return(if (is.double(x) || is.complex(x)) .Machine$double.eps else 0)
  }
  if (is_inexact(x)) as.numeric(torch$as_tensor(torch$finfo(x$dtype)$eps, torch$float64)) else 0
}
