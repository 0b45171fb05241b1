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
op_help("linalg$cholesky", "`L` with `A = L L'`, from the lower triangle, or `L'` from the upper.")
op_help("cholesky", "The same.")
op_help("linalg$cholesky_ex", "`L`, and `info`: 0, or the order of the minor that failed, where `L` stops.")
op_help("cholesky_solve", "Solves `L L' X = input`, where `input2` is `L`.")
op_help("cholesky_inverse", "The inverse of `L L'`, from `L`.")
op_help("linalg$lu", "`P`, `L` and `U`, with `A = P L U`.")
op_help("linalg$lu_factor", "`LU`, which holds both triangles, and `pivots`, which count from 1.")
op_help("linalg$lu_solve", "Solves with those.")
op_help("lu_unpack", "Turns those into `P`, `L` and `U`. A part that is not asked for is empty.")
op_help("linalg$qr", "`Q` and `R`. The other modes are `\"complete\"` and `\"r\"`.")
op_help("linalg$eigh", "The increasing `eigenvalues` and the `eigenvectors` of a symmetric matrix.")
op_help("linalg$eigvalsh", "Its eigenvalues alone.")
op_help("linalg$svd", "`U`, the decreasing `S`, and `Vh`, which is `V'`.")
op_help("linalg$svdvals", "The singular values alone.")
op_help("svd", "The older form: `U`, `S` and `V`.")
