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
op(
  arange(start = NULL, end = NULL, step = 1L),
  "From `start`, or 0, up to but not including `end`.",
  "torch",
  factory = TRUE
)
op(
  range(start = NULL, end = NULL, step = 1L),
  "The same with `end` included, in a floating dtype.",
  "torch",
  factory = TRUE
)
op(linspace(start, end, steps), "Evenly spaced points, with both ends.", "torch", factory = TRUE)
op(logspace(start, end, steps, base = 10), "`base` to those powers.", "torch", factory = TRUE)
op(meshgrid(...tensors, indexing = NULL), "The coordinates of a grid.", "torch")
op(vander(x, N = NULL, increasing = FALSE), "The Vandermonde matrix.", "torch")
