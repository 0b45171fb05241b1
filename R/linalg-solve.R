#' Linear systems and inverses
#'
#' These use LU with partial pivoting, in `float32`, `float64`, `float128` or a complex dtype, on a matrix or a batch of
#' them, and have gradients. Rows and columns are first scaled by powers of two, so that their scale costs no
#' accuracy. If an entry of the factors grows past four times the number of rows, as in Wilkinson's matrix, they are
#' made again with rook pivoting, which is slower but stable. Determinants use the same factors.
#'
#' A singular matrix is an error of class `quadtorch_error_singular`. Where rounding hides the zero pivot,
#' the determinant is checked in exact modular arithmetic. `solve()` also refuses a nearly singular matrix, as
#' base R does, but only if no scaling of its rows and columns makes it well enough conditioned.
#'
#' `solve()` dispatches on its first argument. For an R matrix beside a tensor, type `solve(quad(a), b)`.
#' @seealso [solve_report()], [factorizations], [least-squares], [matrix-functions], [base-linalg]
#' @eval setdiff(op_docs("solve"), "@name solve")
#' @param a A square matrix, or a batch of them.
#' @param b A vector or matrix of right-hand sides. Without it, the inverse is returned.
#' @param tol The least reciprocal condition number to accept. `NULL` is the epsilon of the dtype.
#' @param ... Must be empty.
#' @return A tensor of the promoted dtype of `a` and `b`, or `float64` for integers.
#' @examples
#' hilbert <- 1 / quad(outer(1:16, 1:16, "+") - 1)
#' solve(hilbert)[1, 1] # 256. Base R refuses this matrix.
#'
#' a <- quad(matrix(c(2, 1, 1, 2), 2), requires_grad = TRUE)
#' torch$linalg$solve(a, c(1, 0))$sum()$backward()
#' a$grad
#' @include registry.R
#' @export
solve.quadtorch_tensor <- function(a, b = NULL, tol = NULL, ...) {
  check_dots_empty(...)
  native("solve", a = a, b = b, tol = tol)
}

help_page("solve")
page_arguments(
  upper = "If `TRUE`, the upper triangle of `A` is read, and otherwise the lower one.",
  unitriangular = "If `TRUE`, the diagonal of `A` is not read, and is taken to hold ones.",
  transpose = "If `TRUE`, the system has the transpose of `A` in place of `A`."
)
op_help("linalg$solve", "Returns the solution `X` of `A X = B`, or with `left = FALSE` that of `X A = B`.")
op_help("linalg$inv", "Returns the inverse of each square matrix.")
op_alias("inverse", "linalg$inv")
op_help(
  "linalg$solve_triangular",
  "Returns the solution `X` of `A X = B` for a triangular `A`, of which only one triangle is read."
)
op_help(
  "triangular_solve",
  "Solves `A X = input` for a triangular `A`, in PyTorch's older form. It returns a list of the `solution` and of",
  "`cloned_coefficient`, which is a copy of `A`."
)
