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
op_help(
  "linalg$lstsq",
  paste(
    "The shortest `solution` that minimises `|A X - B|`: by QR at full rank, and else by the SVD. As in PyTorch,",
    "`driver` decides which of `residuals`, `rank` and `singular_values` are filled in,",
    "and `\"gels\"` assumes full rank."
  )
)
op_help("linalg$pinv", "The pseudoinverse.")
op_help("pinverse", "The same, with a default of 1e-15, or 1e-33 in `float128`.")
op_help("linalg$matrix_rank", "How many singular values count.")
