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
page_arguments(
  x = "This is the tensor that holds the vectors.",
  `ord, p` = "This is the order of the norm, as described for `vector_norm()` and `matrix_norm()`.",
  dim = "These are the dimensions that hold each vector or matrix, counted from 0. `NULL` means all of them.",
  n = "This is the power, a whole number.",
  tensors = "This is a list of the matrices to multiply, from left to right."
)
op_help("linalg$det", "Returns the determinant of each square matrix.")
op_alias("det", "linalg$det")
op_help(
  "linalg$slogdet",
  "Returns a list of the determinant's `sign` and of `logabsdet`, the logarithm of its magnitude, which does not",
  "overflow."
)
op_help("logdet", "Returns the logarithm of the determinant, or NaN if the determinant is real and negative.")
op_help(
  "linalg$vector_norm",
  "Returns the vector norm `sum(abs(x)^ord)^(1 / ord)`, for any order. `Inf` gives the largest magnitude, `-Inf` the",
  "smallest, and 0 the number of elements that are not zero."
)
op_help(
  "linalg$matrix_norm",
  "Returns a norm of each matrix. `\"fro\"` is the root of the sum of squares, and `\"nuc\"` the sum of the singular",
  "values. 2 is the greatest singular value, 1 the greatest sum of magnitudes in a column, and `Inf` that in a row. A",
  "negative order takes the least value in place of the greatest."
)
op_help(
  "linalg$norm",
  "Returns `vector_norm()` over one dim, or `matrix_norm()` over two. With neither `ord` nor `dim`, it returns the",
  "root of the sum of all the squares."
)
op_help(
  "linalg$cond",
  "Returns the condition number, which is the norm of `A` times that of its inverse. `p` is an order of",
  "`matrix_norm()`. The default, 2, gives the greatest singular value over the least."
)
op_help(
  "linalg$matrix_power",
  "Returns the matrix product of `n` copies of `A`. A negative `n` gives a power of the inverse."
)
op_help(
  "linalg$matrix_exp",
  "Returns the matrix exponential, which is the sum of the matrix powers `A^k / k!` over `k` from 0."
)
op_help("linalg$multi_dot", "Returns the product of up to 1000 matrices, which it multiplies in the cheapest order.")
