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
op_help("norm", "The vector norm of order `p`, which may be 0 or infinite, or the matrix norm `\"nuc\"`.")
op_help("dist", "The norm of a difference.")
op_help("cdist", "The distance from each row of `x1` to each of `x2`.")
