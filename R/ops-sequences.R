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
page_arguments(
  start = "This is the first value, or for `logspace()` its exponent.",
  end = "This is where the sequence ends, or for `logspace()` the exponent of its last value.",
  step = "This is the difference between one value and the next.",
  steps = "This is the number of points.",
  base = "This is the number that is raised to each power.",
  tensors = "These are vectors, each with the coordinates along one axis of the grid.",
  indexing = "With `\"ij\"`, the default, the dims are in the order of the vectors. `\"xy\"` swaps the first two.",
  x = "This is the vector whose powers are taken.",
  N = "This is the number of columns. `NULL` makes the matrix square.",
  increasing = "If `TRUE`, the powers rise from left to right, and otherwise they fall."
)
op_help(
  "arange",
  "Returns the vector `start`, `start + step` and so on, up to but not including `end`. A single number is taken as",
  "`end`, and the vector then starts at 0."
)
op_help(
  "range",
  "Returns the vector `start`, `start + step` and so on, up to and including `end`, in a floating dtype."
)
op_help("linspace", "Returns `steps` evenly spaced points from `start` to `end`, with both ends included.")
op_help("logspace", "Returns `base^linspace(start, end, steps)`, which is evenly spaced on a logarithmic scale.")
op_help(
  "meshgrid",
  "Returns a list with one tensor for each vector, which holds that coordinate at every point of the grid."
)
op_help("vander", "Returns the Vandermonde matrix, whose columns are the powers of `x` from `N - 1` down to 0.")
