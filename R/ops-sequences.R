#' Sequences and grids
#'
#' A `float128` argument makes a `float128` result. Every point is computed in at least `double`, and rounded once.
#' @eval op_docs("sequences")
#' @examples
#' torch$arange(0L, 10L, 3L)
#' torch$linspace(0, quad("pi"), 3)
#' torch$meshgrid(1:2, 1:3)[[1]]
#' @include registry.R
NULL

help_page("sequences")
op_help("arange", "From `start`, or 0, up to but not including `end`.")
op_help("range", "The same with `end` included, in a floating dtype.")
op_help("linspace", "Evenly spaced points, with both ends.")
op_help("logspace", "`base` to those powers.")
op_help("meshgrid", "The coordinates of a grid.")
op_help("vander", "The Vandermonde matrix.")
