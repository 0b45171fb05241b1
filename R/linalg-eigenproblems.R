#' Eigenvalues, square roots and logarithms of any square matrix
#'
#' Each function takes a square matrix or a batch of them, real or complex, in single, double or quadruple precision.
#' Single precision is computed in double, and rounded. For a symmetric matrix, [`linalg$eigh()`][factorizations] is
#' faster, and gives orthogonal vectors.
#'
#' A NaN or an infinity is an error that gives its place. If the QR iteration does not converge, the error has the class
#' `quadtorch_error_convergence`.
#' @section Eigenvalues and eigenvectors:
#' The results of `eig()` and `eigvals()` are always complex, and in no particular order. [eigen()][base-linalg] sorts
#' them, and gives real results where it can. Each eigenvector is a column of length 1, whose largest entry is real and
#' positive. For a real matrix, each value and its vector are either exactly real or followed by their conjugates.
#'
#' Each value and its vector are exact for a matrix that differs from the given one by a small multiple of the dtype's
#' epsilon, relative to its norm. Rows and columns are balanced first, so that their units cost no digits. Yet the
#' eigenvalues of a matrix that is far from symmetric can be very sensitive. One that is repeated `k` times with one
#' eigenvector, which is called defective, may keep only one `k`-th of the digits, and its `k` columns are nearly or
#' exactly equal. See `vignette("ill-conditioned")`.
#'
#' Both have first and second derivatives. A defective eigenvalue has none, and neither have the vectors of a repeated
#' one: the gradient is then huge, `Inf`, `NaN` or an error.
#' The *condition number* of an eigenvalue says by how much it magnifies an error in the matrix. With `v` for the
#' eigenvectors, those of all the values are the lengths of the rows of `solve(v)`. `check_digits(eigen(a))` measures
#' the digits that are right.
#'
#' @section In plain R code:
#' Base R has no Schur form, and no exponential, root or logarithm of a matrix, and those of the Matrix package compute
#' in double. Inside [in_quad()], call the functions of this page on an R matrix, and take `as.matrix()` of the result.
#' It keeps every digit.
#'
#' @section The Schur form:
#' `schur()` gives `A = Z T Z^H`, where `Z^H` is both the conjugate transpose of `Z` and its inverse. For a complex
#' matrix, or with `output = "complex"`, `T` is upper triangular and has the eigenvalues on its diagonal. Otherwise both
#' factors are real, and each pair of complex eigenvalues is a 2 by 2 block on the diagonal of `T`. The factors are not
#' unique, and have no gradient.
#' @section Square roots and logarithms:
#' These are the principal ones: the eigenvalues of the root have real parts of zero or more, and those of the logarithm
#' have imaginary parts over `-pi` and at most `pi`. Neither uses eigenvectors, so a defective matrix is no harder than
#' another. Both have first and second derivatives, unless the matrix is singular.
#'
#' The result has the dtype of the matrix. So a real matrix with a negative eigenvalue is an error: convert it with
#' `$cdouble()` or `$cquad()` to get the complex result. That includes a defective one, which rounding splits into a
#' complex pair. A singular matrix has no logarithm. It has a square root unless its eigenvalue of zero is defective.
#' For the root, an eigenvalue that is negative by no more than rounding errors counts as zero, so a singular covariance
#' matrix is welcome.
#'
#' A singular matrix is recognised in exact arithmetic. One that is only nearly singular gets a result, which may be
#' huge and have few right digits or none. To see how many, compute it again in a wider dtype.
#' @seealso [matrix-functions] for the exponential.
#' @eval op_docs("eigenproblems")
#' @examples
#' a <- quad(matrix(c(1, 2, -3, 4), 2))
#' torch$linalg$eig(a)
#' torch$linalg$schur(a)$T
#' in_quad(as.matrix(torch$linalg$matrix_sqrt(matrix(c(1, 2, -3, 4), 2))))
#'
#' # The monthly transitions of a Markov chain, and its rates, from the yearly ones.
#' yearly <- quad(rbind(c(90, 8, 2), c(10, 80, 10), c(0, 0, 100))) / 100
#' rates <- torch$linalg$matrix_log(yearly)
#' torch$linalg$matrix_exp(rates / 12)
#'
#' half <- torch$linalg$matrix_sqrt(yearly)
#' max(abs(half %**% half - yearly))
#' @include registry.R
NULL

help_page("eigenproblems")
page_arguments(
  output = "`\"real\"` keeps the factors of a real matrix real, and `\"complex\"` makes `T` triangular."
)
op_help(
  "linalg$eig",
  "Returns a list of the `eigenvalues` of `A`, and of its `eigenvectors` as the columns of a matrix."
)
op_help("linalg$eigvals", "Returns the eigenvalues of `A`, without its eigenvectors.")
op_help("linalg$schur", "Returns a list of the Schur form `T` and its basis `Z`, with `A = Z T Z^H`.")
op_help(
  "linalg$matrix_sqrt",
  "Returns the principal square root of `A`, which is a matrix whose product with itself is `A`."
)
op_help("linalg$matrix_log", "Returns the principal logarithm of `A`, which is a matrix whose exponential is `A`.")
