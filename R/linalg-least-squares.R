#' Least squares and rank
#'
#' A singular value counts if it exceeds `atol`, and `rtol` times the largest. Unless one of them is given, `rtol`
#' is the dtype's epsilon times the longer side. `rcond` is the older name of `rtol`, and `tol` that of `atol`.
#'
#' Unless `rcond` is given, `lstsq()` goes further than PyTorch to keep the rank. Its `rtol` is at most 1e-4, which
#' matters to a long `float32` matrix. A matrix that falls short is judged again with its columns at one scale, so a
#' design of full rank gets the fit of [qr.coef()][base-qr] whatever its units. Its `rank` can thus exceed
#' `matrix_rank()`. A warning of class `quadtorch_warning_rank` says when the solution is the shortest only at that
#' scale, or when the rank falls short only because some rows are far smaller than others.
#'
#' Real and complex matrices are both welcome.
#' @eval op_docs("least-squares")
#' @examples
#' x <- quad(0:20)
#' design <- torch$vander(x, 13, increasing = TRUE)
#' fit <- torch$linalg$lstsq(design, design$sum(1))
#' max(abs(fit$solution - 1))
#' fit$rank
#' @include registry.R
NULL

help_page("least-squares")
page_arguments(
  `rtol, rcond` = "A singular value counts only if it exceeds this times the largest one.",
  `atol, tol` = "A singular value counts only if it exceeds this.",
  driver = c(
    "This is `\"gels\"`, `\"gelsy\"`, `\"gelsd\"` or `\"gelss\"`. As in PyTorch, it decides which of `residuals`,",
    "`rank` and `singular_values` are filled in, and `\"gels\"` assumes full rank."
  ),
  hermitian = "If `TRUE`, the matrix is taken to be symmetric or Hermitian, and only its lower triangle is read."
)
op_help(
  "linalg$lstsq",
  "Solves a least squares problem, by QR at full rank and otherwise by the SVD. It returns a list of `solution`, which",
  "is the shortest `X` that minimises `|A X - B|`, and of `residuals`, `rank` and `singular_values`."
)
op_help(
  "linalg$pinv",
  "Returns the Moore-Penrose pseudoinverse of `A`, in which the singular values that do not count are taken as 0."
)
op_help(
  "pinverse",
  "Returns the Moore-Penrose pseudoinverse of `input`. Here `rcond` defaults to 1e-15, or 1e-33 in `float128`."
)
op_help(
  "linalg$matrix_rank",
  "Returns the numerical rank of `A`, which is the number of its singular values that count."
)
