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
op_help(
  "max",
  "The largest element; with a `dim`, the `values` and `indices` along it; with a second tensor, `maximum()`."
)
op_help("min", "Likewise the smallest.")
op_help("amax", "The largest values over any dims.")
op_help("amin", "The smallest.")
op_help("argmax", "The position of the first largest value.")
op_help("argmin", "That of the first smallest.")
op_help("maximum", "The larger of two, elementwise.")
op_help("minimum", "The smaller.")
