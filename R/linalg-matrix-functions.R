#' Determinants, norms and functions of matrices
#'
#' Each takes a matrix or a batch of them, and has first and second derivatives. The determinant of a matrix whose rows
#' are exactly dependent is 0, and has the right gradient. Where part of a power or an exponential overflows, the
#' entries that do not depend on it keep their values.
#' @eval op_docs("matrix-functions")
#' @examples
#' hilbert <- 1 / quad(outer(1:4, 1:4, "+") - 1)
#' print(1 / torch$linalg$det(hilbert), digits = 28)
#' torch$linalg$cond(hilbert)
#' torch$linalg$matrix_exp(quad(matrix(c(0, 1, -1, 0), 2)) * quad("pi"))
#' @include registry.R
NULL

help_page("matrix-functions")
op(linalg$det(A), "The determinant.", "torch")
op(det(input), "The same.")
op(linalg$slogdet(A), "Its `sign`, and `logabsdet`, which does not overflow.", "torch")
op(logdet(input), "Its logarithm, or NaN if it is negative.")
op(linalg$vector_norm(x, ord = 2, dim = NULL, keepdim = FALSE, dtype = NULL), "A vector norm of any order.", "torch")
op(
  linalg$matrix_norm(A, ord = "fro", dim = c(-2, -1), keepdim = FALSE, dtype = NULL),
  "The orders are `\"fro\"`, `\"nuc\"`, 1, 2 and `Inf`. A negative one takes the least value for the greatest.",
  "torch"
)
op(
  linalg$norm(A, ord = NULL, dim = NULL, keepdim = FALSE, dtype = NULL),
  "Either of those, by the number of dims.",
  "torch"
)
op(linalg$cond(A, p = NULL), "The condition number in one of those matrix norms: by default, 2.", "torch")
op(linalg$matrix_power(A, n), "A whole power, which may be negative.", "torch")
op(linalg$matrix_exp(A), "The exponential.", "torch")
op(linalg$multi_dot(tensors), "The product of up to 1000 matrices, in the cheapest order.", "torch")
