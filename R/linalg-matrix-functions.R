#' Determinants, norms and functions of matrices
#'
#' Each takes a matrix or a batch of them, and has first and second derivatives. The determinant of a matrix whose rows
#' are exactly dependent is 0, and has the right gradient. Where part of a power or an exponential overflows, the
#' entries that do not depend on it keep their values.
#'
#' Matrices may be complex. Norms, condition numbers and `logabsdet` are then real, and `sign` has modulus 1.
#' @eval op_docs("matrix-functions")
#' @examples
#' hilbert <- 1 / quad(outer(1:4, 1:4, "+") - 1)
#' print(1 / torch$linalg$det(hilbert), digits = 28)
#' torch$linalg$cond(hilbert)
#' torch$linalg$matrix_exp(quad(matrix(c(0, 1, -1, 0), 2)) * quad("pi"))
#' @include registry.R
NULL

help_page("matrix-functions")
op_help("linalg$det", "The determinant.")
op_help("det", "The same.")
op_help("linalg$slogdet", "Its `sign`, and `logabsdet`, which does not overflow.")
op_help("logdet", "Its logarithm, or NaN if it is real and negative.")
op_help("linalg$vector_norm", "A vector norm of any order.")
op_help(
  "linalg$matrix_norm",
  "The orders are `\"fro\"`, `\"nuc\"`, 1, 2 and `Inf`. A negative one takes the least value for the greatest."
)
op_help("linalg$norm", "Either of those, by the number of dims.")
op_help("linalg$cond", "The condition number in one of those matrix norms: by default, 2.")
op_help("linalg$matrix_power", "A whole power, which may be negative.")
op_help("linalg$matrix_exp", "The exponential.")
op_help("linalg$multi_dot", "The product of up to 1000 matrices, in the cheapest order.")
