#' Matrix factorizations
#'
#' Each takes a matrix or a batch of them, in `float32`, `float64` or `float128`, and has first and second
#' derivatives. The gradient of a function of a symmetric matrix is symmetric. The factors rebuild the input, and are
#' orthogonal, to a small multiple of the dtype's epsilon. So an eigenvalue or singular value is right to about epsilon
#' times the largest one.
#'
#' A matrix may also be complex, in any of the three precisions. `A'` below is then the conjugate transpose, `A$mH`, and
#' symmetric means Hermitian: the imaginary part of the diagonal is not read. Eigenvalues of such a matrix, singular
#' values and the diagonal of `R` are real.
#'
#' A NaN or an infinity is an error that gives its place, and so is a zero pivot or a minor that is not positive.
#' Every iteration is bracketed and has a fixed limit, so none can fail to converge.
#'
#' `lu()` and `lu_factor()` exchange rows alone, so the factors of a few matrices grow, and their errors with them. They
#' warn when a column grows both a thousandfold and past four times the shorter side. [solve()][solve.quadtorch_tensor]
#' is stable on those matrices too.
#'
#' The largest entry of each eigenvector, and of the shorter of each pair of singular vectors, is real and positive.
#' PyTorch's signs and phases are arbitrary, so it refuses the gradient of a result that depends on a phase. Here that
#' gradient exists, and the others are PyTorch's. The vectors of a repeated value have no gradient: using one gives
#' `Inf` or `NaN`.
#' @seealso [base-linalg] for `chol()`, `qr()`, `eigen()` and `svd()`, and [eigenproblems] for the eigenvalues of a
#'   matrix that is not symmetric.
#' @eval op_docs("factorizations")
#' @examples
#' hilbert <- 1 / quad(outer(1:15, 1:15, "+") - 1)
#' print(torch$linalg$svdvals(hilbert)[15], digits = 11)
#'
#' l <- torch$linalg$cholesky(hilbert)
#' max(abs(l %**% t(l) - hilbert))
#' @include registry.R
NULL

help_page("factorizations")
page_arguments(
  upper = c(
    "If `TRUE`, the Cholesky factor is the upper triangular `L'`, and the upper triangle is the one that is read."
  ),
  check_errors = "If `TRUE`, a matrix that is not positive definite is an error, as it is for `cholesky()`.",
  input2 = "This is the Cholesky factor of the system's matrix.",
  pivot = "This must be `TRUE`, because LU without the exchange of rows is not available.",
  `LU, LU_data` = "This is the matrix `LU` from `lu_factor()`.",
  `pivots, LU_pivots` = "These are the `pivots` from `lu_factor()`, which count from 1.",
  adjoint = "If `TRUE`, the system has `A'` in place of `A`.",
  unpack_data = "If `FALSE`, `L` and `U` are left empty.",
  unpack_pivots = "If `FALSE`, `P` is left empty.",
  mode = c(
    "With `\"reduced\"`, `Q` has as many columns as the shorter side of `A`. With `\"complete\"` it is square, and",
    "with `\"r\"` it is left empty."
  ),
  UPLO = "This says which triangle of `A` is read: `\"L\"` for the lower, or `\"U\"` for the upper.",
  full_matrices = "If `TRUE`, `U` and `Vh` are square. Otherwise they have one vector for each singular value.",
  driver = "This must be `NULL`. In PyTorch it picks a method on a GPU.",
  some = "If `TRUE`, `U` and `V` have one column for each singular value. Otherwise they are square.",
  compute_uv = "If `FALSE`, only `S` is computed, and `U` and `V` hold zeros."
)
op_help(
  "linalg$cholesky",
  "Returns the Cholesky factor of a symmetric positive definite matrix: the lower triangular `L` with `A = L L'`. It",
  "reads the lower triangle. With `upper = TRUE`, it reads the upper one and returns `L'`, as R's `chol()` does."
)
op_alias("cholesky", "linalg$cholesky")
op_help(
  "linalg$cholesky_ex",
  "Returns a list of the Cholesky factor `L` and of `info`, which is 0 on success. Otherwise `info` is the order of",
  "the first minor that is not positive, and `L` stops there."
)
op_help("cholesky_solve", "Returns the solution `X` of `L L' X = input`, where `input2` is the Cholesky factor `L`.")
op_help("cholesky_inverse", "Returns the inverse of `L L'`, where `input` is the Cholesky factor `L`.")
op_help(
  "linalg$lu",
  "Returns a list of a permutation `P`, a lower triangular `L` and an upper triangular `U`, with `A = P L U`."
)
op_help(
  "linalg$lu_factor",
  "Returns the LU factorization in compact form, as a list of `LU`, which holds both triangles, and `pivots`, which",
  "are the row exchanges and count from 1."
)
op_help(
  "linalg$lu_solve",
  "Returns the solution `X` of `A X = B`, from the `LU` and `pivots` that `lu_factor()` gave for `A`."
)
op_help(
  "lu_unpack",
  "Returns the list of `P`, `L` and `U` that a result of `lu_factor()` stands for. A part that is not asked for is",
  "empty."
)
op_help(
  "linalg$qr",
  "Returns a list of `Q`, whose columns are orthonormal, and the upper triangular `R`, with `A = Q R`."
)
op_help(
  "linalg$eigh",
  "Returns a list of the `eigenvalues` of a symmetric matrix, in increasing order, and of its `eigenvectors` as the",
  "columns of a matrix."
)
op_help(
  "linalg$eigvalsh",
  "Returns the eigenvalues of a symmetric matrix in increasing order, without its eigenvectors."
)
op_help(
  "linalg$svd",
  "Returns the singular value decomposition `A = U diag(S) V'`, as a list of `U`, the decreasing singular values `S`,",
  "and `Vh`, which is `V'`."
)
op_help("linalg$svdvals", "Returns the singular values of `A` in decreasing order, without its singular vectors.")
op_help(
  "svd",
  "Returns the singular value decomposition in PyTorch's older form, as a list of `U`, `S` and `V` itself."
)
