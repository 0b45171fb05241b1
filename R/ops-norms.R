#' Norms and distances
#'
#' Elements are scaled first, so their powers neither overflow nor vanish. The gradient at a zero norm is zero.
#' @eval op_docs("norms")
#' @examples
#' x <- torch$tensor(c(3e30, 4e30))
#' x$norm()
#' torch$cdist(torch$eye(2), torch$zeros(1, 2), p = 1)
#' @include registry.R
NULL

help_page("norms")
page_arguments(
  p = c(
    "This is the order of the norm, `sum(abs(x)^p)^(1 / p)`. `Inf` gives the largest magnitude, `-Inf` the smallest,",
    "and 0 the number of elements that are not zero."
  ),
  dim = "This is the dimension to reduce, or several. They count from 0, and `NULL` means all of them.",
  `x1, x2` = "This is a matrix with one point in each row, or a batch of such matrices.",
  compute_mode = "This is accepted for code from PyTorch. Distances always come from the differences."
)
op_help(
  "norm",
  "Returns the vector norm of order `p` over `dim`. The default, `\"fro\"`, is the root of the sum of squares. With",
  "`\"nuc\"` it returns the nuclear norm of a matrix, which is the sum of its singular values."
)
op_help("dist", "Returns the norm of order `p` of `input - other`, as one number.")
op_help(
  "cdist",
  "Returns the matrix of the distances from each row of `x1` to each row of `x2`, in the norm of order `p`."
)
