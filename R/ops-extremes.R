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
op(
  max(input, dim = NULL, keepdim = FALSE, other = NULL),
  "The largest element; with a `dim`, the `values` and `indices` along it; with a second tensor, `maximum()`."
)
op(min(input, dim = NULL, keepdim = FALSE, other = NULL), "Likewise the smallest.")
op(amax(input, dim = NULL, keepdim = FALSE), "The largest values over any dims.")
op(amin(input, dim = NULL, keepdim = FALSE), "The smallest.")
op(argmax(input, dim = NULL, keepdim = FALSE), "The position of the first largest value.")
op(argmin(input, dim = NULL, keepdim = FALSE), "That of the first smallest.")
op(maximum(input, other), "The larger of two, elementwise.")
op(minimum(input, other), "The smaller.")
