#' Matrix functions and statistics in quad
#'
#' Inside [in_quad()], base R's matrix functions compute in quad, and have their usual arguments, results and errors.
#' So do `var()`, `cov()`, `cor()`, `dist()`, `filter()`, `diffinv()`, `choose()` and `beta()`, and all that is written
#' in R on top of them.
#'
#' Outside it, a [quadruple] keeps its digits in the functions that dispatch: `solve()`, `chol()`, `qr()`,
#' `determinant()`, `isSymmetric()`, `kappa()`, `scale()`, `rowsum()`, `median()`, `quantile()`, `weighted.mean()` and
#' `diffinv()`. It also does in those that quadtorch masks: see [base-linalg] and [base-qr]. `%*%` dispatches from R 4.3
#' on, and `crossprod()` and `tcrossprod()` from R 4.4 on. `%**%` is the same product on any version.
#'
#' * `eigen()` takes any square matrix. The products, `solve()`, `qr()` and `svd()` also take complex ones: see
#'   [quadruple-complex].
#' * Eigenvectors and singular vectors take the signs that they have in double. Those of a repeated value may be
#'   another basis of the same space.
#' * By default, `qr()` sets aside a column that has shrunk by 1.2e-15, and `solve()` refuses a matrix only if no
#'   scaling of its rows and columns gives a reciprocal condition number of 1.9e-34. A larger `tol` is held against the
#'   matrix as it is, and costs an inverse.
#' * `rcond()` and `kappa()` are base R's estimates, worked out in quad.
#' * `choose()` is exact wherever a quad can hold the whole number.
#' @examples
#' hilbert <- 1 / quadruple(outer(1:14, 1:14, "+") - 1)
#' solve(hilbert)[1, 1]
#' det(hilbert)
#' in_quad(cor(mtcars$mpg, mtcars$wt))
#' @name quadruple-matrices
#' @include quadruple-methods.R
#' @importFrom stats diffinv weighted.mean
NULL

#' @export
solve.quadruple <- quadruple_method(solve)
#' @export
chol.quadruple <- quadruple_method(chol)
#' @export
determinant.quadruple <- quadruple_method(determinant)
#' @export
isSymmetric.quadruple <- quadruple_method(isSymmetric)
#' @export
kappa.quadruple <- quadruple_method(kappa)
#' @export
scale.quadruple <- quadruple_method(scale)
#' @export
rowsum.quadruple <- quadruple_method(rowsum)
#' @export
median.quadruple <- quadruple_method(median)
#' @export
quantile.quadruple <- quadruple_method(quantile)
#' @export
weighted.mean.quadruple <- quadruple_method(weighted.mean)
#' @export
diffinv.quadruple <- quadruple_method(diffinv)

# The further class leads solve() and kappa() of the decomposition back into quad.
#' @export
qr.quadruple <- function(x, ...) {
  result <- call_in_quad(base::qr.default, "qr")
  `oldClass<-`(result, c("quadruple_qr", oldClass(result)))
}

#' @export
solve.quadruple_qr <- function(a, b, ...) call_in_quad(base::solve.qr, "solve")
#' @export
kappa.quadruple_qr <- function(z, ...) call_in_quad(base::kappa.qr, "kappa")

#' @rawNamespace if (getRversion() >= "4.3.0") S3method(matrixOps, quadruple, multiply_quadruples)
multiply_quadruples <- function(x, y = NULL, ...) {
  if (is_tensor(y)) {
    return(matrix_product(.Generic, x, y))
  }
  run_as_method(baseenv()[[.Generic]], list(x, y, ...), typed_call(sys.nframe()))
}
