#' Largest and smallest values
#'
#' NaN wins every comparison. Tied elements share the gradient, except where `indices` names one of them.
#' @eval op_docs("extremes")
#' @examples
#' x <- torch$tensor(matrix(c(1, 5, 4, 2), 2))
#' x$max()
#' x$max(dim = 1)$indices
#' torch$minimum(x, 3)
#' @include registry.R
NULL

help_page("extremes")
page_arguments(
  dim = c(
    "This is the dimension to search along. It counts from 0, and -1 is the last. `amax()` and `amin()` also take",
    "several. `NULL` searches the whole tensor."
  )
)
op_help(
  "max",
  "Returns the largest element. With a `dim`, it returns a list of the largest `values` along that dim and their",
  "`indices`, counted from 0. With a second tensor, it returns `maximum(input, other)`."
)
op_help(
  "min",
  "Returns the smallest element. With a `dim`, it returns a list of the smallest `values` along that dim and their",
  "`indices`, counted from 0. With a second tensor, it returns `minimum(input, other)`."
)
op_help("amax", "Returns the largest values over one or several dims, without their positions.")
op_help("amin", "Returns the smallest values over one or several dims, without their positions.")
op_help(
  "argmax",
  "Returns the position of the first largest value, counted from 0. Without `dim`, it counts in row order."
)
op_help(
  "argmin",
  "Returns the position of the first smallest value, counted from 0. Without `dim`, it counts in row order."
)
op_help("maximum", "Returns the larger of `input` and `other` at each position, as `pmax()` does.")
op_help("minimum", "Returns the smaller of `input` and `other` at each position, as `pmin()` does.")
